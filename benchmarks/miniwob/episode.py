"""One episode of a MiniWoB++ task, as an agent has it: our tools, and no script after the start."""

import re
import traceback
from dataclasses import dataclass
from importlib.metadata import distribution

import anyio

SOLVERS = {}
EPISODE_SECONDS = 60
# Most tasks score 1 or -1. Some score a point or a colour by how near it is.
WINNING_REWARD = 0.9
_MEANS = {"selector": "selectors", "x": "points"}
_QUOTED = r'"((?:[^"\\]|\\.)*)"'
_CONTROL = re.compile(rf"\[(\d+)\] (\w+) {_QUOTED}(?: = {_QUOTED})?((?:(?!\[\d+\] ).)*)")
# The score board is no part of a task.
_START = """Math.seedrandom({seed}); core.EPISODE_MAX_TIME = 120000;
core.startEpisodeReal(); core.clearTimer();
for (const id of ["reward-display", "click-canvas"]) document.getElementById(id).style.display = "none";
new Promise(function ready(go) {{ WOB_TASK_READY ? go() : setTimeout(ready, 20, go) }})"""


def pages():
    return distribution("miniwob").locate_file("miniwob/html")


def tasks():
    return sorted(page.stem for page in (pages() / "miniwob").glob("*.html"))


def solves(*names):
    def register(solver):
        SOLVERS.update(dict.fromkeys(names, solver))
        return solver

    return register


@dataclass
class Control:
    """`rest` is what follows it on its line: its states, or the sentence that it stands in."""

    ref: int
    role: str
    name: str
    value: str
    rest: str


def controls_in(text, role=None, name=None, rest=""):
    found = [
        Control(int(ref), kind, _unquoted(called), _unquoted(value), after)
        for ref, kind, called, value, after in _CONTROL.findall(text)
    ]
    return [
        each
        for each in found
        if role in (None, each.role) and name in (None, each.name) and rest in each.rest
    ]


def _unquoted(text):
    return re.sub(r"\\(.)", lambda escape: {"n": "\n", "t": "\t"}.get(escape[1], escape[1]), text)


class Episode:
    """`text` is the latest snapshot, taken anew after each action. `means` is what was used beside refs."""

    def __init__(self, agent):
        self.text = self.goal = ""
        self.means = set()
        self.log = []
        # The page's own score, from -1 to 1.
        self.reward = 0
        self._agent = agent

    async def call(self, tool, **arguments):
        places = [arguments, arguments.get("from", {}), arguments.get("to", {})]
        self.means |= {means for place in places for key, means in _MEANS.items() if key in place}
        answer = await self._agent.call(f"browser_{tool}", **arguments)
        self.log.append(f"> {tool} {arguments}\n{answer.text}")
        return answer

    async def look(self):
        self.text = (await self.call("snapshot")).text.partition("\n")[2]

    async def do(self, tool, **arguments):
        answer = await self.call(tool, **arguments)
        assert not answer.is_error, answer.text
        await self.look()

    async def picture(self, **arguments):
        self.means.add("screenshots")
        return (await self.call("screenshot", **arguments)).images[0].convert("RGB")

    def asked(self, pattern):
        """The groups of `pattern` in the instruction."""
        found = re.search(pattern, self.goal).groups()
        return found if len(found) > 1 else found[0]

    @property
    def quotes(self):
        return re.findall(r'"([^"]*)"', self.goal)

    @property
    def lines(self):
        """Of the snapshot, below the instruction."""
        return self.text.split("\n")[1:]

    @property
    def is_over(self):
        return bool(self.all("clickable", "START"))

    def all(self, role=None, name=None, rest=""):
        return controls_in(self.text, role, name, rest)

    def one(self, role=None, name=None, rest=""):
        return self.all(role, name, rest)[0]

    async def click(self, target, **more):
        await self.do("click", **self.place(target), **more)

    async def type(self, target, text, **more):
        await self.do("type", **self.place(target), text=str(text), clear=True, **more)

    async def drag(self, source, destination=None, **more):
        to = {"to": self.place(destination)} if destination else {}
        await self.do("drag", **{"from": self.place(source)}, **to, **more)

    async def submit(self):
        await self.click(self.all("button")[-1])

    def place(self, target):
        """A control, a control's name, a point, or the tools' own arguments."""
        if isinstance(target, tuple):
            return {"x": float(target[0]), "y": float(target[1])}
        target = self.one(name=target) if isinstance(target, str) else target
        return target if isinstance(target, dict) else {"ref": target.ref}


async def start(agent, site, task, seed):
    await agent.do("browser_navigate", url=site.url(f"/miniwob/{task}.html"))
    await agent.do("browser_wait", text="START")
    await agent.do("browser_eval", expression=_START.format(seed=seed))
    episode = Episode(agent)
    await episode.look()
    episode.goal = episode.text.partition("\n")[0]
    return episode


async def play(agent, site, task, seed):
    episode = await start(agent, site, task, seed)
    try:
        with anyio.fail_after(EPISODE_SECONDS):
            await SOLVERS[task](episode)
    except Exception:
        episode.log.append(traceback.format_exc(-2))
    episode.reward = await agent.value("WOB_RAW_REWARD_GLOBAL")
    return episode
