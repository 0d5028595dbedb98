"""Time-based one-time codes, as in RFC 6238."""

import base64
import hmac
from dataclasses import dataclass
from typing import Self
from urllib.parse import parse_qsl, urlsplit


@dataclass(frozen=True, repr=False)
class Seed:
    key: bytes
    digits: int
    period: int
    algorithm: str

    @classmethod
    def parse(cls, text: str) -> Self:
        """A base32 key, or the otpauth:// address of a QR code. The ValueError may quote a part of it."""
        is_address = text.strip().lower().startswith("otpauth://totp/")
        given = dict(parse_qsl(urlsplit(text.strip()).query)) if is_address else {"secret": text}
        letters = "".join(given.get("secret", "").replace("-", "").split()).rstrip("=")
        key = base64.b32decode(letters + "=" * (-len(letters) % 8), casefold=True)
        digits, period = int(given.get("digits", 6)), int(given.get("period", 30))
        algorithm = given.get("algorithm", "sha1").lower()
        if not (key and 6 <= digits <= 10 and period > 0 and algorithm in ("sha1", "sha256", "sha512")):
            raise ValueError("no seed")
        return cls(key, digits, period, algorithm)

    def code(self, time: float) -> str:
        digest = hmac.digest(self.key, int(time // self.period).to_bytes(8), self.algorithm)
        number = int.from_bytes(digest[digest[-1] & 15 :][:4]) & 0x7FFFFFFF
        return str(number % 10**self.digits).zfill(self.digits)
