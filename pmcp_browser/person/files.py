"""Files from a person's own machine, which come in pieces. No folder that an agent can read ever has them."""

import base64
import tempfile
from pathlib import Path
from typing import BinaryIO

from harness.common.errors import BadInput, HarnessError
from harness.protocol.messages import Gesture
from pmcp_browser.chromium.launch import Exchange
from pmcp_browser.forms.upload import require_room, stage_copies

MAX_FILES = 100
MAX_NAME_BYTES = 255


class ChosenFiles:
    """Those for one file chooser."""

    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        self._files: list[tuple[str, BinaryIO]] = []

    def add(self, piece: Gesture) -> None:
        """After a failure nothing is kept, so that no page gets a part of a file."""
        try:
            self._add(piece)
        except BaseException:
            self.discard()
            raise

    def stage(self) -> list[Path]:
        """Their paths as the browser sees them."""
        try:
            if not self._files:
                raise HarnessError("No file has arrived. Choose it again.")
            for _, file in self._files:
                file.seek(0)
            return stage_copies(self._files, self._exchange)
        finally:
            self.discard()

    def discard(self) -> None:
        while self._files:
            self._files.pop()[1].close()

    def _add(self, piece: Gesture) -> None:
        name, files = piece.text, self._files
        try:
            content = base64.b64decode(piece.data, validate=True)
        except ValueError:
            raise BadInput("A file's data must be base64.") from None
        if name in ("", ".", "..") or set(name) & set("/\0") or len(name.encode()) > MAX_NAME_BYTES:
            raise BadInput(f"A file needs a name of at most {MAX_NAME_BYTES} bytes, without a folder.")
        if piece.index >= MAX_FILES:
            raise BadInput(f"At most {MAX_FILES} files can be given at one time.")
        if piece.index == piece.offset == 0:
            self.discard()
        if (piece.index, piece.offset) == (len(files), 0):
            files.append((name, tempfile.TemporaryFile(dir=self._exchange.ours)))  # noqa: SIM115
        if not files or (piece.index, piece.offset) != (len(files) - 1, files[-1][1].tell()):
            raise HarnessError("A part of the file is missing. Choose it again.")
        require_room(sum(file.tell() for _, file in files) + len(content), self._exchange)
        files[-1][1].write(content)
