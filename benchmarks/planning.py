"""The time to plan for a goal, beside a breadth-first search of the same moves."""

import time
from collections import deque
from itertools import pairwise
from typing import Any

import numpy as np

from ff_experiments.tabletop.chores import CHORES
from ff_experiments.tabletop.trials import Setup
from ff_experiments.tabletop.world import CUBE
from ff_model.data.rotations import IDENTITY
from ff_model.learning.training import train
from ff_model.relations.repertoire import Repertoire
from ff_model.relations.search import Goal
from ff_model.relations.situation import Situation
from ff_model.task.paths import Pose

_PROBLEMS = 20
Stacks = list[list[str]]


def run() -> dict[str, Any]:
    """Each problem has random stacks of cubes, and asks for one tower of them all."""
    rng = np.random.default_rng(0)
    repertoire = train(CHORES["tower"].teach(Setup(), rng)).moves.repertoire
    rows: list[dict[str, Any]] = []
    for count in (3, 7, 12):
        names = [f"cube{number}" for number in range(count)]
        problems = [
            (_stacks(names, rng), rng.permutation(names).tolist()) for _ in range(_PROBLEMS)
        ]
        lengths, seconds = np.transpose([_ours(repertoire, *each) for each in problems])
        row = {"cubes": count, "mean_moves": lengths.mean(), "most_moves": int(lengths.max())}
        row |= {
            "median_ms": round(1000 * np.median(seconds), 1),
            "most_ms": round(1000 * seconds.max(), 1),
        }
        if count <= 7:
            least, theirs = np.transpose([_breadth_first(*each) for each in problems])
            row |= {
                "least_mean_moves": least.mean(),
                "ratio": round(theirs.sum() / seconds.sum(), 2),
            }
        rows.append(row | {key: row.get(key, "") for key in ("least_mean_moves", "ratio")})
    return {"ratio": rows[1]["ratio"], "rows": rows}


def _stacks(names: list[str], rng: np.random.Generator) -> Stacks:
    cuts = np.sort(rng.choice(np.arange(1, len(names)), rng.integers(3), replace=False))
    return [each.tolist() for each in np.split(rng.permutation(names), cuts)]


def _ours(repertoire: Repertoire, stacks: Stacks, tower: list[str]) -> tuple[int, float]:
    """The number of moves and the seconds, from the bare poses on."""
    poses = {
        name: Pose(np.array([0.4, 0.2 * (column - 1), (level + 0.5) * CUBE]), IDENTITY)
        for column, stack in enumerate(stacks)
        for level, name in enumerate(stack)
    }
    goal, began = Goal({upper: lower for lower, upper in pairwise(tower)}), time.perf_counter()
    moves = goal.plan(Situation.of(repertoire, poses, dict.fromkeys(poses, 0)), [], "", [])
    return len(moves), time.perf_counter() - began


def _breadth_first(stacks: Stacks, tower: list[str]) -> tuple[int, float]:
    """The same for the shortest plan, found with symbols alone and on an endless table."""
    began, start = time.perf_counter(), frozenset(map(tuple, stacks))
    queue, seen = deque([(start, 0)]), {start}
    while (state := queue[0][0]) != {tuple(tower)}:
        moves = queue.popleft()[1]
        for source in state:
            for target in [(), *(state - {source})]:
                following = (state - {source, target} | {source[:-1], (*target, source[-1])}) - {()}
                if following not in seen:
                    seen.add(following)
                    queue.append((following, moves + 1))
    return queue[0][1], time.perf_counter() - began
