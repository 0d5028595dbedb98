"""A `[host]` table in plain words, for the person who is asked to approve it."""

import os
import shlex
from collections.abc import Iterator
from ipaddress import ip_address
from pathlib import Path

from harness.paths import config_folder, state_folder
from harness.policy.hosts import METADATA_RANGES, Ports, as_address, as_network, lists_domain, url_host
from harness.policy.project import DOWNLOADS, BrowserPolicy, HostPolicy, LaunchEntry, split_endpoint

_DOWNLOADS = f"the downloads folder of the workspace or server that starts it ({DOWNLOADS})"


def describe(host: HostPolicy) -> list[str]:
    """One sentence for each grant. Nothing is cut, and nothing in them can steer a terminal."""
    return [visible(sentence) for sentence in dict.fromkeys(_sentences(host))]


def changes(old: HostPolicy, new: HostPolicy) -> list[str]:
    before, after = dict.fromkeys(describe(old)), dict.fromkeys(describe(new))
    return [
        *(f"+ added: {sentence}" for sentence in after if sentence not in before),
        *(f"- removed: {sentence}" for sentence in before if sentence not in after),
    ]


def cautions(host: HostPolicy) -> list[str]:
    """What a person might not see in the entries."""
    found = [*_gaps_in(host.browser.deny_domains), *_wide_entries(host.browser)]
    for folder in dict.fromkeys(host.folders()):
        if not os.path.isdir(folder):
            found.append(f"{folder} is not a folder now.")
        if Path.home().resolve().is_relative_to(folder):
            found.append(f"{folder} holds your whole home folder, with its keys and logins.")
        elif any(own.resolve().is_relative_to(folder) for own in (state_folder(), config_folder())):
            found.append(f"{folder} holds pmcp's own settings, approvals or tokens.")
    return [visible(sentence) for sentence in found]


def _gaps_in(denied: list[str]) -> Iterator[str]:
    patterns = set(denied)
    for pattern in dict.fromkeys(denied):
        name = pattern.removeprefix("*.")
        if not lists_domain(patterns, name):
            yield f'deny_domains has "{pattern}", which does not cover {name} itself. Add "{name}" for that.'
        elif not as_address(name) and not lists_domain(patterns, f"*.{name}"):
            inner = f"{'other' if name.startswith('www.') else 'www'}.{name}"
            yield (
                f'deny_domains has "{name}", which does not cover {inner} or any other name under it. '
                f'Add "*.{name}" for those.'
            )


def _wide_entries(browser: BrowserPolicy) -> Iterator[str]:
    patterns = dict.fromkeys(split_endpoint(entry)[0] for entry in browser.allow_private)
    for hosts in patterns:
        if hosts.startswith("*."):
            yield (
                f"Anyone who can create a name under {hosts[2:]} can point it at any private address, and "
                "its pages may use every approved host."
            )
        elif network := as_network(hosts):
            if any(ip_address(each) in network for each in ("127.0.0.1", "::1")):
                yield (
                    f"{hosts} includes this machine's own loopback, with the services that listen only there."
                )
            if any(each[0] in network for each in METADATA_RANGES):
                yield f"{hosts} includes cloud metadata addresses. Those stay blocked."
    if browser.allow_domains and any(map(as_network, patterns)):
        yield "A name outside allow_domains is not looked up, so an approved address range does not allow it."


def visible(text: str) -> str:
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def _sentences(host: HostPolicy) -> Iterator[str]:
    browser = host.browser
    if not browser.allow_domains:
        yield "The browser can reach every public site, on ports 80 and 443."
    for domain in browser.allow_domains:
        yield f"Of public sites, the browser can reach only those listed: {_domain(domain)}."
    for domain in browser.deny_domains:
        yield f"The browser cannot reach {_domain(domain)}."
    yield from map(_reach, browser.allow_private)
    for folder in browser.upload:
        yield f"The browser can upload any file under {folder} to any page."
    for app in host.desktop.launch:
        yield from _app(app)


def _reach(entry: str) -> str:
    hosts, ports = split_endpoint(entry)
    if network := as_network(hosts):
        size = network.num_addresses
        count = f"{size:,}" if size <= 2**32 else f"2^{size.bit_length() - 1}"
        which = f"all {count} addresses from {network[0]} to {network[-1]}" if size > 1 else network[0]
        extent = f"{_ports(ports)}, at {which}"
        return f"The browser can reach {entry} ({extent}), under any name that leads there."
    if hosts.startswith("*."):
        extent = f" ({_ports(ports)} of every name under {hosts[2:]}, at any depth)"
    else:
        extent = "" if isinstance(ports, int) else f" ({_ports(ports)} of {url_host(hosts)})"
    return f"The browser can reach {entry}{extent}, even at a private address."


def _ports(ports: Ports) -> str:
    if isinstance(ports, tuple):
        return f"the {ports[1] - ports[0] + 1:,} ports from {ports[0]} to {ports[1]}"
    return f"port {ports}" if ports else "every port"


def _domain(pattern: str) -> str:
    return f"{pattern} (every name under {pattern[2:]})" if pattern.startswith("*.") else pattern


def _app(app: LaunchEntry) -> Iterator[str]:
    yield f'The desktop can start "{app.name}", which runs: {shlex.join(app.argv)}'
    if app.network:
        yield (
            f'"{app.name}" has unrestricted access to this host\'s network, including private and metadata '
            "addresses."
        )
    else:
        yield f'"{app.name}" has no network.'
    for folder in app.read:
        yield f'"{app.name}" can read {_DOWNLOADS if folder == DOWNLOADS else folder}.'
    for folder in app.write:
        where = f"{_DOWNLOADS}, whose files the browser can upload" if folder == DOWNLOADS else folder
        yield f'"{app.name}" can read, change and delete everything in {where}.'
