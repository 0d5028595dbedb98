"""A tab's frames, in whichever process each runs."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

import anyio

from harness.policy.secrets import origin_of
from pmcp_browser.chromium.cdp import CdpError, Json, Session
from pmcp_browser.tab.errors import Stale
from pmcp_browser.tab.world import World

FRAME_PATIENCE_SECONDS = 2.0

type Prepare = Callable[["Frame", World], Awaitable[None]]


@dataclass(eq=False)
class Frame:
    """`origin` and `context_id` are those of the JavaScript context in which its own scripts run.

    `shown_at` is when it got its document, and `earlier_origins` are those of the pages before.
    `arriving` has the loader ids of documents that were asked for, and have neither come nor been given up.
    `prepare` sees its world before each use. `had_password`: a person has typed one into this document.
    `left_by_person`: it has not been looked into since a take-over.
    """

    id: str
    parent: "Frame | None"
    session: Session
    prepare: Prepare
    url: str = ""
    origin: str = ""
    context_id: str = ""
    failed: bool = False
    created_at: float = field(default_factory=anyio.current_time)
    shown_at: float = 0
    earlier_origins: set[str] = field(default_factory=set)
    arriving: list[str] = field(default_factory=list)
    had_password: bool = False
    left_by_person: bool = False
    current_world: World | None = None
    _documents: int = 0
    _creating: anyio.Lock = field(default_factory=lambda: anyio.Lock(fast_acquire=True))

    @property
    def site(self) -> str:
        """The origin whose content it shows, also where it is sandboxed or has no address of its own.

        The protocol does not say whose origin about:blank has. That is known only after `world`.
        """
        real = self.current_world.origin if self.current_world else ""
        own = filter(None, map(origin_of, (real, self.origin, self.url.removeprefix("blob:"))))
        return next(own, "") or (self.parent.site if self.parent else "")

    async def world(self) -> World:
        world = await self._world()
        await self.prepare(self, world)
        return world

    async def _world(self) -> World:
        async with self._creating:
            for _ in range(3):
                if self.current_world and self.current_world.alive:
                    return self.current_world
                document = self._documents
                with suppress(CdpError):
                    world = await World.create(self.session, self.id)
                    if document == self._documents:
                        self.current_world = world
                        return world
        raise Stale("The page keeps being replaced by another one. Wait with browser_wait, then look again.")

    def end_document(self) -> None:
        self._documents += 1
        self.had_password = self.left_by_person = False
        if self.current_world:
            self.current_world.alive = False
        self.current_world = None

    def note_arrival(self, loader_id: str) -> None:
        """Those that were asked for before it can no longer come."""
        if loader_id in self.arriving:
            del self.arriving[: self.arriving.index(loader_id) + 1]

    def lineage(self) -> Iterator["Frame"]:
        """This frame, then its parent, and so on up."""
        frame: Frame | None = self
        while frame:
            yield frame
            frame = frame.parent


class Frames:
    def __init__(self, main_id: str, session: Session, url: str, prepare: Prepare) -> None:
        self.main = Frame(main_id, None, session, prepare, url)
        self.by_id = {main_id: self.main}
        self._pings: dict[Session, tuple[float, asyncio.Future[Json]]] = {}

    def children(self, parent: Frame) -> list[Frame]:
        return [frame for frame in self.by_id.values() if frame.parent is parent]

    def worlds(self) -> list[World]:
        """Of the frames that we have looked into, and that are not known to be stuck."""
        awake = [each for each in self.by_id.values() if not self._is_stuck(each.session)]
        return [each.current_world for each in awake if each.current_world and each.current_world.alive]

    async def answers(self, frame: Frame) -> bool:
        """A frame in another process can freeze by itself. It then costs one short wait, not every call."""
        if frame.session is self.main.session:
            return True
        if frame.session not in self._pings or self._pings[frame.session][1].done():
            self._pings[frame.session] = (anyio.current_time(), frame.session.send("Runtime.getIsolateId"))
        since, ping = self._pings[frame.session]
        await asyncio.wait([ping], timeout=max(0, since + FRAME_PATIENCE_SECONDS - anyio.current_time()))
        return ping.done() and not ping.exception()

    def _is_stuck(self, session: Session) -> bool:
        return session in self._pings and not self._pings[session][1].done()

    def follow(self, session: Session) -> None:
        session.on(
            "Page.frameAttached", lambda event: self.place(event["frameId"], event["parentFrameId"], session)
        )
        session.on("Network.requestWillBeSent", self._asked)
        session.on("Network.loadingFailed", self._load_failed)
        session.on("Page.frameNavigated", lambda event: self._navigated(event["frame"], session))
        session.on("Page.navigatedWithinDocument", self._moved)
        session.on("Page.frameDetached", self._detached)
        session.on("Runtime.executionContextCreated", lambda event: self._context_made(event["context"]))
        session.on("Target.detachedFromTarget", lambda event: self._left_process(event["sessionId"]))

    def learn(self, tree: Json, session: Session) -> None:
        """Take in the frames that were there before we came."""
        about = tree["frame"]
        frame = self.by_id.get(about["id"]) or self.place(about["id"], about.get("parentId"), session)
        if frame and not frame.url:
            frame.url = about["url"]
            frame.note_arrival(about["loaderId"])
        for child in tree.get("childFrames", ()):
            self.learn(child, session)

    def place(self, frame_id: str, parent_id: str | None, session: Session) -> Frame | None:
        if frame := self.by_id.get(frame_id):
            if frame.session is not session:
                frame.session = session
                frame.end_document()
        elif parent := self.by_id.get(parent_id or ""):
            frame = self.by_id[frame_id] = Frame(frame_id, parent, session, parent.prepare)
        return frame

    def _asked(self, event: Json) -> None:
        frame = self.by_id.get(event.get("frameId", ""))
        if frame and event.get("type") == "Document" and event["loaderId"] not in frame.arriving:
            frame.arriving.append(event["loaderId"])

    def _load_failed(self, event: Json) -> None:
        if event["type"] == "Document":
            for frame in self.by_id.values():
                frame.arriving = [each for each in frame.arriving if each != event["requestId"]]

    def _navigated(self, about: Json, session: Session) -> None:
        if frame := self.place(about["id"], about.get("parentId"), session):
            frame.note_arrival(about["loaderId"])
            if frame.url and not frame.url.startswith("about:"):
                frame.earlier_origins.add(frame.origin or "null")
            frame.shown_at = anyio.current_time()
            frame.url = about.get("unreachableUrl") or about["url"] + about.get("urlFragment", "")
            frame.failed = "unreachableUrl" in about
            frame.origin = ""
            frame.end_document()
            for child in self.children(frame):
                self._remove(child)

    def _context_made(self, context: Json) -> None:
        about = context.get("auxData", {})
        if about.get("isDefault") and (frame := self.by_id.get(about["frameId"])):
            frame.origin, frame.context_id = context["origin"], context["uniqueId"]

    def _moved(self, event: Json) -> None:
        if frame := self.by_id.get(event["frameId"]):
            frame.url = event["url"]

    def _detached(self, event: Json) -> None:
        if event["reason"] != "swap" and (frame := self.by_id.get(event["frameId"])) and frame.parent:
            self._remove(frame)

    def _left_process(self, session_id: str) -> None:
        self._pings = {session: ping for session, ping in self._pings.items() if session.id != session_id}
        for frame in self.by_id.values():
            if frame.session.id == session_id and frame.parent:
                frame.session = frame.parent.session
                frame.end_document()

    def _remove(self, frame: Frame) -> None:
        for child in self.children(frame):
            self._remove(child)
        frame.end_document()
        del self.by_id[frame.id]
