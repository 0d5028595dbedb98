"""Chromium's command line."""

WEBGL_IS_ON = (
    "WebGL is on (browser.webgl), which weakens security: Chromium's GPU process, which runs pages' "
    "shaders, has no seccomp filter of its own."
)
# Without SwiftShader's threads, the compositor's process is smaller and can enter its sandbox.
_NO_WEBGL = "--disable-software-rasterizer"
# Nothing listens on port 1, and Chromium will not even try it.
_NOWHERE = "http://127.0.0.1:1"
_FEATURES_OFF = (
    # A page that comes back from this cache would bring refs that were reported as stale.
    "BackForwardCache",
    # These make requests of their own.
    *("AutofillServerCommunication", "MediaRouter", "OptimizationHints", "Translate"),
    *("NetworkTimeServiceQuerying", "HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable"),
    # While the last page is still shown, input to the new one is dropped.
    "PaintHolding",
    # With a new frame host for each page, a dialog that opens as its page is left cannot be answered.
    "RenderDocument",
    # Its warning would take the input after a sign-in. Newer builds know only the policy and the preference.
    "PasswordLeakDetection",
    "SpareRendererForSitePerProcess",
)
_ALWAYS = (
    "--remote-debugging-pipe",
    "--no-first-run",
    "--no-default-browser-check",
    "--password-store=basic",
    # Some builds turn on the experiments of Chromium's own test runs, and then behave unlike a release.
    "--disable-field-trial-config",
    "--mute-audio",
    "--disable-gpu",
    "--disable-breakpad",
    "--disable-extensions",
    "--disable-component-extensions-with-background-pages",
    "--disable-default-apps",
    "--disable-auto-reload",
    "--disable-hang-monitor",
    "--disable-popup-blocking",
    "--disable-smooth-scrolling",
    "--disable-search-engine-choice-screen",
    "--hide-crash-restore-bubble",
    "--allow-pre-commit-input",
    "--site-per-process",
    "--disk-cache-size=67108864",
    "--enable-aggressive-domstorage-flushing",
    # Every tab is worked in as if it were in front.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    # Without the last three, some calls to Google remain.
    "--disable-background-networking",
    "--disable-sync",
    "--disable-domain-reliability",
    "--no-pings",
    f"--gaia-url={_NOWHERE}",
    f"--gcm-checkin-url={_NOWHERE}",
    f"--component-updater=url-source={_NOWHERE}",
    f"--disable-features={','.join(_FEATURES_OFF)}",
)
# In the sandbox the kernel enforces all this. With --unconfined, these flags are all there is.
_ONLY_THROUGH_THE_PROXY = (
    "--proxy-bypass-list=<-loopback>",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
)
# With no screen, Chromium would tell pages that there is no mouse, and they would show their touch layout.
_HEADLESS = (
    "--headless",
    "--hide-scrollbars",
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
)


def chromium_flags(
    *, profile: str, proxy_port: int, size: tuple[int, int], headed: bool, webgl: bool = False
) -> list[str]:
    return [
        *_ALWAYS,
        *(() if webgl else (_NO_WEBGL,)),
        *_ONLY_THROUGH_THE_PROXY,
        *(("--ozone-platform=x11", "--window-position=0,0") if headed else _HEADLESS),
        f"--proxy-server=socks5://127.0.0.1:{proxy_port}",
        f"--user-data-dir={profile}",
        f"--window-size={size[0]},{size[1]}",
    ]
