import pytest

from tests.harness.daemon.console.support import firefox_scene_in, scene_in

_FAILED_FILES = """performance.getEntriesByType("resource")
  .filter((each) => /[.](css|js)$/.test(each.name) && each.responseStatus !== 200)
  .map((each) => [each.name, each.responseStatus])"""
_SCENES = {"chromium": scene_in, "firefox": firefox_scene_in}


def pytest_generate_tests(metafunc):
    """A module's `BROWSERS` names those that its tests run in, if that is not Chromium alone."""
    if "_scene" in metafunc.fixturenames and hasattr(metafunc.module, "BROWSERS"):
        metafunc.parametrize("_scene", metafunc.module.BROWSERS, indirect=True, scope="module")


@pytest.fixture(scope="module")
async def _scene(tmp_path_factory, request):
    """One for each module. Its site serves the module's `PAGES`, and what a test adds to `site.pages`."""
    make, pages = _SCENES[getattr(request, "param", "chromium")], dict(getattr(request.module, "PAGES", {}))
    async with make(tmp_path_factory.mktemp("console"), pages) as made:
        yield made


@pytest.fixture
async def scene(_scene):
    _scene.daemon.configure()
    await _scene.opens(_scene.link)
    await _scene.reads("Connected")
    assert await _scene.value(_FAILED_FILES) == [], await _scene.traffic()
    yield _scene
    assert await _scene.script_errors() == []
