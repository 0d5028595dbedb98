"""`daemon.host_names`: further names by which clients reach the daemon."""

from typing import Annotated

from pydantic import AfterValidator

from harness.policy.hosts import canonical_host


def _host_name(given: str) -> str:
    try:
        return canonical_host(given)
    except ValueError:
        raise ValueError(
            'must be a host name alone, with no scheme, port or *: "agents.example.com"'
        ) from None


HostName = Annotated[str, AfterValidator(_host_name)]
