import pytest

from tests.harness.daemon.gateway_support import gateway_in


@pytest.fixture
def gateway(shared_cluster, pmcp_home):
    """Not yet started."""
    with gateway_in(shared_cluster, pmcp_home) as made:
        yield made
