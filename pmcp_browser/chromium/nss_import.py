"""`python -m … FOLDER` makes an NSS database there, which trusts each `*.der` in it to vouch for sites.

It does what `certutil -A -t CP,,` does, with the library that Chromium needs anyway, so that no more has to
be installed. NSS has one database for a whole process, so this is a process of its own.
"""

import os
import sys
from ctypes import CDLL, c_char_p, c_uint, c_ulong, c_void_p
from pathlib import Path
from typing import Any


def main(folder: Path) -> None:
    nss = CDLL("libnss3.so")

    def fail(function: Any) -> None:
        sys.exit(f"{function.__name__} failed with NSS error {nss.PORT_GetError()}.")

    def do(function: Any, *arguments: object) -> None:
        if function(*arguments) != 0:  # SECSuccess
            fail(function)

    def make(function: Any, *arguments: object) -> c_void_p:
        function.restype = c_void_p
        if not (made := function(*arguments)):
            fail(function)
        return c_void_p(made)

    do(nss.NSS_InitReadWrite, b"sql:" + os.fsencode(folder))
    slot, known = make(nss.PK11_GetInternalKeySlot), make(nss.CERT_GetDefaultCertDB)
    do(nss.PK11_InitPin, slot, c_char_p(None), b"")
    trust = (c_uint * 3)()  # CERTCertTrust
    do(nss.CERT_DecodeTrustString, trust, b"CP,,")
    decode = CDLL("libsmime3.so").CERT_DecodeCertFromPackage
    for file in list(folder.glob("*.der")):
        content = file.read_bytes()
        certificate = make(decode, content, len(content))
        do(nss.PK11_ImportCert, slot, certificate, c_ulong(0), file.stem.encode(), 0)
        do(nss.CERT_ChangeCertTrust, known, certificate, trust)
        file.unlink()
    # It holds this folder's path, which is another in the sandbox. NSS writes it again.
    (folder / "pkcs11.txt").unlink(missing_ok=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
