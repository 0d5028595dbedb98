"""`browser.ca_certificates`, and the NSS database that gives them to a browser with no managed policy."""

import re
import ssl
from pathlib import Path

import anyio

from harness.common.errors import BadFile, HarnessError
from harness.common.tomlfile import read_text
from harness.policy.settings import Settings
from harness.process.spawn import python_module, spawn

# In its home. Chromium takes this one where it exists, and only if it can write to it.
NSS_DATABASE = ".pki/nssdb"
IMPORT_SECONDS = 20
_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----.*?-----END CERTIFICATE-----", re.DOTALL)


def authorities(settings: Settings) -> list[str]:
    """Each certificate, in PEM."""
    found = []
    for name in settings.config.browser.ca_certificates:
        path = settings.resolve(name)
        try:
            blocks = _CERTIFICATE.findall(read_text(path))
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata="\n".join(blocks))
        except (BadFile, ssl.SSLError, ValueError, TypeError) as error:
            cause = str(error) if isinstance(error, BadFile) else f"{path} holds no valid certificate."
            raise BadFile(
                f"browser.ca_certificates: {cause} It takes PEM files, with -----BEGIN "
                "CERTIFICATE----- lines."
            ) from None
        found += blocks
    return found


async def make_nss_database(settings: Settings, home: Path) -> Path | None:
    """A new one under `home`, if there is any certificate to put in it."""
    if not (certificates := authorities(settings)):
        return None
    database = home / NSS_DATABASE
    database.mkdir(mode=0o700, parents=True)
    for number, certificate in enumerate(certificates):
        (database / f"{number}.der").write_bytes(ssl.PEM_cert_to_DER_cert(certificate))
    argv = [*python_module("pmcp_browser.chromium.nss_import"), str(database)]
    async with spawn("Their import", argv) as child:
        with anyio.move_on_after(IMPORT_SECONDS):
            await child.wait()
        if child.status != 0:
            raise HarnessError(
                f"browser.ca_certificates could not be given to Chromium. {child.ending()}."
                f"{child.quote_output()} `pmcp-browser doctor` looks for the cause."
            )
    return database
