"""Where a secret may go."""

from dataclasses import dataclass
from enum import Enum, auto

from harness.policy.secrets import SecretConfig, origin_of


class SecretRefusal(Enum):
    ORIGIN = auto()
    NOT_A_PASSWORD_FIELD = auto()
    POSTS_ELSEWHERE = auto()


@dataclass(frozen=True)
class Destination:
    """`origin` is its document's real one. `action` is where its form is sent, if it has one."""

    origin: str
    is_password: bool
    action: str = ""


def judge_destination(secret: SecretConfig, destination: Destination) -> SecretRefusal | None:
    if not secret.allows(destination.origin):
        return SecretRefusal.ORIGIN
    if secret.kind == "password" and not destination.is_password:
        return SecretRefusal.NOT_A_PASSWORD_FIELD
    if origin_of(destination.action) and not secret.allows(destination.action):
        return SecretRefusal.POSTS_ELSEWHERE
    return None
