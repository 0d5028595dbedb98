"""docs/settings.md, from the models of the two files and the docstring under each of their fields."""

import ast
import inspect
import json
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from harness.common.models import Model
from harness.common.sizes import format_size
from harness.policy.config import Config, Size
from harness.policy.project import ProjectFile
from scripts.reference.markdown import as_text, table

FILES = {"control.toml": Config, "pmcp.toml": ProjectFile}
OPENING = """\
# Settings

This page lists every key of [`control.toml`](#controltoml) and [`pmcp.toml`](#pmcptoml). Each heading is a
table in the file, so `headless` under `[browser]` is written like this, and is called `browser.headless`
elsewhere in the manual:

```toml
[browser]
headless = false
```

A size is written in quotes, such as `"512M"` or `"2G"`, and is at least 1M. [Configuration](configuration.md)
says where the files are, and when a change takes effect."""
_TYPES = {bool: "true or false", int: "whole number", float: "number", str: "string"}
_BOUNDS = {"gt": "over", "ge": "at least", "lt": "under", "le": "at most"}


def page() -> Iterator[str]:
    yield OPENING
    for name, model in FILES.items():
        yield f"## {name}"
        yield from sections(model)


def sections(model: type[Model], path: str = "", seen: dict[type[Model], str] | None = None) -> Iterator[str]:
    """The keys of this table, then a section for each table inside it."""
    seen = {} if seen is None else seen
    fields, meanings = model.model_fields, _docstrings(model)
    inner = {name: found for name, field in fields.items() if (found := _table_in(field.annotation))}
    keys = [name for name in fields if name not in inner]
    if missing := [path + name for name in keys if name not in meanings]:
        raise SystemExit(
            f"There is no description of {', '.join(missing)}. Write a docstring under each of these fields "
            f"of {model.__name__}, in {inspect.getfile(model)}."
        )
    rows = ((f"`{name}`", _type(fields[name]), _default(fields[name]), meanings[name]) for name in keys)
    yield from table(("Key", "Type", "Default", "Meaning"), rows)
    for name, (table_model, form) in inner.items():
        heading = form.format(path + name)
        if not all(_table_in(field.annotation) for field in table_model.model_fields.values()):
            yield f"### `{heading}`"
        if name in meanings:
            yield meanings[name]
        if seen.setdefault(table_model, heading) == heading:
            yield from sections(table_model, f"{heading.strip('[]')}.", seen)
        else:
            yield f"It has the same keys as `{seen[table_model]}`."


@cache
def _docstrings(model: type[Model]) -> dict[str, str]:
    """Python keeps no docstring of a field, so they are read from the source."""
    found = {}
    for statements in pairwise(ast.parse(inspect.getsource(model)).body[0].body):
        match statements:
            case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))) if text.strip():
                found[name] = as_text(text)
    return found


def _bare(annotation: Any) -> Any:
    """Without validators, and without `| None`."""
    if get_origin(annotation) in (Annotated, Union, UnionType):
        return _bare(next(each for each in get_args(annotation) if each is not NoneType))
    return annotation


def _table_in(annotation: Any) -> tuple[type[Model], str] | None:
    """The model of a field that is a table or holds tables, and the form of such a table's heading."""
    bare = _bare(annotation)
    model = get_args(bare)[-1] if get_args(bare) else bare
    form = {dict: "[{}.NAME]", list: "[[{}]]"}.get(get_origin(bare), "[{}]")
    return (model, form) if isinstance(model, type) and issubclass(model, Model) else None


def _is_size(field: FieldInfo) -> bool:
    return get_args(Size)[1] in field.metadata


def _type(field: FieldInfo) -> str:
    if _is_size(field):
        return "size"
    rules = {name: getattr(rule, name) for rule in field.metadata for name in _BOUNDS if hasattr(rule, name)}
    bounds = [f"{_BOUNDS[name]} {value:,}" for name, value in rules.items()]
    if rules.keys() == {"ge", "le"}:
        bounds = [f"{rules['ge']:,} to {rules['le']:,}"]
    return ", ".join([_type_name(field.annotation), *bounds])


def _type_name(annotation: Any) -> str:
    bare = _bare(annotation)
    if get_origin(bare) is Literal:
        return ", ".join(f"`{json.dumps(value)}`" for value in get_args(bare))
    if container := {list: "list", dict: "table"}.get(get_origin(bare)):
        return f"{container} of {_type_name(get_args(bare)[-1])}s"
    return _TYPES[bare]


def _default(field: FieldInfo) -> str:
    # A default is validated only so that leaving the key out is refused with an example.
    if field.is_required() or field.validate_default:
        return "required"
    value = field.get_default(call_default_factory=True)
    return "none" if value is None else f"`{json.dumps(format_size(value) if _is_size(field) else value)}`"
