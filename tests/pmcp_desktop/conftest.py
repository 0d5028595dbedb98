import pytest

from tests.pmcp_desktop.support import Project


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)
