import pytest

from tests.harness.daemon.support import daemon_in
from tests.support.approvals import approve


@pytest.fixture
def daemon(pmcp_home):
    """Not yet started."""
    with daemon_in(pmcp_home) as made:
        yield made


@pytest.fixture(scope="module")
def _shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shared")
    with daemon_in(folder / "home") as made:
        approved = approve(folder / "project", '[host.browser]\nallow_private = ["localhost:*"]', made.home)
        yield made.start("--approved", approved)


@pytest.fixture
def shared(_shared):
    """A running daemon that serves the whole module. Its browsers may reach localhost."""
    _shared.configure()
    return _shared
