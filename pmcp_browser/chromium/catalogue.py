"""The list of profiles: ours, and the system's that can be cloned."""

from collections.abc import Collection
from typing import Any

from harness.common.text import one_line, quoted
from harness.policy.config import ProfileConfig
from harness.policy.settings import Settings
from pmcp_browser.chromium.profile import profile_folder, user_of

type Catalogue = dict[str, list[dict[str, Any]]]

_KINDS = {
    "fresh": "fresh at each launch",
    "stored": "keeps its logins",
    "attached": "attaches to a running browser",
}


def catalogue(settings: Settings, running_here: Collection[str] = ()) -> Catalogue:
    from pmcp_browser.chromium.system_profiles import system_profiles

    listed: dict[str, ProfileConfig | None] = {"default": None, **settings.config.browser.profiles}
    ours = []
    for name, config in listed.items():
        kind = "fresh" if config is None else "attached" if config.cdp_url else "stored"
        folder = profile_folder(settings.state, name) if kind == "stored" else None
        user = user_of(folder) if folder and name not in running_here else None
        ours.append(
            {
                "name": name,
                "kind": kind,
                "running": name in running_here or user is not None,
                "other_server": user,
                "path": folder and str(folder),
                "clone_from": config and config.clone_from,
                "storage_state": config and config.storage_state,
            }
        )
    theirs = [
        {"browser": each.browser, "name": each.name, "folder": each.path.name, "path": str(each.path)}
        for each in system_profiles()
    ]
    return {"profiles": ours, "system_profiles": theirs}


def describe_catalogue(found: Catalogue) -> str:
    lines = ["Profiles:"]
    for each in found["profiles"]:
        state = "running" if each["running"] else "not running"
        where = f" in the server with pid {each['other_server']}" if each["other_server"] else ""
        lines.append(f"  {each['name']}: {_KINDS[each['kind']]}; {state}{where}")
    if found["system_profiles"]:
        lines.append("System profiles, which a person can copy with clone_from in control.toml:")
        lines += [
            f"  {each['browser']} {quoted(each['name'])}: {one_line(each['path'])}"
            for each in found["system_profiles"]
        ]
    else:
        lines.append("There are no system profiles to clone.")
    return "\n".join(lines)
