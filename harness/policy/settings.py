"""What a session is told at its start."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

from harness.policy.config import Config

DOWNLOADS_FOLDER = "downloads"


@dataclass(frozen=True)
class Settings:
    """`approved` is the folder of `--approved`. `state` is the state folder, or a workspace's own.

    `ask_for_secret` gives a secret's value by its name, where only a gateway can look that up.
    """

    config: Config
    config_path: Path
    approved: Path | None
    state: Path
    team: str | None = None
    audit_folder: Path | None = None
    ask_for_secret: Callable[[str], Awaitable[str]] | None = None

    @property
    def audit(self) -> Path:
        """The folder of the audit log."""
        return self.audit_folder or self.state

    @property
    def downloads(self) -> Path:
        """Where the browser with the same state folder keeps its downloads."""
        return self.state / DOWNLOADS_FOLDER

    def resolve(self, path: str) -> Path:
        """A path from control.toml, where relative ones start at that file's folder."""
        return self.config_path.parent / Path(path).expanduser()
