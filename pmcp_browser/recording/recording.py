"""One client's calls, kept as the steps of a flow."""

from collections.abc import Collection, Iterable
from copy import deepcopy
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from harness.calls.outcome import Outcome
from harness.common.urls import without_password
from harness.flows.flow import LOADING_TOOLS, MAX_STEPS, Step, tables_in
from harness.flows.report import MAX_PICTURE_BYTES, StepResult
from harness.policy.secrets import origin_of
from pmcp_browser.browser.browser import Browser
from pmcp_browser.elements.selectors import parse_selector
from pmcp_browser.elements.target import Implied, Target
from pmcp_browser.recording.faults import FaultReader
from pmcp_browser.recording.passwords import FlowSecrets
from pmcp_browser.recording.selectors import NOT_UNIQUE
from pmcp_browser.recording.tabs import FlowTabs
from pmcp_browser.recording.video import Video
from pmcp_browser.recording.witness import Hit
from pmcp_browser.tab.tab import Tab
from pmcp_browser.tab.urls import BLANK

# A replay waits this long anyway, and a shorter wait would fail on a busy machine.
USUAL_WAIT_SECONDS = 10
_LEADING_KEYS = ("url", "selector", "x", "y", "text", "value", "secret", "fields")
_POINT_IS_THE_TARGET = ("browser_click", "browser_hover", "browser_type", "browser_upload")
_NO_SELECTOR = "?"  # not valid, so that it hits nothing
_OPENED_BEFORE = "This page was already open. A replay starts in a fresh browser, with no login."


@dataclass(frozen=True, kw_only=True)
class Done:
    """A call that has worked. `url` is where `tab` was before it, and `asker` is the origin of its dialog."""

    tool: str
    arguments: dict[str, Any]
    hits: dict[Target | Implied, Hit]
    outcome: Outcome
    seconds: float
    profile: str
    browser: Browser | None
    tab: Tab | None
    url: str
    asker: str
    takes_tab: bool


class Recording:
    """`remarks` are sentences about what a replay will lack."""

    def __init__(self, name: str | None, secret_names: Collection[str], downloads: Path) -> None:
        self.name = name
        self.began = datetime.now().astimezone()
        self.results: list[StepResult] = []
        self.remarks: dict[str, None] = {}
        self.failed_calls = 0
        self.video: Video | None = None
        self.faults = FaultReader()
        self.secrets = FlowSecrets(secret_names)
        self._origins: dict[int, str] = {}
        self._downloads = downloads
        self._tabs: dict[str, FlowTabs] = {}

    @property
    def has_room_for_pictures(self) -> bool:
        return sum(each.picture_bytes for each in self.results) < MAX_PICTURE_BYTES

    def remark(self, text: str) -> None:
        self.remarks[text] = None

    def add(self, done: Done) -> None:
        if len(self.results) >= MAX_STEPS - 1:
            self.remark(f"The flow ends at its limit of {MAX_STEPS:,} steps. Later calls are left out.")
            return
        arguments, focus = done.arguments, done.hits.get(Implied.FOCUS)
        is_character = done.tool == "browser_press" and len(arguments["key"].rpartition("+")[2]) <= 1
        if is_character and focus and focus.password_origin is not None and "ctrl" not in arguments["key"]:
            self.remark("Keys that were pressed one by one in a password field are left out.")
            return
        if done.tab and done.tab.unseen and done.tab.unseen.by_person:
            self.remark("What a person did during a take-over is not in the flow.")
        doubts = [self._name_target(table, done) for table in tables_in(arguments)]
        self._make_portable(done)
        arguments.pop("tab", None)
        if tab := self._follow_tabs(done):
            arguments["tab"] = tab
        ordered = {key: arguments[key] for key in _LEADING_KEYS if key in arguments} | arguments
        step = Step(done.tool, ordered, remark=" ".join(dict.fromkeys(filter(None, doubts))))
        self._origins[len(self.results)] = origin_of(done.url) or ""
        self.results.append(StepResult(step, done.outcome, done.seconds))

    def _name_target(self, table: dict[str, Any], done: Done) -> str:
        """Put a selector in place of a ref, and a secret in place of a password. Gives any doubt."""
        point = (table["x"], table["y"]) if "x" in table else None
        target = table.get("ref", table.get("selector", point))
        hit = done.hits.get(Implied.FOCUS if target is None else target)
        for key in ("text", "value"):
            if hit and hit.password_origin is not None and table.get(key):
                table["secret"] = self.secrets.name_for(table.pop(key), hit.password_origin)
        naming = hit.naming if hit else None
        if isinstance(target, str):
            # The agent's own words stay, unless they are CSS, which a new design breaks.
            is_css = parse_selector(target).is_plain_css
            is_sound = hit and hit.element.about.get("seen", 1) <= 1
            if not (naming and is_css) or (naming.doubt and is_sound):
                return ""
        elif (
            point and not (naming and naming.is_control and done.tool in _POINT_IS_THE_TARGET)
        ) or target is None:
            return ""
        rest = {key: value for key, value in table.items() if key not in ("ref", "selector", "x", "y")}
        table.clear()
        table.update({"selector": naming.selector if naming else _NO_SELECTOR} | rest)
        return naming.doubt if naming else NOT_UNIQUE

    def _make_portable(self, done: Done) -> None:
        arguments = done.arguments
        if done.tool == "browser_dialog" and (password := arguments.pop("password", None)):
            arguments["secret"] = self.secrets.name_for(password, origin_of(done.asker) or "")
        if done.tool == "browser_wait" and arguments.get("timeout", 0) < USUAL_WAIT_SECONDS:
            arguments.pop("timeout", None)
        if (url := arguments.get("url")) and without_password(url) != url:
            arguments["url"] = without_password(url)
            self.remark("An address had a password, which is left out. Answer its sign-in with a secret.")
        if paths := arguments.get("paths"):
            arguments["paths"] = [each.removeprefix(f"{self._downloads}/") for each in paths]

    def _follow_tabs(self, done: Done) -> str | None:
        """Gives the step's `tab`. A page that was open before the recording gets a step that opens it."""
        if not (done.browser and done.tab):
            return None
        tabs = self._tabs.get(done.profile)
        if not tabs or tabs.browser is not done.browser:
            tabs = self._tabs[done.profile] = FlowTabs(done.browser)
        tabs.count_new(all_are_ours=done.tool in ("browser_new_tab", "browser_close_tab"))
        if done.tool == "browser_new_tab":
            tabs.ids = tabs.ids or ["the blank one that a browser starts with"]
            tabs.adopt(done.tab)
        elif done.tab.id not in tabs.ids:
            is_left = done.url == BLANK or (done.tool in LOADING_TOOLS and "url" in done.arguments)
            if tabs.ids or not is_left:
                self._open_first(done, "browser_new_tab" if tabs.ids else "browser_navigate", is_left)
            tabs.adopt(done.tab)
            tabs.ids += [id for id in done.outcome.tabs if id not in tabs.ids]
        return tabs.switch_to(done.tab) if done.takes_tab else None

    def _open_first(self, done: Done, tool: str, is_left: bool) -> None:
        arguments = {} if is_left else {"url": without_password(done.url)}
        arguments |= {key: value for key, value in done.arguments.items() if key == "profile"}
        step = Step(tool, arguments, remark="" if is_left else _OPENED_BEFORE)
        self.results.append(StepResult(step, Outcome("This was done before the recording began.")))

    def without(self, passwords: Iterable[str]) -> list[StepResult]:
        """The steps, with a secret wherever one of these was typed into an ordinary field too."""
        known, results = {*passwords, *self.secrets}, []
        for index, result in enumerate(self.results):
            arguments = deepcopy(dict(result.step.arguments))
            if result.step.tool in ("browser_type", "browser_fill"):
                for table in tables_in(arguments):
                    for key in ("text", "value"):
                        if table.get(key) in known:
                            table["secret"] = self.secrets.name_for(
                                table.pop(key), self._origins[index], "text"
                            )
            results.append(replace(result, step=replace(result.step, arguments=arguments)))
        return results
