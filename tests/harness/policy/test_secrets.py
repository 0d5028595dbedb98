import pytest
import tomlkit

from harness.common.errors import BadFile, HarnessError
from harness.policy.config import config_path, load_config
from harness.policy.secret_values import secret_value
from harness.policy.settings import Settings

pytestmark = pytest.mark.anyio


def settings_with(**secret):
    config_path().write_text(tomlkit.dumps({"secrets": {"shop": secret}}))
    return Settings(load_config(), config_path(), None, config_path().parent)


async def test_a_value_comes_from_a_variable_a_file_or_a_command(monkeypatch, pmcp_home):
    monkeypatch.setenv("SHOP", " pä ss ")
    (pmcp_home / "shop.txt").write_bytes("\ufeff pä ss \r\nuser: ada\r\n".encode())
    for source in (
        {"env": "SHOP"},
        {"file": "shop.txt"},
        {"command": ["sh", "-c", 'echo "$SHOP"; echo x >&2']},
    ):
        assert await secret_value(settings_with(**source), "shop") == " pä ss "


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ({"env": "NOT_SET"}, "NOT_SET of this server is empty"),
        ({"file": "gone"}, "gone cannot be read"),
        ({"command": ["sh", "-c", "echo hunter2; echo hunter2 >&2; exit 3"]}, "exited with status 3"),
        ({"command": ["no-such-program"]}, "exited with status"),
        ({"command": ["head", "-c", "9000", "/dev/zero"]}, "passes the limit"),
    ],
)
async def test_a_source_that_fails_is_named_and_not_quoted(source, cause):
    with pytest.raises(HarnessError, match=cause) as failure:
        await secret_value(settings_with(**source), "shop")
    assert "hunter2" not in str(failure.value)


def test_an_origin_is_matched_whole_in_any_spelling():
    secret = settings_with(env="A", origins=["HTTPS://Shop.Example:443/", "http://[::1]:81"]).config.secrets[
        "shop"
    ]
    assert secret.allows("https://shop.example") and secret.allows("http://[0::1]:81")
    others = ("http://shop.example", "https://shop.example:8443", "https://a.shop.example", "null", "://", "")
    assert not any(map(secret.allows, others))


@pytest.mark.parametrize(
    "origin", ["shop.example", "https://shop.example/login", "https://*.example", "ftp://a"]
)
def test_what_is_no_origin_is_refused(origin):
    with pytest.raises(BadFile, match="must be an origin"):
        settings_with(env="A", origins=[origin])
