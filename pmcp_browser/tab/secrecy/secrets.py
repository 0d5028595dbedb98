"""A session's secrets: their values, and which sites may hold each."""

import time
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

import anyio

from harness.common.concealment import KNOWN_SECRETS, Concealer
from harness.common.errors import HarnessError
from harness.common.tasks import together
from harness.common.text import notice, one_line
from harness.policy.secret_values import find_secret, usable_value
from harness.policy.secrets import SecretConfig, origin_of
from harness.policy.settings import Settings
from pmcp_browser.policy.secrets import Destination, SecretRefusal, judge_destination

# A header's value is needed for every request, and a command may take a second to give it.
HEADER_SECONDS = 60


class Secrets:
    """`origins` are those of all secrets, and `closed` those on which the agent's own code may not run.

    `by_name` has the values that were read, and `by_site` those that each site may hold, a person's too.
    """

    def __init__(self, settings: Settings) -> None:
        self.listed = settings.config.secrets
        self.origins = _origins_of(self.listed.values())
        self.closed = _origins_of(each for each in self.listed.values() if not each.scripts)
        self.by_name: dict[str, Concealer] = defaultdict(Concealer)
        self.by_site: dict[str, Concealer] = defaultdict(Concealer)
        self._settings = settings
        self._tried: set[str] = set()
        self._headers: dict[str, tuple[float, str]] = {}
        self._reading: dict[str, anyio.Lock] = defaultdict(anyio.Lock)

    @property
    def in_use(self) -> bool:
        return bool(self.origins or self.by_site)

    def guards(self, site: str) -> bool:
        """Whether pages of this origin may hold a secret."""
        return site in self.origins or site in self.by_site

    def offers(self, sites: Iterable[str]) -> list[str]:
        """A snapshot's lines about the secrets that can be typed on these sites."""
        lines = []
        for site in dict.fromkeys(sites):
            usable = {name: each for name, each in self.listed.items() if site in each.origins}
            if names := [f"{name} ({each.kind})" for name, each in usable.items() if not each.header]:
                lines.append(notice(f"Secrets for {site}, to type with secret=NAME: {', '.join(names)}"))
        return lines

    async def value_for(self, name: str, destination: Destination, what: str) -> str:
        """The text to type. `what` names the destination in a refusal."""
        self.require_allowed(name, destination, what)
        return await self._read(name)

    def require_allowed(self, name: str, destination: Destination, what: str) -> None:
        secret = find_secret(self._settings, name)
        only = (
            f"the secret's origins are: {', '.join(secret.origins) or 'none'}. Only a person can add one, in "
            f"{self._settings.config_path}"
        )
        match judge_destination(secret, destination):
            case None:
                return
            case SecretRefusal.HEADER_ONLY:
                cause = "it is never typed, but sent to its origins as a header. Just load the page"
            case SecretRefusal.NOT_A_PASSWORD_FIELD:
                cause = (
                    "it is a password, and that is not a password field. "
                    "If the page is set to show the password, hide it first"
                )
            case SecretRefusal.ORIGIN:
                cause = f"that field belongs to {_named(destination.origin)}, and {only}"
            case SecretRefusal.POSTS_ELSEWHERE:
                cause = f"its form is sent to {_named(destination.action)}, and {only}"
        raise HarnessError(f"The secret {name} was not given to {what}: {cause}.")

    async def header_value(self, name: str) -> str:
        async with self._reading[name]:
            if name not in self._headers or time.monotonic() > self._headers[name][0]:
                value = await self._read(name)
                self._headers[name] = (time.monotonic() + HEADER_SECONDS, value)
            return self._headers[name][1]

    async def learn(self, site: str) -> None:
        """Before a site's first page is read, since it may show what an earlier server gave it."""
        await together(self._learn(name) for name, each in self.listed.items() if site in each.origins)

    async def _learn(self, name: str) -> None:
        async with self._reading[name]:
            if name not in self._tried and self.listed[name].kind != "totp":
                with suppress(HarnessError):  # it is told when the secret is used
                    await self._read(name)
                self._tried.add(name)

    async def _read(self, name: str) -> str:
        secret, value = self.listed[name], await usable_value(self._settings, name)
        # The token of "Bearer TOKEN" is a secret by itself.
        for each in {value, value.split()[-1]} if secret.header else {value}:
            self.by_name[name].add(each)
            self.keep(each, secret.origins)
        return value

    def keep(self, value: str, sites: Iterable[str]) -> None:
        KNOWN_SECRETS.add(value)
        for site in sites:
            self.by_site[site].add(value)


def _origins_of(secrets: Iterable[SecretConfig]) -> set[str]:
    return {origin for secret in secrets for origin in secret.origins}


def _named(url: str) -> str:
    return one_line(origin_of(url) or "no site")
