"""A session's secrets."""

from harness.common.concealment import KNOWN_SECRETS
from harness.common.errors import HarnessError
from harness.common.text import one_line
from harness.policy.secret_values import find_secret, secret_value
from harness.policy.secrets import origin_of
from harness.policy.settings import Settings
from pmcp_browser.policy.secrets import Destination, SecretRefusal, judge_destination


class Secrets:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    async def value_for(self, name: str, destination: Destination, what: str) -> str:
        """The only way to a value. `what` names the destination in a refusal."""
        secret = find_secret(self._settings, name)
        listed = ", ".join(secret.origins) or "none"
        match judge_destination(secret, destination):
            case None:
                value = await secret_value(self._settings, name)
                KNOWN_SECRETS.add(value)
                return value
            case SecretRefusal.NOT_A_PASSWORD_FIELD:
                cause = "it is a password, and that is no password field. If the page shows it, hide it first"
            case SecretRefusal.ORIGIN:
                cause = f"that belongs to {_named(destination.origin)}, and {self._only(listed)}"
            case SecretRefusal.POSTS_ELSEWHERE:
                cause = f"its form is sent to {_named(destination.action)}, and {self._only(listed)}"
        raise HarnessError(f"The secret {name} was not given to {what}: {cause}.")

    def _only(self, listed: str) -> str:
        return (
            f"the secret's origins are: {listed}. Only a person can add one, in {self._settings.config_path}"
        )


def _named(url: str) -> str:
    return one_line(origin_of(url) or "no site")
