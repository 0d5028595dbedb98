from functools import partial

import pytest

from tests.harness.daemon.gateway_support import gateway_in
from tests.harness.daemon.support import daemon_in
from tests.support.approvals import approve
from tests.support.cluster import cluster


def pytest_generate_tests(metafunc):
    if "new_daemon" in metafunc.fixturenames:
        marker = metafunc.definition.get_closest_marker("backends")
        unmarked = ("local", "kubernetes") if metafunc.config.getoption("all_backends") else ("local",)
        backends = marker.args if marker else unmarked
        if metafunc.config.getoption("quick"):
            backends = ("local",)
        metafunc.parametrize("new_daemon", backends, indirect=True, scope="module")


@pytest.fixture(scope="session")
def shared_cluster(tmp_path_factory):
    with cluster(tmp_path_factory.mktemp("cluster")) as made:
        yield made


@pytest.fixture(scope="module")
def new_daemon(request):
    """`daemon_in`, for the backend of this test."""
    if request.param == "local":
        return daemon_in
    return partial(gateway_in, request.getfixturevalue("shared_cluster"))


@pytest.fixture
def daemon(new_daemon, pmcp_home):
    """Not yet started."""
    with new_daemon(pmcp_home) as made:
        yield made


@pytest.fixture(scope="module")
def _shared(new_daemon, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shared")
    with new_daemon(folder / "home") as made:
        approved = approve(folder / "project", '[host.browser]\nallow_private = ["localhost:*"]', made.home)
        yield made.start("--approved", approved)


@pytest.fixture
def shared(_shared):
    """A running daemon that serves the whole module. Its browsers may reach localhost."""
    _shared.configure()
    return _shared
