"""How a tool is declared: a function whose docstring and argument model are its documentation."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, get_type_hints

import anyio

from harness.calls.deadline import deadline_paused
from harness.calls.intent import Call, Client, Intent, Subject
from harness.calls.json_text import unpacked
from harness.calls.outcome import Evidence, Outcome
from harness.calls.schema import flat_schema
from harness.common.errors import HarnessError
from harness.common.models import Model

DEFAULT_DEADLINE_SECONDS = 30.0
PICTURE_SECONDS = 10


class Arguments(Model):
    """The arguments of one tool."""

    @classmethod
    def parse(cls, data: object) -> Self:
        return super().parse(cls.tidy(unpacked(data, cls)))

    @classmethod
    def tidy(cls, given: Any) -> Any:
        """The arguments without what a model has filled in and does not mean."""
        return given

    def check(self) -> None:
        """Raise for a value that has the right type, and is still of no use."""

    @property
    def is_harmless(self) -> bool:
        """Whether it only looks or closes, though its tool can act. Such a call runs even unlogged."""
        return False

    def deadline(self) -> float:
        """Seconds that this call may take."""
        return DEFAULT_DEADLINE_SECONDS


class Scope[Session, Scene](ABC):
    """How a kind of tool comes by what it acts on: its scene, such as a tab that is this call's alone."""

    @abstractmethod
    def enter(
        self, session: Session, client: Client, args: Any, confirmed: Subject | None
    ) -> AbstractAsyncContextManager[Scene]:
        """`confirmed` is what a person has allowed the call to act on."""

    async def inspect(self, scene: Scene, args: Any, *, closely: bool) -> Subject:
        """What the call would act on now. Only `closely` are the page or the apps asked for the controls."""
        return Subject()

    async def perform(self, call: Call, tool: "Tool[Session]", scene: Scene, args: Any) -> Outcome:
        return await tool.run(scene, args)

    async def picture(self, scene: Scene, args: Any) -> Evidence | None:
        """What `inspect` has just found, with its targets outlined. Nothing is scrolled or sent input."""
        return None

    async def preview(self, session: Session, call: Call, args: Any) -> Intent:
        """What to show a person. It raises if the call could not run as it is."""
        async with self.enter(session, call.client, args, None) as scene:
            subject = await self.inspect(scene, args, closely=True)
            if subject.site in call.permitted_sites:
                return Intent(call, subject)
            return Intent(call, subject, evidence=await self._picture_or_cause(scene, args))

    async def _picture_or_cause(self, scene: Scene, args: Any) -> Evidence | None:
        with deadline_paused(), anyio.move_on_after(PICTURE_SECONDS):
            try:
                return await self.picture(scene, args)
            except HarnessError as error:
                return Evidence(caption=f"The picture is missing. {error}")
        return Evidence(caption=f"The picture is missing: it could not be taken within {PICTURE_SECONDS} s.")


@dataclass(frozen=True)
class Hints:
    """What a client may show of a tool, and judge by whether to ask first. The defaults are MCP's.

    `destructive`: it may delete or overwrite something, be it unsent input. `idempotent`: the same call again
    does nothing more. Neither applies to a read-only tool. `open_world`: it may reach other machines, or show
    what they sent.
    """

    title: str = ""
    destructive: bool = True
    idempotent: bool = False
    open_world: bool = True


@dataclass(frozen=True)
class ToolListing:
    name: str
    description: str
    input_schema: dict[str, Any]
    read_only: bool
    hints: Hints = Hints()


@dataclass(frozen=True)
class Tool[Session]:
    name: str
    description: str
    arguments: type[Arguments]
    read_only: bool
    scope: Scope[Session, Any]
    run: Callable[[Any, Any], Awaitable[Outcome]]
    hints: Hints = Hints()

    @cached_property
    def input_schema(self) -> dict[str, Any]:
        return flat_schema(self.arguments.model_json_schema())

    @property
    def listing(self) -> ToolListing:
        return ToolListing(self.name, self.description, self.input_schema, self.read_only, self.hints)


def tool[Session, Scene](
    scope: Scope[Session, Scene],
    *,
    read_only: bool,
    title: str = "",
    destructive: bool = True,
    idempotent: bool = False,
    open_world: bool = True,
) -> Callable[[Callable[[Scene, Any], Awaitable[Outcome]]], Tool[Session]]:
    """Declare `async def name(scene, args: SomeArguments) -> Outcome` as a tool. See `Hints` for the rest."""
    hints = Hints(title, destructive, idempotent, open_world)

    def declare(function: Callable[[Scene, Any], Awaitable[Outcome]]) -> Tool[Session]:
        description = " ".join((inspect.getdoc(function) or "").split())
        arguments = get_type_hints(function)["args"]
        return Tool(function.__name__, description, arguments, read_only, scope, function, hints)

    return declare
