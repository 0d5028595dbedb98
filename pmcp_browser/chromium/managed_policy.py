"""Chromium's managed policy, mounted into the sandbox so that it needs no root step."""

import json
import ssl
from base64 import b64encode

from harness.paths import shipped
from harness.policy.settings import Settings
from pmcp_browser.chromium.authorities import authorities

POLICY_FOLDERS = ("/etc/chromium", "/etc/chromium-browser", "/etc/opt/chrome", "/etc/opt/chrome_for_testing")
POLICY_FOLDERS_OF_KIN = ("/etc/brave", "/etc/opt/edge")


def policy_files(settings: Settings) -> dict[str, bytes]:
    policy = json.loads(shipped("policies/chromium.json").read_bytes())
    if certificates := authorities(settings):
        policy["CACertificates"] = [
            b64encode(ssl.PEM_cert_to_DER_cert(each)).decode() for each in certificates
        ]
    content = json.dumps(policy).encode()
    return {
        f"{folder}/policies/managed/pmcp.json": content for folder in POLICY_FOLDERS + POLICY_FOLDERS_OF_KIN
    }
