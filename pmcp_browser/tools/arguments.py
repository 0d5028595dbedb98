"""Arguments that many tools share."""

import re
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from harness.calls.tool import Arguments
from harness.common.errors import BadInput
from harness.common.models import Model
from pmcp_browser.elements.target import Implied, Target
from pmcp_browser.session.session import DEFAULT_PROFILE

_REF = re.compile(r"\[?(?:ref[=_ ]?)?[@#]?e?([0-9]{1,12})(?:\.0+)?\]?", re.IGNORECASE)


def _read_ref(given: Any) -> Any:
    """Also as other browser tools write it: `e12`, `@e12`, `[ref=e12]`."""
    found = _REF.fullmatch(str(given).strip()) if isinstance(given, int | float | str) else None
    if not found:
        raise ValueError("a ref is the number in brackets in a snapshot, such as 12")
    return int(found[1])


def _is_blank(given: Any) -> bool:
    return given is None or (isinstance(given, str) and not given.strip())


def _without_fillers(table: dict[str, Any]) -> dict[str, Any]:
    """Some models fill in every argument. An empty target is left out only beside a real one."""
    targets = {
        ("ref",): not _is_blank(table.get("ref")) and table["ref"] != 0,
        ("selector",): not _is_blank(table.get("selector")),
        ("x", "y"): any(not _is_blank(table.get(axis)) and table[axis] not in (0, "0") for axis in "xy"),
    }
    fillers = [key for keys, is_real in targets.items() if not is_real for key in keys] * any(
        targets.values()
    )
    fillers += [key for key in ("tab", "profile") if _is_blank(table.get(key))]
    return {key: _tidy_part(value) for key, value in table.items() if key not in fillers}


def _tidy_part(given: Any) -> Any:
    if isinstance(given, list):
        return [_without_fillers(each) if isinstance(each, dict) else each for each in given]
    return _without_fillers(given) if isinstance(given, dict) else given


def _as_text(given: Any) -> Any:
    """Models send 42 for "42"."""
    return str(given) if type(given) in (int, float) else given


Ref = Annotated[int, BeforeValidator(_read_ref)]
Text = Annotated[str, BeforeValidator(_as_text)]
Pixels = Annotated[float, Field(ge=-1e7, le=1e7)]
PageNumber = Annotated[int, Field(ge=1)]


class InProfile(Arguments):
    profile: str = DEFAULT_PROFILE

    @classmethod
    def tidy(cls, given: Any) -> Any:
        return _tidy_part(given)

    @property
    def is_about_page(self) -> bool:
        return True

    def targets(self) -> list[Target | Implied]:
        """The elements that a person is shown, where the call needs a yes."""
        return []

    def files(self) -> list[str]:
        """The host's files that the call would hand to the page."""
        return []

    @property
    def destination(self) -> str | None:
        """The address that the call would load."""
        return None

    @property
    def may_stray(self) -> bool:
        """Whether its input may end up outside its targets, and so in any frame."""
        return False


class InTab(InProfile):
    tab: str | None = None


class Locator(Model):
    """At most one of a ref, a selector and a point."""

    ref: Ref | None = None
    selector: str | None = Field(default=None, min_length=1, max_length=10_000)
    x: Pixels | None = None
    y: Pixels | None = None

    @model_validator(mode="after")
    def _at_most_one(self) -> Self:
        if (self.x is None) != (self.y is None):
            raise ValueError("give x and y together")
        if sum(each is not None for each in (self.ref, self.selector, self.x)) > 1:
            raise ValueError("give only one of ref, selector, or x and y")
        return self

    @property
    def target(self) -> Target | None:
        if self.x is not None and self.y is not None:
            return self.x, self.y
        return self.selector if self.ref is None else self.ref

    @property
    def required_target(self) -> Target:
        if self.target is None:
            raise BadInput("Give a target: ref, selector, or x and y.")
        return self.target


class MaybeTargeted(InTab, Locator):
    def targets(self) -> list[Target | Implied]:
        return [] if self.target is None else [self.target]


class Targeted(MaybeTargeted):
    def check(self) -> None:
        _ = self.required_target
