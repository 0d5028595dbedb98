"""The gateway's own certificate authority, by which it and its pods know each other.

The gateway shows the authority's certificate itself. A pod's certificate is good only for a server of that
pod's name, so it opens no other pod, and a pod that inherits another's address is told nothing.
"""

import os
import ssl
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    load_pem_private_key,
)
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from harness.common.errors import BadFile
from harness.daemon.backends.pod.wire import AUTHORITY_FILE, KEY_FILE
from harness.paths import daemon_folder, write_atomically

_FORMAT = b"format = 1\n"
_ISSUER = "pmcp-harness gateway"
_LIFETIME = timedelta(days=36500)
_CLOCK_SKEW = timedelta(days=1)


class Authority:
    """Made at first use."""

    def __init__(self) -> None:
        path = daemon_folder() / "pod-authority.pem"
        if not path.exists():
            _create(path)
        self.client_context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        try:
            if not (content := path.read_bytes()).startswith(_FORMAT):
                raise ValueError
            key = load_pem_private_key(content, None)
            self.certificate = x509.load_pem_x509_certificate(content).public_bytes(Encoding.PEM).decode()
            self.client_context.load_cert_chain(path)
        except (ValueError, ssl.SSLError):
            raise BadFile(f"{path} is damaged. Delete it: a new one is made, and new pods with it.") from None
        assert isinstance(key, ec.EllipticCurvePrivateKey)
        self._key = key
        self.client_context.load_verify_locations(cadata=self.certificate)

    def files_for(self, pod: str) -> dict[str, str]:
        """The content of that pod's Secret."""
        key = ec.generate_private_key(ec.SECP256R1())
        certificate = (
            _certificate_for(key, pod)
            .add_extension(x509.SubjectAlternativeName([x509.DNSName(pod)]), critical=False)
            .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=True)
            .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
            .sign(self._key, hashes.SHA256())
        )
        return {KEY_FILE: _pem(key, certificate).decode(), AUTHORITY_FILE: self.certificate}


def _create(path: Path) -> None:
    key = ec.generate_private_key(ec.SECP256R1())
    certificate = (
        _certificate_for(key, _ISSUER)
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .sign(key, hashes.SHA256())
    )
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    write_atomically(draft, _FORMAT + _pem(key, certificate))
    with suppress(FileExistsError):  # `doctor` and the gateway must end up with the same one
        path.hardlink_to(draft)
    draft.unlink()


def _certificate_for(key: ec.EllipticCurvePrivateKey, subject: str) -> x509.CertificateBuilder:
    issuer, own = (x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, each)]) for each in (_ISSUER, subject))
    now = datetime.now(UTC)
    return x509.CertificateBuilder(
        issuer, own, key.public_key(), x509.random_serial_number(), now - _CLOCK_SKEW, now + _LIFETIME
    )


def _pem(key: ec.EllipticCurvePrivateKey, certificate: x509.Certificate) -> bytes:
    private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    return private + certificate.public_bytes(Encoding.PEM)
