import pytest
import tomlkit
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from harness.common.errors import BadFile
from harness.policy.project import HostPolicy, read_project

APP = '[[host.desktop.launch]]\nname = "editor"\nargv = ["mousepad"]\n'


def read(folder, toml):
    (folder / "pmcp.toml").write_text(toml)
    return read_project(folder)


def test_hosts_are_read_in_one_spelling(tmp_path):
    browser = read(
        tmp_path,
        """[host.browser]
        allow_private = [" LocalHost:5173 ", "Staging.Corp.:*", "[0:0::1]:08080", "bücher.corp:80"]
        allow_domains = ["*.Example.COM."]""",
    ).host.browser
    assert browser.allow_private == [
        "localhost:5173",
        "staging.corp:*",
        "[::1]:8080",
        "xn--bcher-kva.corp:80",
    ]
    assert browser.allow_domains == ["*.example.com"]


@pytest.mark.parametrize(
    "entry",
    [
        *("localhost", "http://localhost:5173", "localhost:5173/", "localhost:0", "localhost:65536", "*:*"),
        *("*corp:80", "::1:8080", "10.0.0.0/8", "010.0.0.1:80", "me@host:80", "[name]:80", ""),
    ],
)
def test_a_bad_endpoint_names_the_file_the_key_and_an_example(tmp_path, entry):
    with pytest.raises(BadFile, match=r'pmcp.toml: host.browser.allow_private\[1\]: .*"localhost:5173"'):
        read(tmp_path, f'host.browser.allow_private = ["ok:1", "{entry}"]')


@pytest.mark.parametrize(
    "host",
    ["169.254.169.254", "0xa9fea9fe", "[::ffff:a9fe:a9fe]", "[fd00:ec2::254]", "Metadata.Google.Internal"],
)
def test_metadata_cannot_be_approved(tmp_path, host):
    with pytest.raises(BadFile, match="can never be approved"):
        read(tmp_path, f'host.browser.allow_private = ["{host}:80"]')


@pytest.mark.parametrize(
    ("toml", "complaint"),
    [
        ('host.browser.allow_private = "localhost:80"', r"allow_private: must be a list.*For example"),
        ("host.browser.allow_privat = []", "Did you mean allow_private"),
        ('host.browser.deny_domains = ["https://ads.test/"]', r'deny_domains\[0\].*"example.com"'),
        ('host.browser.upload = [""]', r'upload\[0\].*"./fixtures"'),
        (APP.replace("[[", "[").replace("]]", "]"), r"launch: .*\[\[host.desktop.launch\]\]"),
        (APP.replace("editor", "My Editor"), r'launch\[0\].name: .*name = "editor"'),
        (APP.replace('["mousepad"]', '"mousepad -x"'), r'argv: .*\["mousepad"\]'),
        (APP.replace('argv = ["mousepad"]', ""), r'argv: .*\["mousepad"\]'),
        (APP + 'network = "no"', "network: .*network = false"),
        (APP + APP, 'two apps are named "editor"'),
        ("[hosts.browser]", "Did you mean host"),
    ],
)
def test_other_bad_entries(tmp_path, toml, complaint):
    with pytest.raises(BadFile, match=complaint):
        read(tmp_path, toml)


VALUES = st.recursive(
    st.booleans() | st.integers(-9, 9) | st.from_regex(r"[a-c0-9*.:\[\]/é ]{0,12}", fullmatch=True),
    lambda inner: st.lists(inner, max_size=3),
    max_leaves=4,
)


def tables(*keys):
    return st.dictionaries(st.sampled_from(keys), VALUES, max_size=2)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    tables("allow_private", "allow_domains", "deny_domains", "upload"),
    st.lists(tables("name", "argv", "network", "read", "write"), max_size=1),
)
def test_any_table_gives_a_stable_policy_or_a_clear_error(tmp_path, browser, launch):
    try:
        host = read(
            tmp_path, tomlkit.dumps({"host": {"browser": browser, "desktop": {"launch": launch}}})
        ).host
    except BadFile as error:
        assert "pmcp.toml: host." in str(error) and "For example" in str(error)
    else:
        assert HostPolicy.parse(host.model_dump()) == host
