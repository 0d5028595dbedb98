"""A flow that was recorded in Django's admin, judged by Django's own history."""

import os
from xml.etree import ElementTree

import pytest

from tests.support.approvals import approve
from tests.support.client import run, serve
from tests.support.django_flow import HISTORY, record_in_django
from tests.support.django_shop import PASSWORD, running_shop

pytestmark = pytest.mark.anyio


async def test_it_survives_a_new_design_and_fails_at_the_right_step(tmp_path, pmcp_home):
    (control := pmcp_home / "control.toml").write_text("browser.max_running = 1000\n")
    approved = approve(tmp_path / "project", '[host.browser]\nallow_private = ["localhost:*"]')
    flow = pmcp_home / "downloads/products.flow.toml"

    def replay(variant, *flags):
        shop.reset(variant)
        env = os.environ | {"SECRET_LOCALHOST_PASSWORD": PASSWORD}
        return run("harness", "replay", flow, "--approved", approved, *flags, env=env, cwd=tmp_path)

    def line_of(text):
        return flow.read_text().partition(text)[0].rpartition("[[step]]")[0].count("\n") + 1

    with running_shop(tmp_path) as shop:
        async with serve("pmcp-browser", "serve", "--approved", approved) as agent:
            reply = await record_in_django(agent, shop)
        assert shop.history() == HISTORY and "Recorded 19 step(s). 1 failed" in reply
        assert not any(word in flow.read_text() for word in ("ref =", "#id_", "snapshot", "screenshot"))
        control.write_text(control.read_text() + reply[reply.index("[secrets.") :])

        assert replay("restyled").returncode == 0 and shop.history() == HISTORY

        renamed = replay("renamed", "--junit=out/junit.xml", "--timeout=3")
        assert renamed.returncode == 1 and "Bolt" in shop.history()[1]
        assert f"{flow}:{line_of('m sure')}: step 18 of 19" in renamed.stdout
        assert 'Nearest controls: button "Yes, remove it"' in renamed.stdout
        assert "step 18 of 19" in ElementTree.parse(tmp_path / "out/junit.xml").find(".//failure").text

        broken = replay("broken", "--strict", "--report=out")
        assert broken.returncode == 1 and "step 14 of 19" in broken.stdout and "HTTP 500" in broken.stdout
    report = (tmp_path / "out/products.html").read_text()
    assert "Failed at step 14" in report and report.count('class="outline"') >= 12
    written = [*tmp_path.glob("out/*"), *pmcp_home.glob("downloads/*"), *pmcp_home.glob("log/*")]
    assert not any(PASSWORD.encode() in each.read_bytes() for each in written)
    assert not list(pmcp_home.glob("run/*")) and '"allowed"' in (pmcp_home / "audit.jsonl").read_text()
