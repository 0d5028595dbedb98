"""The desktop's tools, in the order in which they are listed."""

from harness.calls.tool import Tool
from pmcp_desktop.session import DesktopSession
from pmcp_desktop.tools import apps, keys, mouse, permissions, reading, seeing

TOOLS: list[Tool[DesktopSession]] = [
    seeing.computer_screenshot,
    mouse.computer_click,
    mouse.computer_move,
    mouse.computer_drag,
    mouse.computer_scroll,
    keys.computer_type,
    keys.computer_key,
    seeing.computer_cursor_position,
    seeing.computer_displays,
    apps.computer_open_app,
    seeing.computer_wait,
    permissions.computer_permissions,
    reading.computer_snapshot,
    seeing.computer_zoom,
    apps.computer_windows,
    apps.computer_window,
    reading.computer_clipboard,
    mouse.computer_mouse,
]
