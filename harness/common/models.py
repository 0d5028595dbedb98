"""Models that refuse unknown keys, and their complaints in plain words."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from harness.common.errors import did_you_mean
from harness.common.text import quoted, shorten

MAX_COMPLAINTS = 8


class WrongData(ValueError):
    """`key` is the first one at fault, of the outermost table."""

    def __init__(self, text: str, key: str) -> None:
        super().__init__(text)
        self.key = key


class Model(BaseModel):
    """The base of tool arguments and of the tables in our files."""

    # Deferred, so that a server builds only the validators that it comes to use.
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _name_unknown_keys(cls, data: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        unknown = [key for key in data if key not in known] if isinstance(data, dict) else []
        if unknown:
            choices = f" The keys here are {', '.join(known)}." if known else " No keys are allowed here."
            offer = did_you_mean(str(unknown[0]), known, likeness=0.6) or choices
            names = ", ".join(quoted(str(key), 60) for key in unknown[:MAX_COMPLAINTS])
            raise WrongData(f"unknown key {names}.{offer}", str(unknown[0]))
        return data

    @classmethod
    def parse(cls, data: object) -> Self:
        """Validate `data`, or raise a ValueError that names each key at fault."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            first = error.errors()[0]
            key = first["loc"][0] if first["loc"] else getattr(first.get("ctx", {}).get("error"), "key", "")
            raise WrongData(_complaints(error), str(key)) from None


def _complaints(error: ValidationError) -> str:
    lines = []
    for detail in error.errors()[:MAX_COMPLAINTS]:
        steps = (f"[{step}]" if isinstance(step, int) else f".{shorten(step, 60)}" for step in detail["loc"])
        key = "".join(steps).removeprefix(".")
        if detail["type"] == "missing":
            problem = "is required"
        elif detail["type"] == "value_error":
            problem = detail["msg"].removeprefix("Value error, ")
        else:
            wanted = "Input should be a table of keys" if detail["type"] == "model_type" else detail["msg"]
            problem = f"{wanted}, not {shorten(repr(detail['input']), 60)}"
        lines.append(f"{key}: {problem}" if key else problem)
    return "\n".join(lines)
