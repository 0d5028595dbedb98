"""TLS: the daemon's certificate, and how the commands verify a daemon, on this machine or on another."""

import re
import ssl
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from harness.common.errors import BadFile, BadInput, HarnessError
from harness.common.tomlfile import read_text
from harness.daemon.options import Options

_PEM_CERTIFICATE = re.compile(
    r"-----BEGIN CERTIFICATE-----[\sA-Za-z0-9+/=]+-----END CERTIFICATE-----", re.ASCII
)
# OpenSSL's X509_V_FLAG_NO_CHECK_TIME, for which Python has no name.
_NO_CHECK_TIME = 0x200000


@dataclass(frozen=True)
class ServerTls:
    """`certificate` is the daemon's own, as PEM, without its chain."""

    context: ssl.SSLContext
    certificate: str


def server_tls(options: Options) -> ServerTls | None:
    if not (options.tls_cert or options.tls_key):
        return None
    if not (options.tls_cert and options.tls_key):
        raise BadInput("Give both --tls-cert and --tls-key. They may name the same file.")
    certificate = _certificates_in(Path(options.tls_cert), "--tls-cert")[0]
    if "PRIVATE KEY-----" not in _read(Path(options.tls_key), "--tls-key"):
        raise BadFile(f"--tls-key: {options.tls_key} holds no private key in PEM form.")

    def refuse_to_ask() -> NoReturn:
        raise BadFile(
            f"--tls-key: {options.tls_key} needs a passphrase, which a daemon cannot ask for. "
            "`openssl pkey -in KEY -out NEW` writes it without one."
        )

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(options.tls_cert, options.tls_key, refuse_to_ask)
    except ssl.SSLError as error:
        raise BadFile(
            f"{options.tls_cert} and {options.tls_key} cannot be used together ({_reason(error)}). The key "
            "must be that of the first certificate in the file."
        ) from None
    return ServerTls(context, certificate)


def trusting_only(certificate: str) -> ssl.SSLContext:
    """For the daemon of `control.json`, which names its certificate.

    That is seldom made out to 127.0.0.1, and a daemon must still be stopped once it has expired.
    """
    context = _client_context()
    context.check_hostname = False
    context.verify_flags |= _NO_CHECK_TIME
    context.load_verify_locations(cadata=certificate)
    return context


def trusting_system_and(files: Iterable[Path]) -> ssl.SSLContext:
    """For the daemon at `control.url`. `files` are those of `control.ca_certificates`."""
    context, key = _client_context(), "control.ca_certificates"
    context.load_default_certs()
    for path in files:
        try:
            context.load_verify_locations(cadata="\n".join(_certificates_in(path, key)))
        except ssl.SSLError as error:
            raise BadFile(f"{key}: {path} is damaged ({_reason(error)}).") from None
    return context


def handshake_failure(error: ssl.SSLError, shown: str) -> HarnessError | None:
    """Where trying again would not help. `shown` is the daemon's address."""
    if isinstance(error, ssl.SSLCertVerificationError):
        return HarnessError(
            f"The certificate of the daemon at {shown} is not trusted ({error.verify_message.rstrip('.')}), "
            "so nothing was sent. It must be valid now, be issued for the host in control.url, and be "
            "signed by an authority that this system trusts or that control.ca_certificates lists in "
            "control.toml."
        )
    if error.reason in ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE"):
        return HarnessError(
            f"The daemon at {shown} does not speak TLS, so nothing was sent. Start it with --tls-cert and "
            "--tls-key, or check control.url in control.toml."
        )
    return None


def _client_context() -> ssl.SSLContext:
    # Not `create_default_context`, which since Python 3.13 refuses many a company's own authority.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    return context


def _certificates_in(path: Path, source: str) -> list[str]:
    if found := _PEM_CERTIFICATE.findall(_read(path, source)):
        return found
    raise BadFile(f"{source}: {path} holds no certificate in PEM form.")


def _read(path: Path, source: str) -> str:
    try:
        return read_text(path)
    except BadFile as error:
        is_binary = isinstance(error.__context__, UnicodeError)
        cause = f"{path} is not in PEM form. `openssl` converts DER and PKCS #12." if is_binary else error
        raise BadFile(f"{source}: {cause}") from None


def _reason(error: ssl.SSLError) -> str:
    return (error.reason or "not valid PEM").replace("_", " ").lower()
