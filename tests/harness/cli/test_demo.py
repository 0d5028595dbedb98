import os
from pathlib import Path

from PIL import Image

from tests.support.client import run


def test_the_demo_runs_under_a_coding_agent_and_leaves_the_users_state_alone(tmp_path, pmcp_home):
    (pmcp_home / "control.toml").write_text("browser.max_running = 64\npermissions.mode = 'read-only'")
    demo = run("harness", "demo", cwd=tmp_path, env={**os.environ, "CLAUDECODE": "1"})
    assert demo.returncode == 0, demo.stdout + demo.stderr
    assert demo.stdout.count("Checked:") == 4 and "(loopback)" in demo.stdout
    assert (
        "claude mcp add pmcp-browser -- /" in demo.stdout and "codex mcp add pmcp-desktop -- /" in demo.stdout
    )
    for name in ("browser.jpg", "desktop.jpg"):
        with Image.open(tmp_path / "pmcp-demo" / name) as picture:
            assert picture.format == "JPEG" and picture.entropy() > 1
    assert "Passed" in Path(demo.stdout.splitlines()[-1]).read_text()
    assert 'harness replay clicked button "Send"' in demo.stdout
    assert [each.name for each in pmcp_home.iterdir()] == ["control.toml"]
