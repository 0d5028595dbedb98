"""What `harness files` asks of a daemon, here or at `control.url`."""

import http.client
import json
import os
import secrets
import stat
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import quote, urlencode

from harness.common.errors import BadFile, BadInput, HarnessError
from harness.common.text import one_line, printable
from harness.daemon import control
from harness.daemon.address import WRONG_TOKEN, Address, local_address, remote_address
from harness.daemon.announcement import PERSON_HEADER, console_token
from harness.daemon.backends.interface import FILE_CHUNK_BYTES
from harness.daemon.workspaces import store
from harness.policy.approval import nearest_project
from harness.policy.config import config_path, load_config
from harness.process.identity import user_name

SILENCE_SECONDS = 60
_BROKEN = (OSError, http.client.HTTPException)


@dataclass(frozen=True)
class Files:
    """One workspace's downloads. `route` is the path of their list."""

    address: Address
    route: str

    def listing(self) -> list[dict[str, Any]]:
        with self._request("GET") as (_, response):
            listed: list[dict[str, Any]] = self._json(response)
        return listed

    @contextmanager
    def fetch(self, name: str) -> Iterator[Iterator[bytes]]:
        with self._request("GET", name) as (_, response):
            self._require_success(response)
            yield self._chunks(response)

    def put(self, name: str, file: BinaryIO) -> dict[str, Any]:
        left = os.fstat(file.fileno()).st_size
        # So that a file which is refused is not sent first.
        headers = {"Content-Length": str(left), "Expect": "100-continue"}
        with self._request("PUT", name, headers) as (connection, response):
            try:
                is_wanted = response.fp.peek()[8:12] == b" 100"
                while is_wanted and left:
                    if not (chunk := file.read(min(left, FILE_CHUNK_BYTES))):
                        raise HarnessError(
                            f"{file.name} became shorter while it was sent, and was not saved."
                        )
                    connection.send(chunk)
                    left -= len(chunk)
            except _BROKEN as error:
                raise self._cut_off(error) from None
            saved: dict[str, Any] = self._json(response)
        return saved

    @contextmanager
    def _request(
        self, method: str, name: str | None = None, headers: dict[str, str] | None = None
    ) -> Iterator[tuple[http.client.HTTPConnection, http.client.HTTPResponse]]:
        """The head has been sent, and nothing of the response is read yet."""
        path = self.route if name is None else f"{self.route}/{quote(os.fsencode(name), safe='')}"
        who = {"Authorization": f"Bearer {self.address.token}", PERSON_HEADER: quote(user_name())}
        with closing(self.address.http_connection(SILENCE_SECONDS)) as connection:
            try:
                connection.request(
                    method,
                    f"{path}?{urlencode(self.address.query)}",
                    headers=who | (headers or {}),
                )
            except _BROKEN as error:
                raise self.address.failure(error) from None
            with http.client.HTTPResponse(connection.sock, method=method) as response:
                yield connection, response

    def _require_success(self, response: http.client.HTTPResponse) -> None:
        try:
            response.begin()
        except _BROKEN as error:
            raise self.address.failure(error) from None
        if response.status < 300:
            return
        try:
            said = one_line(json.loads(response.read(FILE_CHUNK_BYTES))["error"], 2000)
        except (*_BROKEN, ValueError, KeyError, TypeError):
            said = f"{self.address.shown} answered {response.status} {one_line(response.reason)}."
        if response.status == 401:
            said = f"{WRONG_TOKEN} A daemon of an earlier version refuses every token here."
        raise (BadInput if response.status == 400 else HarnessError)(said)

    def _json(self, response: http.client.HTTPResponse) -> Any:
        self._require_success(response)
        try:
            return json.loads(b"".join(self._chunks(response)))
        except ValueError:
            raise HarnessError(f"What answers at {self.address.shown} is not a harness daemon.") from None

    def _chunks(self, response: http.client.HTTPResponse) -> Iterator[bytes]:
        try:
            while chunk := response.read(FILE_CHUNK_BYTES):
                yield chunk
            if response.length:
                raise ConnectionError(f"{response.length:,} bytes are missing")
        except _BROKEN as error:
            raise self._cut_off(error) from None

    def _cut_off(self, error: Exception) -> HarnessError:
        return HarnessError(
            f"The connection to the daemon at {self.address.shown} was lost ({one_line(str(error))}), so the "
            "file is not whole. Try again."
        )


def files_of(workspace: str | None) -> Files:
    """Those of the workspace that `harness browser` would use here. On the daemon's machine, or TEAM/NAME."""
    if (remote := load_config().control).url:
        name = None if workspace is None else store.checked_name(workspace)
        address, warning = remote_address(remote, config_path(), name)
        if warning:
            print(printable(warning), file=sys.stderr)
        return Files(address, f"{address.path.removesuffix('/mcp')}/files")
    daemon = control.ensure_for_shell()
    has_approval = "approved" in control.ask(daemon, "GET", "/api/status")["flags"]
    if record := _closed_to_agents_token(workspace, None if has_approval else nearest_project(Path.cwd())):
        return Files(
            replace(local_address(daemon), token=console_token()), f"/api/workspaces/{record.id}/files"
        )
    return Files(
        local_address(daemon, None if workspace is None else store.checked_name(workspace)), "/files"
    )


def _closed_to_agents_token(workspace: str | None, project: Path | None) -> store.Record | None:
    """The workspace, if it is a team's or this project's."""
    if workspace and "/" in workspace:
        return store.find(workspace)
    if not project:
        return None
    if workspace is None:
        return store.default_of(project)
    record = store.find_or_create(workspace, store.Owner(project))
    return record if record.owner and record.owner.project == project else None


def open_to_send(path: Path) -> BinaryIO:
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise BadFile(f"{path} is not a regular file.")
        return path.open("rb")
    except OSError as error:
        raise BadFile(f"{path} cannot be read: {error.strerror}.") from None


def write_whole(path: Path, chunks: Iterator[bytes]) -> None:
    """A file that is there stays as it is unless all arrives. A device or a pipe is written as it comes."""
    if path.exists() and not path.is_file():
        with path.open("wb") as file:
            file.writelines(chunks)
        return
    path = Path(os.path.realpath(path))
    draft = path.with_name(f".harness-{secrets.token_hex(4)}")
    try:
        with draft.open("xb") as file:
            file.writelines(chunks)
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)
