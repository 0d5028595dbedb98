"""Telling each document which secrets to conceal, before anything reads it. `concealing.js` does that."""

from collections import defaultdict
from collections.abc import Iterable

from harness.common.concealment import UNMISTAKABLE_CHARS
from pmcp_browser.tab.frames import Frame
from pmcp_browser.tab.secrecy.secrets import Secrets
from pmcp_browser.tab.world import World
from pmcp_browser.traffic.masking import Passwords


async def conceal_in(secrets: Secrets, frame: Frame, world: World) -> None:
    """A document learns only the values that its own site may have."""
    if not (secrets.in_use or frame.left_by_person):
        return
    world.origin = world.origin or await world.call("origin")
    site = frame.site
    if frame.left_by_person:
        values = await world.call("sealPasswords")
        keep_passwords(secrets, values, site)
        frame.had_password |= bool(values)
        frame.left_by_person = False
    await secrets.learn(site)
    pattern = secrets.by_site[site].pattern if site in secrets.by_site else ""
    if world.alive and secrets.guards(site) and pattern != world.concealed:
        await world.call("conceal", pattern, site in secrets.origins)
        world.concealed = pattern
    if world.alive and not world.is_uncovered:
        await world.call("liftCurtain")
        world.is_uncovered = True


def keep_passwords(secrets: Secrets, values: Iterable[str], site: str) -> None:
    """A person's. A short one is sealed in its field alone, or common words would be masked everywhere."""
    for value in values:
        if len(value) >= UNMISTAKABLE_CHARS:
            secrets.keep(value, [site])


class TakeOver:
    """What a person types into password fields. It is whole, and a secret, when the agent comes back."""

    def __init__(self, secrets: Secrets) -> None:
        self.is_on = False
        # Only until the hand-back.
        self.has_person = False
        self._secrets = secrets
        self._typed: dict[str, Passwords] = defaultdict(Passwords)

    def note(self, frame: Frame, field: str, value: str) -> None:
        frame.had_password = True
        self._typed[frame.site].note(field, value)

    def end(self, frames: Iterable[Frame]) -> None:
        if self.is_on:
            self.is_on = False
            for site, values in self._typed.items():
                keep_passwords(self._secrets, values, site)
            self._typed.clear()
            for frame in frames:  # keys from a desktop may have passed our script by
                frame.left_by_person = True
