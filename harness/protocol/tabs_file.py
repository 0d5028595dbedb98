"""`tabs.json`. A workspace's browser server writes it. The daemon lists it while that server sleeps."""

import json
import secrets
import time
from pathlib import Path
from typing import Self

from pydantic import Field

from harness.common.errors import BadFile
from harness.common.models import Model
from harness.common.text import one_line
from harness.common.urls import without_password, without_url_passwords
from harness.paths import write_atomically

FORMAT = 1
MAX_REF = 10_000_000
_NAME = "tabs.json"


class SavedTab(Model):
    id: str
    url: str
    title: str = ""
    current: bool = False

    def without_password(self) -> Self:
        safe = {"url": without_password(self.url), "title": without_url_passwords(self.title)}
        return self.model_copy(update=safe)


class TabsFile(Model):
    """Every ref that an agent has seen is below `next_ref`."""

    format: int
    next_ref: int = Field(default=0, ge=0, le=MAX_REF)
    profiles: dict[str, list[SavedTab]] = Field(default_factory=dict)


def read_tabs(folder: Path) -> TabsFile:
    path = folder / _NAME
    try:
        content = json.loads(path.read_bytes())
        if isinstance(content, dict) and content.get("format", FORMAT) != FORMAT:
            raise ValueError(f"its format is {content['format']}, and this version knows {FORMAT}")
        return TabsFile.parse(content)
    except FileNotFoundError:
        return TabsFile(format=FORMAT)
    except (OSError, ValueError, RecursionError) as error:
        raise BadFile(f"{path} cannot be read ({one_line(str(error))}).") from None


def write_tabs(folder: Path, profiles: dict[str, list[SavedTab]], next_ref: int = 0) -> None:
    safe = {name: [tab.without_password() for tab in tabs] for name, tabs in profiles.items()}
    content = TabsFile(format=FORMAT, next_ref=next_ref % MAX_REF, profiles=safe)
    write_atomically(folder / _NAME, content.model_dump_json())


def tabs_stamp(folder: Path) -> int | None:
    """It differs after each write."""
    try:
        return (folder / _NAME).stat().st_mtime_ns
    except OSError:
        return None


def set_tabs_aside(folder: Path) -> Path:
    name = f"{_NAME}.damaged-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}"
    return (folder / _NAME).rename(folder / name)


def tabs_set_aside(folder: Path) -> list[Path]:
    return sorted(folder.glob(f"{_NAME}.damaged-*"))
