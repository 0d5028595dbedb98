"""Where configuration, state and shipped files are, and how state is written."""

import os
import sysconfig
import tempfile
from contextlib import suppress
from pathlib import Path

import platformdirs

SERVERS = ("pmcp-browser", "pmcp-desktop")
# As the value of --approved: the approval of the project that the working folder is in.
AUTO = "auto"


def config_folder() -> Path:
    return _home() or platformdirs.user_config_path("pmcp")


def state_folder() -> Path:
    return _home() or platformdirs.user_state_path("pmcp")


def daemon_folder() -> Path:
    """The daemon's lock, which also holds its socket and the console's token."""
    return state_folder() / "daemon"


def teams_folder() -> Path:
    """It has a folder for each team, with the hash of its token and its workspaces."""
    return state_folder() / "teams"


def _home() -> Path | None:
    home = os.environ.get("PMCP_HOME")
    return Path(home).expanduser().absolute() if home else None


def shipped(name: str) -> Path:
    """A file of `policies/` or `systemd/`, such as `policies/chromium.json`."""
    return Path(__file__).parent / name


def installed_program(name: str) -> Path:
    """Where one of our three commands is, whatever PATH holds."""
    return Path(sysconfig.get_path("scripts")) / name


def private_folder(path: Path) -> Path:
    """`path`, made with mode 0700 like each missing parent."""
    if not path.is_dir():
        private_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
    return path


def write_atomically(path: Path, content: str | bytes, mode: int = 0o600) -> None:
    """Readers see the old file or the new one, also after a crash."""
    descriptor, draft = tempfile.mkstemp(dir=private_folder(path.parent), prefix=f".{path.name}.")
    try:
        with open(descriptor, "wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fchmod(descriptor, mode)
            os.fsync(descriptor)
        os.replace(draft, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with suppress(OSError):
            os.unlink(draft)
