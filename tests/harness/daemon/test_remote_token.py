"""`control.token_file`."""

import os

import pytest

from harness.common.errors import BadFile, HarnessError
from harness.daemon.remote_token import remote_token
from harness.policy.config import RemoteConfig, load_config
from tests.harness.daemon.support import daemon_in


def token_in(folder, content, name="far.token", mode=0o600):
    (folder / "far.token").write_bytes(content)
    (folder / "far.token").chmod(mode)
    return remote_token(RemoteConfig(token_file=name), folder / "control.toml", in_url="older")


@pytest.mark.parametrize("content", [b"s3cret", b"s3cret\n", b"\xef\xbb\xbfs3cret\r\n", b" s3cret \n\n"])
def test_any_editor_can_write_it_and_it_goes_before_the_rest(tmp_path, monkeypatch, content):
    monkeypatch.setenv("PMCP_CONTROL_TOKEN", "other")
    token = token_in(tmp_path, content)
    assert (token.value, token.warning) == ("s3cret", "") and "s3cret" not in repr(token)


def test_the_path_may_start_at_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert token_in(tmp_path, b"s3cret", "~/far.token").value == "s3cret"


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (b"s3cret", "missing", "No such file"),
        (b"s3cret", "~nobody-here/far.token", "No such file"),
        (b"s3cret", ".", "not a regular file"),
        (b"s3cret", "pipe", "not a regular file"),
        (b"\r\n", "far.token", "is empty"),
        (b"s3cret\nmore", "far.token", "without spaces"),
        ("s3cret".encode("utf-16"), "far.token", "not UTF-8"),
    ],
)
def test_a_bad_file_is_named_with_its_cause_and_without_its_content(tmp_path, content, name, cause):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(HarnessError, match=f"control.token_file: .*{cause}.* call again") as refusal:
        token_in(tmp_path, content, name)
    assert str(tmp_path) in str(refusal.value) and "s3cret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [('token_file = "a"\ntoken_env = "B"', "not both"), ('token_file = ""', "path of a file")],
)
def test_control_toml_names_one_source(tmp_path, keys, cause):
    (tmp_path / "control.toml").write_text(f"[control]\n{keys}")
    with pytest.raises(BadFile, match=cause):
        load_config(tmp_path / "control.toml")


@pytest.mark.anyio
async def test_it_is_read_at_each_connection_and_a_loose_mode_is_told_once(daemon, tmp_path, capfd):
    with daemon_in(tmp_path / "far") as far:
        far.start("--token", "s3cret-one")
        daemon.configure(control={"url": far.announced["url"], "token_file": "far.token"})
        async with daemon.stdio() as agent:
            assert f"{daemon.home}/far.token cannot be read" in await agent.refused("browser_tabs")
            token_in(daemon.home, b"s3cret-wrong\n")
            said = await agent.refused("browser_tabs")
            assert "(401)" in said and "control.token_file" in said and "s3cret" not in said
            token_in(daemon.home, b"s3cret-one\n", mode=0o644)
            assert f"chmod 600 {daemon.home}/far.token" in await agent.do("browser_tabs")

            far.do("daemon", "restart", "--token", "s3cret-two", "--port", far.port)
            token_in(daemon.home, b"s3cret-two\n", mode=0o644)
            assert "chmod" not in await agent.do("browser_tabs")
        assert "s3cret" not in capfd.readouterr().err + (far.home / "daemon.log").read_text()
