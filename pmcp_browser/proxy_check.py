"""The `proxy` check of `pmcp-browser doctor`. It talks to the proxy, and asks it for no real site."""

import os

from harness.common.errors import HarnessError
from harness.doctor.exam import Exam
from harness.doctor.rows import Fix, Row
from pmcp_browser.chromium.authorities import authorities
from pmcp_browser.egress.dialler import Dialler
from pmcp_browser.egress.failure import PROXY_ADVICE, Fault, Stopped
from pmcp_browser.egress.upstream import PROXY_RESOLVES
from pmcp_browser.egress.upstream_settings import upstream_for

NO_SUCH_SITE = "pmcp-doctor.invalid"  # RFC 6761
_VARIABLES = ("https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY")


async def check_proxy(exam: Exam) -> None:
    config = exam.config.browser
    if config.proxy:
        await exam.attempt(["proxy"], lambda: _try_proxy(exam), after=["managed policy"])
    elif (name := next(filter(os.environ.get, _VARIABLES), None)) and not exam.failed("control.toml"):
        # Its value may hold a password.
        found = f"{name} is set, but the browser does not read it, and connects directly."
        fix = Fix(
            f"If sites can be reached only through that proxy, set browser.proxy in {exam.config_path}."
        )
        exam.add(Row("proxy", "warn", found, fix))
    if config.proxy_resolves:
        fix = Fix("Have the proxy refuse private addresses, or remove browser.proxy_resolves.")
        exam.add(Row("proxy_resolves", "warn", PROXY_RESOLVES, fix))


async def _try_proxy(exam: Exam) -> None:
    settings = exam.settings()
    try:
        upstream = await upstream_for(settings, authorities(settings))
    except HarnessError as error:
        fix = Fix(f"Correct browser.proxy_password, or its secret, in {exam.config_path}.")
        exam.add(Row("proxy", "fail", str(error), fix))
        return
    assert upstream
    works = f"{upstream.url} answers" + (", and did not refuse the sign-in." if upstream.user else ".")
    row = Row("proxy", "ok", works)
    try:
        tunnel, _ = await Dialler(upstream).tunnel([NO_SUCH_SITE], 443)
        tunnel.close()
    except Stopped as stopped:
        found = f"{upstream.url} {stopped.detail}."
        if stopped.reason is Fault.PROXY_REFUSED:
            found = f"{upstream.url} answers, but forbids a made-up name. It may allow only listed sites."
            fix = Fix(
                "Try one with `pmcp-browser read URL`. "
                "A proxy that allows by name needs browser.proxy_resolves."
            )
            row = Row("proxy", "warn", found, fix)
        elif stopped.reason not in (Fault.PROXY_FAILED, Fault.CONNECTION_REFUSED):
            row = Row("proxy", "fail", found, Fix(f"{PROXY_ADVICE[Fault(stopped.reason)]}."))
    exam.add(row)
