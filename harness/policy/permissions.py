"""`[permissions]`: which tools run, which wait for a person, and which are refused."""

from fnmatch import fnmatchcase
from typing import Literal, Self

from pydantic import Field

from harness.common.errors import HarnessError, did_you_mean
from harness.common.models import Model
from harness.common.text import quoted

# Each server imports only its own tools, and a rule may name the other's. A test keeps this list true.
TOOL_NAMES = (
    *(
        f"browser_{verb}"
        for verb in """
            back click close close_tab console dialog downloads drag emulate eval fill forward hover mock
            navigate network new_tab open pdf press profiles read record reload resize screenshot scroll
            snapshot tabs type upload wait
        """.split()  # noqa: SIM905
    ),
    *(
        f"computer_{verb}"
        for verb in """
            click clipboard cursor_position displays drag key mouse move open_app permissions screenshot
            scroll snapshot type wait window windows zoom
        """.split()  # noqa: SIM905
    ),
)
# The daemon's own tool, which is in no server and no flow.
ASK_PERSON = "ask_person"
_ALL_NAMES = (*TOOL_NAMES, ASK_PERSON)


class Permissions(Model):
    mode: Literal["auto", "ask", "read-only"] = "auto"
    """What happens to a call that can change things: `auto` runs it, `ask` waits for a person, and
    `read-only` refuses it. Only the daemon can ask, so without it `ask` refuses."""
    allow: list[str] = Field(default_factory=list)
    """Tools that run in every mode, as names or globs such as `browser_*`."""
    deny: list[str] = Field(default_factory=list)
    """Tools that are neither listed nor callable, as names or globs. This wins over `allow`."""
    # Where a person changes them.
    _table: str = "permissions"

    def of_team(self, name: str) -> Self:
        named = self.model_copy()
        named._table = f"teams.{name}.permissions"
        return named

    def denies(self, tool: str) -> bool:
        return any(_matches(tool, rule) for rule in self.deny)

    def needs_confirmation(self, tool: str, read_only: bool) -> bool:
        """Whether a person must say yes to this call. Raises where it is refused outright."""
        if self.denies(tool):
            raise HarnessError(f"{tool} is turned off by permissions.deny in control.toml.")
        if read_only or self.mode == "auto" or any(_matches(tool, rule) for rule in self.allow):
            return False
        if self.mode == "read-only":
            raise HarnessError(
                f'{tool} can change things, and permissions.mode is "read-only" in control.toml. '
                f"A person can add it to {self._table}.allow."
            )
        return True

    def warnings(self) -> list[str]:
        """A sentence for each rule that matches no tool."""
        return [
            f"{self._table}.{key} in control.toml has {fault}"
            for key, rules in (("deny", self.deny), ("allow", self.allow))
            for rule in dict.fromkeys(rules)
            if (fault := fault_of_rule(key, rule))
        ]


def fault_of_rule(key: str, rule: str) -> str | None:
    """The end of a sentence, if this entry of `allow` or `deny` matches no tool."""
    if any(_matches(tool, rule) for tool in _ALL_NAMES):
        return None
    # Clients put `mcp__<server>__` before a tool's name.
    offer = did_you_mean(rule.rpartition("__")[2], _ALL_NAMES)
    effect = "denies" if key == "deny" else "allows"
    return f"{quoted(rule, 80)}, which matches no tool and so {effect} nothing.{offer}"


def _matches(tool: str, rule: str) -> bool:
    return fnmatchcase(tool, rule.strip().lower())
