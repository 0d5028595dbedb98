"""How a tool is written on a command line. It all follows from the tool's schema."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from harness.calls.tool import ToolListing
from harness.common.errors import BadInput, did_you_mean
from harness.common.text import quoted

type Schema = dict[str, Any]

TARGET_KEYS = ("ref", "selector", "x", "y")
# Not required, but what anyone would write after `new-tab` or `drag 3`.
_USUAL_VALUES = ("url", "to")


def kind_of(schema: Schema) -> str:
    """Where a string is one of several types, the word is passed on as it is."""
    kinds = schema.get("type", "string")
    return kinds if isinstance(kinds, str) else "string" if "string" in kinds else kinds[0]


def spelled(name: str) -> str:
    return name.replace("_", "-")


@dataclass(frozen=True)
class Verb:
    tool: ToolListing

    @property
    def name(self) -> str:
        return spelled(self.tool.name.partition("_")[2])

    @property
    def command(self) -> str:
        return f"harness {self.tool.name.partition('_')[0]} {self.name}"

    @property
    def arguments(self) -> dict[str, Schema]:
        return dict(self.tool.input_schema.get("properties", {}))

    @property
    def required(self) -> list[str]:
        """Also the text to type, which the schema cannot require, as a secret may take its place."""
        return [*self.tool.input_schema.get("required", ()), *["text"] * (self.tool.name == "browser_type")]

    @property
    def target(self) -> dict[str, Schema]:
        """The arguments that say what it acts on, if that may be left out."""
        return {
            key: part
            for key, part in self.arguments.items()
            if key in TARGET_KEYS and key not in self.required
        }

    @property
    def usual(self) -> list[str]:
        return [key for key in _USUAL_VALUES if key in self.arguments and key not in self.required]

    @property
    def values(self) -> str:
        """Such as `[TARGET] TEXT`."""
        required = (key.upper() + "..." * (kind_of(self.arguments[key]) == "array") for key in self.required)
        usual = (f"[{key.upper()}]" for key in self.usual)
        return " ".join([*["[TARGET]"] * bool(self.target), *required, *usual])

    @property
    def usage(self) -> str:
        return " ".join(filter(None, ("Usage:", self.command, self.values, "[--ARGUMENT VALUE]...")))

    def misuse(self, problem: str) -> BadInput:
        return BadInput(f"{problem}\n{self.usage}  (--help lists the arguments)")


def verb_named(word: str, tool_set: str, tools: Iterable[ToolListing]) -> Verb:
    verbs = {verb.name: verb for verb in map(Verb, tools)}
    if verb := verbs.get(name := spelled(word.lower()).removeprefix(f"{tool_set}-")):
        return verb
    raise BadInput(
        f"There is no verb {quoted(word, 60)}.{did_you_mean(name, verbs, likeness=0.5)} "
        f"`harness {tool_set} --help` lists them."
    )
