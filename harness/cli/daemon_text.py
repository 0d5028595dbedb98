"""The daemon's state, as text for a terminal."""

import re
import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote, urlsplit

from harness.common.text import printable
from harness.daemon.announcement import console_token
from harness.daemon.options import UNENCRYPTED
from harness.daemon.workspaces.store import label_of
from harness.policy.hosts import url_host

type Rows = list[dict[str, Any]]


def agents_url(state: dict[str, Any]) -> str:
    """With TLS it has the name of --host, since clients hold the certificate against that."""
    url, host = urlsplit(state["url"]), state["flags"].get("host", "").strip("[]")
    if url.scheme == "https" and host not in ("", "0.0.0.0", "::"):
        url = url._replace(netloc=f"{url_host(host)}:{url.port}")
    return str(url.geturl())


def console_link(state: dict[str, Any]) -> str:
    return f"{agents_url(state).removesuffix('/mcp')}/?token={quote(console_token(), safe='')}"


def warning_of(state: dict[str, Any]) -> str:
    url = urlsplit(state["url"])
    return (
        "Warning: " + UNENCRYPTED.format(port=url.port) if state["exposed"] and url.scheme == "http" else ""
    )


def workspace_of(row: dict[str, Any], key: str = "workspace") -> str:
    """A daemon of an earlier release gives no team."""
    return label_of(row[key], row.get("team"))


def status_text(state: dict[str, Any]) -> str:
    now = time.time()
    sections = {
        "Version": [state["version"], *_version_note(state["version"], state["installed_version"])],
        "Address": [agents_url(state)],
        "Console": [state["console"]],
        "Clients": [
            f"{each['name']} in {workspace_of(each)}, over {each['transport']} from {each['address']}"
            for each in state["clients"]
        ],
        "Workspaces": list(workspace_lines(state["workspaces"])),
        "Calls": [
            f"{call['tool']} in {workspace_of(call)}, for {_span(now - call['time'])}"
            for call in state["calls"]
        ],
        "Approvals": [f"{each['id']}  {each['tool']} in {workspace_of(each)}" for each in state["approvals"]],
        "Help wanted": [
            f"{each['id']}  {each['client']} in {workspace_of(each)}"
            for each in state.get("help_requests", ())
        ],
        "Permits": list(permit_lines(state.get("permits", []))),
        "Exits": [_exit_note(state, now)],
        "Log": [state["log"]],
    }
    lines = [f"The daemon is running (pid {state['pid']}, up for {_span(now - state['started'])})."]
    for heading, rows in sections.items():
        lines += (f"{'' if index else heading:<12}{row}" for index, row in enumerate(rows or ["none"]))
    return printable("\n".join(filter(None, [*lines, *state["problems"], warning_of(state)])))


def workspace_lines(workspaces: Rows) -> Iterator[str]:
    width = max((len(workspace_of(each, "name")) for each in workspaces), default=0)
    for each in workspaces:
        mark = "*" if each["last_used"] else " "
        tabs = f"{len(each['tabs'])} tab{'s' * (len(each['tabs']) != 1)}"
        used = f", used {_span(time.time() - each['used'])} ago" if each["used"] else ""
        project = f", for {printable(each['project'])}" if each.get("project") else ""
        name = workspace_of(each, "name")
        yield f"{mark} {name:<{width}}  {each['id']}  {each['state']}, {tabs}{used}{project}"
        yield from (f"    {problem}" for problem in each["problems"])


def approval_lines(approvals: Rows) -> Iterator[str]:
    for each in approvals:
        left = _span(each["expires"] - time.time())
        yield f"{each['id']}  {each['tool']} in {workspace_of(each)}, from {each['client']}, {left} left"
        if "sentence" not in each:  # a daemon of an earlier release
            yield from (f"    {each[key]}" for key in ("subject", "shown") if each[key])
            continue
        yield f"    {each['sentence']}"
        for detail in each["details"]:
            first, *more = lines = detail["text"].split("\n")
            yield f"    {detail['name']}:" + ("" if more else f" {first}")
            yield from (f"      | {line}" for line in lines if more)
        if each["site"]:
            yield f"    With --hour: every {each['tool']} on {each['site']}, for an hour."


def help_request_lines(requests: Rows) -> Iterator[str]:
    for each in requests:
        state = (
            "a person has taken over" if each["taken_over"] else f"{_span(time.time() - each['asked'])} ago"
        )
        yield f"{each['id']}  ask_person in {workspace_of(each)}, from {each['client']}, {state}"
        yield f"    Asks you to take over: {each['reason']}"


def permit_lines(permits: Rows) -> Iterator[str]:
    for each in permits:
        left = _span(each["expires"] - time.time())
        yield f"{each['id']}  {each['tool']} on {each['site']} in {workspace_of(each)}, {left} left"


def _version_note(running: str, installed: str) -> list[str]:
    if installed == running:
        return []
    numbers = [[int(part) for part in re.findall(r"\d+", each)] for each in (installed, running)]
    relation = "newer" if numbers[0] > numbers[1] else "another one"
    return [f"The installed version, {installed}, is {relation}. `harness daemon restart` switches to it."]


def _exit_note(state: dict[str, Any], now: float) -> str:
    if state["exits_at"]:
        return f"in {_span(state['exits_at'] - now)}, unless a client connects"
    if state["idle_minutes"]:
        return f"{_span(state['idle_minutes'] * 60)} after the last client or console has left"
    return "only when it is stopped"


def _span(seconds: float) -> str:
    for unit, length in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{round(seconds / length)} {unit}"
    return f"{max(0, round(seconds))} s"
