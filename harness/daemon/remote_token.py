"""The token of the daemon at `control.url`, from a file or from a variable."""

import os
import shlex
import stat
from dataclasses import dataclass, field
from pathlib import Path

from harness.common.errors import BadFile, HarnessError
from harness.common.tomlfile import read_text
from harness.daemon.announcement import TOKEN_VARIABLE, checked_token
from harness.policy.config import RemoteConfig


@dataclass(frozen=True)
class RemoteToken:
    """`warning` is for a person, and is empty where all is well."""

    value: str = field(repr=False)
    warning: str = ""


def remote_token(remote: RemoteConfig, config_path: Path, in_url: str = "") -> RemoteToken:
    """Read anew each time. `in_url` is the `?token=` of `control.url`, which only a file goes before."""
    if remote.token_file:
        return _from_file(config_path.parent / os.path.expanduser(remote.token_file))
    if in_url:
        return RemoteToken(checked_token(in_url, "The token in control.url"))
    variable = remote.token_env or TOKEN_VARIABLE
    if value := os.environ.get(variable, "").strip():
        return RemoteToken(checked_token(value, variable))
    raise HarnessError(
        f"control.url is set, but {variable} does not hold that daemon's token. MCP clients pass on few "
        f"variables: put the token in a file, name that as control.token_file in {config_path}"
        f"{' in place of token_env' if remote.token_env else ''}, and restart this server."
    )


def _from_file(path: Path) -> RemoteToken:
    step = "Put the daemon's token alone in that file, then call again."
    try:
        value = read_text(path).strip()
        if not value:
            raise BadFile(f"{path} is empty.")
        checked_token(value, f"The token in {path}")
    except HarnessError as error:
        raise BadFile(f"control.token_file: {error} {step}") from None
    # No refusal: a container's secrets are often mounted so, and cannot be changed.
    if path.stat().st_mode & (stat.S_IRGRP | stat.S_IROTH):
        fix = f"chmod 600 {shlex.quote(str(path))}"
        return RemoteToken(
            value, f"Other users may be able to read control.token_file. A person should run: {fix}"
        )
    return RemoteToken(value)
