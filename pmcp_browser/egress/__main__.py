"""The guard's process: `python -m pmcp_browser.egress`."""

from harness.common.imports import lasting_imports, leaving_out, postpone_init

# Half of the start would go to mitmproxy's TLS, QUIC, HTTP and YAML. We use only its SOCKS and TCP layers.
_UNUSED = (
    *("mitmproxy.certs", "mitmproxy.tls", "OpenSSL"),
    *("mitmproxy.http", "mitmproxy.proxy.layers.http", "ruamel.yaml"),
)

with lasting_imports(), leaving_out(*_UNUSED):
    postpone_init("mitmproxy.proxy.layers")
    from pmcp_browser.egress.proxy import main

main()
