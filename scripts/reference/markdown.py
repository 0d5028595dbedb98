"""Descriptions and tables as Markdown."""

from collections.abc import Iterable, Iterator, Sequence


def as_text(description: str) -> str:
    """Outside code spans, Markdown would take `<select>` for HTML and `*` for emphasis."""
    parts = " ".join(description.split()).split("`")
    parts[::2] = [part.replace("<", "&lt;").replace("*", "\\*") for part in parts[::2]]
    return "`".join(parts)


def table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    """Gives one block, or none if there are no rows."""
    if lines := [_row(row) for row in rows]:
        yield "\n".join([_row(heads), "|---" * len(heads) + "|", *lines])


def _row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"
