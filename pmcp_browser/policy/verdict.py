"""What the functions of this package answer with."""

from dataclasses import dataclass
from enum import StrEnum


class Reason(StrEnum):
    """Why something is refused. The values appear in replies and in the audit log, so they are public."""

    LOOPBACK = "loopback"
    PRIVATE = "private"
    LINK_LOCAL = "link-local"
    CGNAT = "cgnat"
    THIS_HOST = "this-host"
    RESERVED = "reserved"
    MULTICAST = "multicast"
    METADATA = "metadata"
    DAEMON = "daemon"
    PORT = "port"
    DOMAIN = "domain"
    DENIED_DOMAIN = "denied-domain"
    HOST_NAME = "host-name"
    UNRESOLVED = "unresolved"
    INTERNAL_NAME = "internal-name"
    ORIGIN = "origin"
    REBINDING = "rebinding"
    SCHEME = "scheme"
    FILE = "file"
    DAMAGED_APPROVAL = "damaged-approval"
    AUDIT_LOG = "audit-log"
    GUARD_ERROR = "guard-error"


@dataclass(frozen=True)
class Verdict:
    """`refusal` is None where allowed. `private`: allowed, though not at a public address.

    `in_range`: a name that is allowed only because its addresses lie in approved ranges.
    """

    refusal: Reason | None = None
    private: bool = False
    in_range: bool = False
