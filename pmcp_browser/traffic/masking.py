"""Keeping cookies, credentials and typed passwords out of what is shown of requests. No I/O."""

import html
import json
import re
from collections import deque
from collections.abc import Iterable, Iterator
from urllib.parse import quote, quote_plus, unquote

from harness.common.concealment import KNOWN_SECRETS, MASK

KEPT_PASSWORDS = 100
MAX_PASSWORD_CHARS = 1000
# A shorter value is masked only where it stands alone, or it would eat parts of words and of paths.
UNMISTAKABLE_CHARS = 8
_MIN_TOKEN_CHARS = 6
_CREDENTIALS = ("authorization", "proxy-authorization")
_SECRET_COOKIE = re.compile(r"sess|token|auth|sid|csrf|key|secret|jwt", re.IGNORECASE)
_URL_QUERY = re.compile(r"https?://[^\s?#]*+[?#]\S*")
# By its name: a page may hash a password before it sends it, and a person may have typed it unseen.
_NAME = r"[\w.\[\]%-]{0,40}?(?:password|passwd|passphrase|pwd)\d?(?:[_-]?confirm\w{0,5})?(?:\]|%5D)?"
_PASSWORD_FIELDS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"((?:^|[?&]){_NAME}=)[^&#\s]+",
        rf'("{_NAME}"\s*:\s*")(?:[^"\\]|\\.)+',
        rf'(name="{_NAME}"\r\n\r\n)[^\r\n]+',
    )
]


class Passwords:
    """What has been typed into password fields."""

    def __init__(self) -> None:
        self._by_field: dict[str, str] = {}
        self._earlier: deque[str] = deque(maxlen=KEPT_PASSWORDS)

    def note(self, field: str, value: str) -> None:
        """At each edit. What the field held before is kept too, unless it was only the start of this."""
        last = self._by_field.pop(field, "")
        if not value.startswith(last) and not any(each.startswith(last) for each in self._earlier):
            self._earlier.append(last)
        self._by_field[field] = value[:MAX_PASSWORD_CHARS]
        if len(self._by_field) > KEPT_PASSWORDS:
            self._earlier.append(self._by_field.pop(next(iter(self._by_field))))

    def __iter__(self) -> Iterator[str]:
        return filter(None, (*self._earlier, *self._by_field.values()))

    def hide_in_urls(self, text: str) -> str:
        """For any reply: a form that is sent by GET puts its password into the page's address."""
        text = KNOWN_SECRETS.hide(text)
        if not self._by_field or "://" not in text:
            return text
        spellings = "|".join(re.escape(each) for value in self for each in _spellings(value))
        as_value = re.compile(rf"(?<==)(?:{spellings})(?=[&#\"')]|[.:,…]?$)")
        return _URL_QUERY.sub(lambda url: as_value.sub(MASK, url[0]), text) if spellings else text


class Mask:
    """`headers` are those of the requests so far. A token from them is masked in bodies too."""

    def __init__(self, passwords: Iterable[str], headers: Iterable[dict[str, str]] = ()) -> None:
        pairs = {(name.lower(), value) for each in headers for name, value in each.items()}
        secrets = {*passwords, *(token for name, value in pairs for token in _tokens(name, value))}
        spellings = {each for secret in secrets for each in _spellings(secret)}
        patterns = [_pattern(each) for each in sorted(spellings, key=len, reverse=True)]
        self._known = re.compile("|".join(patterns)) if patterns else None

    def text(self, text: str) -> str:
        text = KNOWN_SECRETS.hide(text)
        return self._known.sub(MASK, text) if self._known else text

    def sent(self, text: str) -> str:
        """For what a page sends, in which a field's name can give a password away."""
        text = KNOWN_SECRETS.hide(text)
        for pattern in _PASSWORD_FIELDS:
            text = pattern.sub(rf"\1{MASK}", text)
        return self.text(text)

    def url(self, url: str) -> str:
        """A user may well be named as the site is, so the host stays."""
        url = KNOWN_SECRETS.hide(url)
        site, rest = re.fullmatch(r"(\w+://[^/?#]*)?(.*)", url, re.DOTALL).groups("")  # type: ignore[union-attr]
        path, mark, query = rest.partition("?")
        return site + re.sub(r"[^/]{8,}", lambda part: self.text(part[0]), path) + self.sent(mark + query)

    def headers(self, headers: dict[str, str]) -> list[tuple[str, str]]:
        """The protocol joins the values of a repeated header by line breaks."""
        pairs = [(name, value) for name, values in headers.items() for value in values.split("\n")]
        return [(name, self._header(name.lower(), value)) for name, value in pairs]

    def _header(self, name: str, value: str) -> str:
        if name == "cookie":
            return "; ".join(_masked_cookie(each.strip()) for each in value.split(";"))
        if name == "set-cookie":
            cookie, mark, attributes = value.partition(";")
            return _masked_cookie(cookie) + mark + attributes
        if name in _CREDENTIALS:
            scheme = re.match(r"(?:Basic|Bearer|Digest|Token|Negotiate|NTLM) ", value, re.IGNORECASE)
            return f"{scheme[0] if scheme else ''}{MASK}"
        return self.url(value) if name in ("referer", "location", ":path") else self.text(value)


def _masked_cookie(cookie: str) -> str:
    name, mark, _ = cookie.partition("=")
    return f"{name}={MASK}" if mark else MASK


def _tokens(name: str, value: str) -> Iterator[str]:
    if name in _CREDENTIALS and len(token := value.rpartition(" ")[2]) >= _MIN_TOKEN_CHARS:
        yield token
    if name not in ("cookie", "set-cookie"):
        return
    cookies = value.split(";") if name == "cookie" else [each.split(";")[0] for each in value.split("\n")]
    for cookie in cookies:
        key, _, token = cookie.strip().partition("=")
        # A setting such as theme=system is a common word, and no secret.
        looks_random = len(token) >= 2 * UNMISTAKABLE_CHARS or any(map(str.isdigit, token))
        if len(token) >= _MIN_TOKEN_CHARS and (looks_random or _SECRET_COOKIE.search(key)):
            yield from (token.strip('"'), unquote(token))


def _spellings(secret: str) -> set[str]:
    secret = secret.encode(errors="replace").decode()
    in_json = [secret]
    for _ in range(2):  # an error may quote a JSON body inside its own
        in_json += [json.dumps(text, ensure_ascii=each)[1:-1] for text in in_json for each in (True, False)]
    # As encodeURIComponent, a form and Python write it.
    in_urls = (
        quote(secret, "!'()*"),
        quote_plus(secret, "*").replace("~", "%7E"),
        quote_plus(secret),
        quote(secret),
    )
    return {secret, html.escape(secret), html.escape(secret, quote=False), *in_json, *in_urls}


def _pattern(spelling: str) -> str:
    plain = re.escape(spelling)
    return plain if len(spelling) >= UNMISTAKABLE_CHARS else rf"(?<![^\W_])(?<!/){plain}(?![^\W_])"
