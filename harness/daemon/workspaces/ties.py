"""Which workspace each client got for the name that it asks for.

A client's name for its workspace is fixed in its settings, and a person may rename or delete that workspace
at any time, also while no daemon runs. The tie lets the client keep it, or be told that it has gone.
"""

import json
import logging
import time
from dataclasses import dataclass, field
from pathlib import Path

from harness.common.models import Model
from harness.paths import write_atomically

log = logging.getLogger(__name__)

FILE_NAME = "clients.json"
# How long a client may be silent and keep a renamed workspace. One without a connection of its own cannot be
# told from a later run of its program, and a shell command can simply give the new name.
CONNECTED_SECONDS = 30 * 24 * 3600
STATELESS_SECONDS = 24 * 3600
SHELL_SECONDS = 3600
_MAX_TIES = 500
_SAVE_SECONDS = 300


@dataclass
class Tie:
    """`workspace` is an id, and `name` what the client last knew it by. `seconds` is one of those above."""

    client: str
    asked: str
    workspace: str
    name: str
    seconds: float
    seen: float = field(default_factory=time.time)

    @property
    def silence(self) -> float:
        return time.time() - self.seen

    @property
    def holds(self) -> bool:
        return self.silence < self.seconds


class _File(Model):
    format: int
    ties: list[Tie]


class Ties:
    """One team's, or those of no team. Without a `path` they are kept in memory alone."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._ties = {(tie.client, tie.asked): tie for tie in self._load()}
        self._saved = 0.0

    def of(self, client: str, asked: str) -> Tie | None:
        return self._ties.get((client, asked))

    def workspaces_for(self, asked: str) -> set[str]:
        return {tie.workspace for tie in self._ties.values() if tie.asked == asked and tie.holds}

    def note(self, tie: Tie, workspaces: int = 0) -> None:
        """With many `workspaces`, more ties are kept."""
        old = self._ties.pop((tie.client, tie.asked), None)
        self._ties[tie.client, tie.asked] = tie
        if len(self._ties) > max(_MAX_TIES, workspaces * 2):
            del self._ties[next(iter(self._ties))]
        is_same = old and (old.workspace, old.name, old.seconds) == (tie.workspace, tie.name, tie.seconds)
        if not is_same or tie.seen - self._saved > _SAVE_SECONDS:
            self._save()

    def _load(self) -> list[Tie]:
        try:
            content = _File.parse(json.loads(self._path.read_bytes())) if self._path else None
        except FileNotFoundError:
            return []
        except (OSError, ValueError) as error:
            log.warning("%s is not used, so clients get the workspaces that they name: %s", self._path, error)
            return []
        return content.ties if content and content.format == 1 else []

    def _save(self) -> None:
        self._saved = time.time()
        if self._path:
            try:
                write_atomically(self._path, _File(format=1, ties=[*self._ties.values()]).model_dump_json())
            except OSError as error:  # they still hold until a restart
                log.warning("%s was not saved: %s", self._path, error.strerror)
