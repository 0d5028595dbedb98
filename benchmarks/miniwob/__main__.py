"""Play the MiniWoB++ tasks, each on several seeds, and count those that the page scores as won on all.

Run from the checkout: .venv/bin/python -m benchmarks.miniwob [--seeds 1 2 3] [--logs FOLDER] [TASK ...]
"""

import argparse
import tempfile
from pathlib import Path

import anyio

from benchmarks.miniwob.episode import SOLVERS, WINNING_REWARD, pages, play, tasks
from benchmarks.miniwob.unsolved import UNSOLVED
from tests.support.browsing import browsing
from tests.support.lab import sealed_lab


async def main(options, home):
    won, by_refs = [], []
    with sealed_lab() as lab:
        async with browsing(lab, home) as web:
            site = web.site(folder=pages())
            for task in options.tasks or tasks():
                if task not in SOLVERS:
                    print(f"{task:30} no script: {UNSOLVED[task]}", flush=True)
                    continue
                episodes = [await play(web, site, task, seed) for seed in options.seeds]
                means = sorted(set().union(*(each.means for each in episodes)))
                rewards = " ".join(f"{each.reward:5.2f}" for each in episodes)
                is_won = all(each.reward >= WINNING_REWARD for each in episodes)
                print(f"{task:30} {'won ' if is_won else 'LOST'} {rewards}  {', '.join(means)}", flush=True)
                won += [task] * is_won
                by_refs += [task] * (is_won and not means)
                for seed, episode in zip(options.seeds, episodes, strict=True):
                    if options.logs and episode.reward < WINNING_REWARD:
                        (options.logs / f"{task}-{seed}.txt").write_text("\n".join(episode.log))
    print(
        f"Won {len(won)} of {len(options.tasks or tasks())}, {len(by_refs)} through snapshots and refs alone."
    )


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("tasks", nargs="*", metavar="TASK")
parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
parser.add_argument("--logs", type=Path, help="a folder for the calls and replies of each lost episode")
arguments = parser.parse_args()
if unknown := set(arguments.tasks) - set(tasks()):
    parser.error(f"no such task: {', '.join(sorted(unknown))}")
with tempfile.TemporaryDirectory() as folder:
    anyio.run(main, arguments, Path(folder))
