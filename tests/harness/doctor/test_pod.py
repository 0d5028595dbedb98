"""The fixes for a sandbox that cannot start in a Kubernetes pod."""

import json

import pytest

from harness.doctor import namespaces
from harness.paths import shipped
from tests.harness.doctor.hosts import Host, compile_seccomp


def test_a_pod_under_its_runtimes_default_profile(tmp_path):
    host = Host(tmp_path)
    host.env["KUBERNETES_SERVICE_HOST"] = "127.0.0.1"
    profile = json.loads(shipped("policies/seccomp.json").read_text())
    host.seccomp = compile_seccomp(profile, without=("mount", "unshare", "pivot_root"))
    rows = host.doctor("pmcp-browser")
    assert "seccompProfile: {type: Localhost" in rows["sandbox"]["fix"]
    assert not any("docker" in row["fix"].lower() for row in rows.values() if row["fix"])


@pytest.mark.parametrize(
    ("settings", "detail", "advice"),
    [
        ({}, "bwrap: Can't mount proc on /newroot/proc", "/proc are masked"),
        ({"user.max_user_namespaces": "0"}, "", "on each node"),
        ({"kernel.apparmor_restrict_unprivileged_userns": "1"}, "", "appArmorProfile"),
    ],
)
def test_each_trap_is_said_in_a_pods_terms(monkeypatch, settings, detail, advice):
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setattr(namespaces, "_sysctl", settings.get)
    fix = namespaces._fix_for(detail)
    assert advice in fix.advice and not fix.steps
