"""`control.toml`: the user's own, trusted settings."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StrictBool, StrictInt, model_validator

from harness.common.errors import BadFile, HarnessError
from harness.common.models import Model
from harness.common.sizes import MIB, parse_size
from harness.common.tomlfile import read_model
from harness.paths import config_folder
from harness.policy.host_names import HostName
from harness.policy.kubernetes import KubernetesConfig
from harness.policy.permissions import Permissions
from harness.policy.proxy import BypassEntry, ProxyPassword, ProxyUrl, ProxyUser
from harness.policy.secrets import SecretConfig, SecretName
from harness.policy.teams import TeamConfig, TeamName


def _profile_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
        raise ValueError("a profile's name has 1 to 64 letters, digits, - and _: [browser.profiles.work]")
    return name


def _file_path(path: str) -> str:
    if not path.strip() or "\0" in path:
        raise ValueError('must be the path of a file. For example: "server.token"')
    return path


def _size(given: object) -> int:
    size = parse_size(given) if isinstance(given, str) else given
    if type(size) is not int or size < MIB:
        raise ValueError('must be a size of at least 1M, in quotes. For example: "512M" or "2G"')
    return size


Size = Annotated[int, BeforeValidator(_size)]


class ComputerConfig(Model):
    enabled: StrictBool = True
    max_screenshot_width: StrictInt = Field(default=1366, ge=320)
    max_running: StrictInt = Field(default=8, ge=1, le=1024)
    idle_minutes: float = Field(default=60, ge=0, strict=True)


class ProfileConfig(Model):
    clone_from: str | None = None
    cdp_url: str | None = None
    storage_state: Annotated[str, AfterValidator(_file_path)] | None = None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.clone_from and self.cdp_url:
            raise ValueError("give clone_from or cdp_url, not both")
        if self.storage_state and (self.clone_from or self.cdp_url):
            raise ValueError("give storage_state without clone_from or cdp_url")
        return self


class BrowserConfig(Model):
    enabled: StrictBool = True
    executable: str | None = None
    headless: StrictBool = True
    webgl: StrictBool = False
    proxy: ProxyUrl | None = None
    proxy_user: ProxyUser | None = None
    proxy_password: ProxyPassword | None = None
    proxy_bypass: list[BypassEntry] = Field(default_factory=list)
    proxy_resolves: StrictBool = False
    max_running: StrictInt = Field(default=2, ge=1, le=1024)
    max_downloads: StrictInt = Field(default=500, ge=0)
    max_downloads_size: Size = 512 * MIB
    max_profile_size: Size = 1024 * MIB
    ca_certificates: list[str] = Field(default_factory=list)
    profiles: dict[Annotated[str, AfterValidator(_profile_name)], ProfileConfig] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _whole_proxy(self) -> Self:
        if not self.proxy and (self.proxy_user or self.proxy_bypass or self.proxy_resolves):
            raise ValueError("proxy_user, proxy_bypass and proxy_resolves do nothing without proxy")
        if bool(self.proxy_user) != bool(self.proxy_password):
            raise ValueError("give both proxy_user and proxy_password, or neither")
        return self


class DaemonConfig(Model):
    backend: Literal["local", "kubernetes"] = "local"
    """Where workspaces run: on this host, or each in a pod. Read at the start."""
    port: StrictInt = Field(default=7878, ge=0, le=65535)
    idle_minutes: float = Field(default=120, ge=0, strict=True)
    host_names: list[HostName] = Field(default_factory=list)
    # Under the 60 s after which many clients give a call up.
    approval_seconds: float = Field(default=55, gt=0, le=3600, strict=True)
    reconnect_seconds: float = Field(default=30, ge=0, le=3600, strict=True)


class LogConfig(Model):
    keep_days: float = Field(default=30, gt=0, strict=True)
    max_size: Size = 1024 * MIB


class RemoteConfig(Model):
    url: str | None = None
    token_env: str | None = None
    token_file: Annotated[str, AfterValidator(_file_path)] | None = None
    ca_certificates: Annotated[
        list[str], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
    ] = Field(default_factory=list)

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.token_env and self.token_file:
            raise ValueError("give token_file or token_env, not both")
        return self


class Config(Model):
    computer: ComputerConfig = Field(default_factory=ComputerConfig)
    browser: BrowserConfig = Field(default_factory=BrowserConfig)
    permissions: Permissions = Field(default_factory=Permissions)
    daemon: DaemonConfig = Field(default_factory=DaemonConfig)
    kubernetes: KubernetesConfig = Field(default_factory=KubernetesConfig)
    log: LogConfig = Field(default_factory=LogConfig)
    control: RemoteConfig = Field(default_factory=RemoteConfig)
    secrets: dict[SecretName, SecretConfig] = Field(default_factory=dict)
    teams: dict[TeamName, TeamConfig] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _check_teams(self) -> Self:
        attached: dict[str, str] = {}
        for name, team in self.teams.items():
            team.require_known(name, self.secrets, self.browser.profiles)
            for profile, listed in self.browser.profiles.items():
                url = listed.cdp_url if profile in team.profiles else None
                if url and (other := attached.setdefault(url, name)) != name:
                    raise ValueError(
                        f"teams.{name}.profiles: {profile} attaches to a browser that the team {other} has "
                        "too, so each would see the other's tabs. Give it to one team"
                    )
        return self

    def for_team(self, name: str) -> Self:
        """These settings, with no more than that team is given, and with no word of another."""
        if name not in self.teams:
            raise BadFile(f"The team {name} is no longer in control.toml.")
        team = self.teams[name]
        profiles = {key: each for key, each in self.browser.profiles.items() if key in team.profiles}
        secrets = {key: each for key, each in self.secrets.items() if key in team.secrets}
        if (for_proxy := self.browser.proxy_password or "") in self.secrets:
            # The guard needs its value. With no origin and no header, an agent can send it nowhere.
            source = self.secrets[for_proxy].model_dump(include={"env", "file", "command"})
            secrets.setdefault(for_proxy, SecretConfig(**source))
        narrowed = {
            "permissions": team.permissions_under(self.permissions, name),
            "browser": self.browser.model_copy(update={"profiles": profiles}),
            "secrets": secrets,
            "teams": {name: team},
        }
        return self.model_copy(update=narrowed)

    def is_enabled(self, name: str) -> bool:
        """`name` is a tool set, `browser` or `computer`, or a tool. That of the daemon is in neither."""
        return {"browser": self.browser.enabled, "computer": self.computer.enabled}.get(_tool_set(name), True)

    def require_enabled(self, name: str) -> None:
        if not self.is_enabled(name):
            tool_set = _tool_set(name)
            raise HarnessError(
                f"The {tool_set} tools are turned off: {tool_set}.enabled is false in control.toml."
            )

    def offers(self, tool: str) -> bool:
        return self.is_enabled(tool) and not self.permissions.denies(tool)


def _tool_set(name: str) -> str:
    return name.partition("_")[0]


def config_path(given: Path | None = None) -> Path:
    return given.expanduser().absolute() if given else config_folder() / "control.toml"


def load_config(given: Path | None = None) -> Config:
    """The settings in the file given by `--config`, which must exist, or else in the usual one."""
    path = config_path(given)
    return read_model(path, Config) if given or path.exists(follow_symlinks=False) else Config()
