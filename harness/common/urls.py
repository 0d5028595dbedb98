"""URLs without the user name and password that they may hold."""

import re

# As browsers read it: any slashes after the scheme will do, it may be left out, and the last @ counts.
_IN_A_URL = re.compile(
    r"(?!\s*(?:data|javascript|mailto|about):)"
    r"(\s*(?:view-source:|blob:)?(?:(?:https?|wss?|ftp):[/\\]*|[a-z][\w+.-]*://|//)?)[^/\\?#]*@",
    re.IGNORECASE,
)
# A password with one of /?# in it makes the URL invalid, as what follows the colon is then no port.
_IN_AN_INVALID_URL = re.compile(r"(\s*https?://)[^/\\?#@:\[]*:(?!\d*(?:[/\\?#]|$))[^@]*@", re.IGNORECASE)
_IN_TEXT = re.compile(r"(?<=://)[^/\\?#\s]*@")


def without_password(url: str) -> str:
    """One URL, whole or as it is typed into an address bar."""
    plain = re.sub(r"[\t\r\n]", "", url)  # browsers drop these wherever they stand
    found = _IN_A_URL.match(plain) or _IN_AN_INVALID_URL.match(plain)
    return found[1] + plain[found.end() :] if found else url


def without_url_passwords(text: str) -> str:
    """Any text, which may hold URLs."""
    return _IN_TEXT.sub("", text)
