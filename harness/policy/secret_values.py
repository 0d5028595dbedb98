"""Looking a secret's value up, each time that it is needed. No message here quotes a value."""

import os
import socket
import time

import anyio

from harness.common.errors import BadFile, BadInput, HarnessError, did_you_mean
from harness.common.text import quoted
from harness.common.tomlfile import read_text
from harness.policy.one_time_codes import Seed
from harness.policy.secrets import SecretConfig
from harness.policy.settings import Settings
from harness.process.spawn import spawn

COMMAND_SECONDS = 20
MAX_VALUE_BYTES = 8192
# A code with less time left could run out before its form is sent.
MIN_CODE_SECONDS = 2


def find_secret(settings: Settings, name: str) -> SecretConfig:
    known = settings.config.secrets
    if name not in known:
        raise BadInput(
            f"There is no secret {quoted(name, 80)}.{did_you_mean(name, known, likeness=0.6)} A person can "
            f"add it as [secrets.NAME] in {settings.config_path}."
        )
    return known[name]


async def secret_value(settings: Settings, name: str) -> str:
    """The first line of its source, as `pass` keeps notes on the others."""
    secret = find_secret(settings, name)
    if settings.ask_for_secret:
        return await settings.ask_for_secret(name)
    if secret.env:
        source, text = f"the variable {secret.env} of this server", os.environ.get(secret.env, "")
    elif secret.file:
        source, text = f"the file {settings.resolve(secret.file)}", _file(settings, name, secret.file)
    else:
        source, text = "the output of its command", await _output(name, secret.command or [])
    value = text.partition("\n")[0].removesuffix("\r")
    if not value:
        raise _unreadable(name, f"{source} is empty or missing.")
    if len(value.encode(errors="replace")) >= MAX_VALUE_BYTES:
        raise _unreadable(name, f"{source} passes the limit of {MAX_VALUE_BYTES - 1:,} bytes.")
    return value


async def usable_value(settings: Settings, name: str) -> str:
    """What is typed or sent: of a `totp` secret, the current code."""
    secret, value = find_secret(settings, name), await secret_value(settings, name)
    if not value.strip() or not value.isprintable() or "\ufffd" in value:
        raise _unreadable(name, "it is blank, holds a control character, or is not UTF-8.")
    if secret.header and not value.isascii():
        raise _unreadable(name, "a header takes only ASCII characters.")
    if secret.kind != "totp":
        return value.strip() if secret.header else value
    try:
        seed = Seed.parse(value)
    except ValueError:
        raise _unreadable(name, "it is neither a base32 key nor an otpauth://totp/ address.") from None
    left = seed.period - time.time() % seed.period
    await anyio.sleep(left if left < MIN_CODE_SECONDS else 0)
    return seed.code(time.time())


def _file(settings: Settings, name: str, path: str) -> str:
    try:
        return read_text(settings.resolve(path))
    except BadFile as error:
        raise _unreadable(name, str(error)) from None


async def _output(name: str, argv: list[str]) -> str:
    """With our whole environment, in which a password manager finds its agent or its session."""
    ours, theirs = socket.socketpair()  # no file, so that the value touches no disk
    with ours, theirs, anyio.move_on_after(COMMAND_SECONDS):
        async with spawn("its command", argv, env=os.environ, fds={1: theirs.fileno()}) as command:
            await command.wait()
        if command.status:
            raise _unreadable(name, f"{command.ending()}. Run it by hand to see why.")
        theirs.shutdown(socket.SHUT_WR)
        return ours.recv(MAX_VALUE_BYTES, socket.MSG_WAITALL).decode(errors="replace")
    raise _unreadable(name, f"its command took over {COMMAND_SECONDS} s. It must not ask for input.")


def _unreadable(name: str, cause: str) -> HarnessError:
    return HarnessError(f"The secret {name} cannot be read: {cause} A person must fix that.")
