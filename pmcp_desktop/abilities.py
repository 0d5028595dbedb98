"""What works on a desktop, found by trying."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from harness.calls.supervisor import Supervisor
from harness.common.errors import HarnessError
from harness.policy.settings import Settings
from harness.process.display import XDisplay
from harness.process.sandbox import Sandbox, confine, setup_failure
from pmcp_desktop.apps.running import approved_names, how_to_approve
from pmcp_desktop.desktop import Desktop
from pmcp_desktop.session import DesktopSession, open_session
from pmcp_desktop.x11.geometry import Geometry, Point


@dataclass(frozen=True)
class Ability:
    """`found` is what was seen; where it does not work, that is the cause and the fix."""

    name: str
    works: bool
    found: str

    def __str__(self) -> str:
        return f"{self.name}: {'works' if self.works else 'does not work'}. {self.found}"


async def try_abilities(session: DesktopSession) -> list[Ability]:
    """Capture, input, accessibility and launching. The desktop is started if it does not run."""
    abilities = []
    try:
        async with session.input_turn, session.looking() as desktop:
            for name, attempt in _ATTEMPTS.items():
                try:
                    abilities.append(Ability(name, True, await attempt(session, desktop)))
                except HarnessError as error:
                    abilities.append(Ability(name, False, str(error)))
    except HarnessError as error:
        return [Ability(name, False, str(error)) for name in _ATTEMPTS]
    return abilities


async def try_new_desktop(settings: Settings, source: Geometry | XDisplay) -> list[Ability]:
    """The same, on a desktop that lasts only for the trial."""
    async with open_session(settings, source, Supervisor()) as session:
        return await try_abilities(session)


async def _capture(session: DesktopSession, desktop: Desktop) -> str:
    view = await session.view(desktop, None)
    picture = await desktop.screen.capture(view.screen, view.bounds)
    return f"Captured {picture.width}x{picture.height} pixels of {desktop.display.name}."


async def _input(session: DesktopSession, desktop: Desktop) -> str:
    screen, point = await desktop.pointer.position()
    aside = Point(abs(point.x - 1), point.y)
    try:
        if await desktop.pointer.jump(screen, aside) != (screen, aside):
            raise HarnessError(
                "The X server ignores XTEST. Under Wayland, leave out --display to get an Xvfb."
            )
    finally:
        await desktop.pointer.jump(screen, point)
    return "Moved the pointer by a pixel, and back."


async def _accessibility(session: DesktopSession, desktop: Desktop) -> str:
    windows = await desktop.accessibility.read("windows")
    return f"Read the desktop's private bus. Windows with an accessibility tree: {len(windows.nodes)}."


async def _launching(session: DesktopSession, desktop: Desktop) -> str:
    async with confine("The trial app", ["true"], desktop.display.grant(Sandbox())) as confined:
        await confined.child.wait()
        if confined.child.status:
            raise setup_failure(confined.child)
    approval = session.approval
    advice = "" if approval.host.desktop.launch else f" {approval.problem or how_to_approve(approval)}"
    return f"Started a sandbox. {approved_names(approval)}{advice}"


_ATTEMPTS: dict[str, Callable[[DesktopSession, Desktop], Awaitable[str]]] = {
    "capture": _capture,
    "input": _input,
    "accessibility": _accessibility,
    "launching": _launching,
}
