"""What a console sends on `/api/live`."""

from typing import Literal

from pydantic import Field

from harness.common.models import Model
from harness.daemon.backends.interface import BROWSER, DESKTOP
from harness.daemon.workspaces.server import WorkspaceServer
from harness.daemon.workspaces.workspace import Workspace
from harness.protocol.messages import Gesture


class View(Model):
    """A tab, or without one the workspace's desktop."""

    workspace: str
    profile: str | None = None
    tab: str | None = None

    def server(self, workspace: Workspace) -> WorkspaceServer:
        return workspace.server(BROWSER if self.tab else DESKTOP)


class Order(Model):
    """`number` rises with each order of a console, so that one which is sent again is followed once."""

    type: Literal["watch", "shown", "beat", "take", "release", "wake", "input"]
    view: View | None = None
    gesture: Gesture | None = None
    number: int | None = Field(default=None, ge=1)
