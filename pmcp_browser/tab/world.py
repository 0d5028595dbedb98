"""Our own JavaScript world in one document, out of the page's reach."""

import asyncio
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import batched
from typing import Any, Self

from harness.common.errors import HarnessError
from harness.common.text import one_line
from pmcp_browser.chromium.cdp import CdpError, Json, Session
from pmcp_browser.tab.errors import Obstacle, Stale
from pmcp_browser.tab.injected.scripts import library

# Each costs a message of its own. A later reading takes in the rest.
MAX_NEW_LISTENERS = 20_000
# The functions by which our scripts reach the server. The page's own world does not have them.
MESSAGE_BINDING = "tellMessage"
PASSWORD_BINDING = "tellPassword"
PERSON_BINDING = "tellPerson"
EXPOSURE_BINDING = "tellExposure"
_HANDLES_A_CALL = 2000
_CLICK_EVENTS = {"click", "dblclick", "mousedown", "mouseup", "pointerdown", "pointerup", "contextmenu"}
_CLOSED_ROOT = '<template shadowrootmode="closed"'
_RUN = "function (...values) { return this.run(...values); }"
_HANDLE = "function (name, ...values) { return this[name](...values); }"
_HANDLES = "pmcp-handles"


class Handle(str):
    """The protocol's id of an object, as an argument."""


class World:
    def __init__(self, session: Session, frame_id: str, context: int, api: str, document: str) -> None:
        self.session = session
        self.frame_id = frame_id
        self.alive = True
        # Our ids of the frame elements in this document, and the protocol's, by the frame that each holds.
        self.owners: dict[str, tuple[int, int]] = {}
        # As the document itself has it. It is asked for only where there are secrets.
        self.origin = ""
        # The pattern of the secrets that it has been told to conceal.
        self.concealed: str | None = None
        self.is_uncovered = False
        self.context = context
        self._api = api
        self.document = document
        self._listened_to: set[int] = set()
        self._unfound_roots = 0

    @classmethod
    async def create(cls, session: Session, frame_id: str) -> Self:
        # Frames that share a name share their nodes' wrappers, and a parent's then fail `instanceof` here.
        name = f"pmcp-{frame_id}"
        for binding in (MESSAGE_BINDING, PASSWORD_BINDING, PERSON_BINDING, EXPOSURE_BINDING):
            session.send("Runtime.addBinding", name=binding, executionContextName=name)
        made = await session.send("Page.createIsolatedWorld", frameId=frame_id, worldName=name)
        context = made["executionContextId"]
        api = session.send("Runtime.evaluate", expression=library(), contextId=context, silent=True)
        document = session.send("Runtime.evaluate", expression="document", contextId=context)
        described = await session.send("DOM.describeNode", objectId=_result(await document)["objectId"])
        # As the page's own world has it: asking for the listeners of our world's crashes the renderer.
        resolved = await session.send("DOM.resolveNode", backendNodeId=described["node"]["backendNodeId"])
        return cls(session, frame_id, context, _result(await api)["objectId"], resolved["object"]["objectId"])

    def start(self, name: str, *values: object) -> asyncio.Future[Json]:
        """Send a call of `api[name]`. It runs before anything that is sent to this frame later."""
        return self._send(_RUN, name, values)

    async def finish(self, started: asyncio.Future[Json]) -> Any:
        try:
            outcome = json.loads(_result(await started)["value"])
        except CdpError as error:
            if "too large" in error.message:
                raise
            self.alive = False
            raise Stale("The page was replaced by another one. Look again with browser_snapshot.") from None
        if "obstacle" in outcome:
            raise Obstacle(outcome)
        return outcome.get("value")

    async def call(self, name: str, *values: object) -> Any:
        return await self.finish(self.start(name, *values))

    async def handle(self, element_id: int) -> str:
        """An element as the protocol knows it, until the next `discover`."""
        return str(_result(await self._send(_HANDLE, "element", [element_id]))["objectId"])

    async def adopt(self, backend_ids: Sequence[int]) -> list[Handle]:
        """Nodes that the protocol named, as objects of this world. Those that have gone are left out."""
        return list((await self._adopt(backend_ids)).values())

    async def _adopt(self, backend_ids: Iterable[int]) -> dict[int, Handle]:
        place = {"executionContextId": self.context, "objectGroup": _HANDLES}
        asked = {
            each: self.session.send("DOM.resolveNode", backendNodeId=each, **place) for each in backend_ids
        }
        handles = {}
        for backend_id, answer in asked.items():
            with suppress(CdpError, KeyError):
                handles[backend_id] = Handle((await answer)["object"]["objectId"])
        return handles

    async def discover(self, child_frames: Sequence[str]) -> None:
        """Tell our script what no script can find out: click listeners, closed shadow roots and frames."""
        send = self.session.send
        send("Runtime.releaseObjectGroup", objectGroup=_HANDLES)
        listeners = send("DOMDebugger.getEventListeners", objectId=self.document, depth=-1, pierce=True)
        # Far cheaper than the protocol's tree of nodes, which is fetched only if this shows a new root.
        markup = send("DOM.getOuterHTML", objectId=self.document, includeShadowDOM=True)
        known_roots = self.start("countClosedRoots")
        owners = {
            each: send("DOM.getFrameOwner", frameId=each) for each in child_frames if each not in self.owners
        }
        known = await self.finish(known_roots)
        with suppress(CdpError):
            await self._learn_listeners((await listeners)["listeners"])
        with suppress(CdpError):
            await self._learn_closed_roots((await markup)["outerHTML"].count(_CLOSED_ROOT), known)
        await self._learn_frames(owners)

    async def _learn_listeners(self, listeners: list[Json]) -> None:
        found = {each["backendNodeId"] for each in listeners if each["type"] in _CLICK_EVENTS}
        for name, changed in (
            ("addListenedTo", found - self._listened_to),
            ("dropListenedTo", self._listened_to - found),
        ):
            for batch in batched(sorted(changed)[:MAX_NEW_LISTENERS], _HANDLES_A_CALL):
                await self.call(name, *await self.adopt(batch))
                self._listened_to.symmetric_difference_update(batch)

    async def _learn_closed_roots(self, present: int, known: int) -> None:
        if present == known + self._unfound_roots:
            return
        tree = await self.session.send("DOM.describeNode", objectId=self.document, depth=-1, pierce=True)
        for batch in batched(_closed_roots(tree["node"]), _HANDLES_A_CALL):
            await self.call("addClosedRoots", *await self.adopt(batch))
        self._unfound_roots = present - await self.call("countClosedRoots")

    async def _learn_frames(self, asked: dict[str, asyncio.Future[Json]]) -> None:
        frames = {}
        for frame_id, answer in asked.items():
            with suppress(CdpError):
                frames[(await answer)["backendNodeId"]] = frame_id
        if owners := await self._adopt(frames):
            ids = await self.call("addFrames", [frames[each] for each in owners], *owners.values())
            for our_id, backend_id in zip(ids, owners, strict=True):
                self.owners[frames[backend_id]] = (our_id, backend_id)

    def _send(self, function: str, name: str, values: Sequence[object]) -> asyncio.Future[Json]:
        arguments = [{"objectId" if isinstance(each, Handle) else "value": each} for each in (name, *values)]
        return self.session.send(
            "Runtime.callFunctionOn",
            objectId=self._api,
            functionDeclaration=function,
            arguments=arguments,
            objectGroup=_HANDLES,
            silent=True,
        )


def _result(answer: Json) -> Json:
    if thrown := answer.get("exceptionDetails"):
        what = thrown.get("exception", {}).get("description", thrown["text"])
        raise HarnessError(f"The page could not be examined ({one_line(what, 300)}). Try browser_screenshot.")
    return dict(answer["result"])


def _closed_roots(tree: Json) -> Iterator[int]:
    nodes = [tree]
    while nodes:
        node = nodes.pop()
        if node.get("shadowRootType") == "closed":
            yield node["backendNodeId"]
        nodes += [*node.get("children", ()), *node.get("shadowRoots", ())]
