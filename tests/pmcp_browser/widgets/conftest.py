import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def bundles(tmp_path_factory):
    """Each file of pages/, bundled with its libraries."""
    folder = tmp_path_factory.mktemp("bundles")
    options = ["--bundle", "--jsx=automatic", "--loader:.ttf=dataurl", "--log-level=error"]
    pages = sorted((HERE / "pages").iterdir())
    subprocess.run([HERE / "node_modules/.bin/esbuild", *pages, *options, f"--outdir={folder}"], check=True)
    return folder


@pytest.fixture
def widget(web, bundles):
    """Loads a page of pages/. Its `held()` gives what the library itself holds."""

    async def load(name, query=""):
        html = f"<!doctype html><link rel=stylesheet href={name}.css><div id=root></div>"
        html += f"<script src={name}.js></script>"
        answer = await web.call(
            "browser_navigate", url=web.site({"/": html}, folder=bundles).url(f"/{query}")
        )
        # On a busy machine, a large bundle runs for long enough to count as a freeze.
        while answer.is_error and "frozen" in answer.text:
            answer = await web.call("browser_snapshot")
        assert not answer.is_error, answer.text

    return load
