import pytest

from tests.harness.daemon.console.support import scene_in


@pytest.fixture(scope="module")
async def _scene(tmp_path_factory, request):
    """One for each module. Its site serves the module's `PAGES`, and what a test adds to `site.pages`."""
    async with scene_in(
        tmp_path_factory.mktemp("console"), dict(getattr(request.module, "PAGES", {}))
    ) as made:
        yield made


@pytest.fixture
async def scene(_scene):
    _scene.daemon.configure()
    await _scene.person.do("browser_navigate", url=_scene.link)
    await _scene.reads("Connected")
    yield _scene
    complaints = await _scene.person.do("browser_console")
    assert "Uncaught" not in complaints and "Content Security Policy" not in complaints
