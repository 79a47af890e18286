"""Runs every method under every condition, and prints the rows as JSON."""

import json
import multiprocessing
import time
from collections import Counter
from collections.abc import Generator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

import ff_model
from benchmarks.meta_world import world
from benchmarks.meta_world.peers import PEERS
from ff_model.arrays import Floats

# A tick counts as 0.1 s, so that a take lasts 3 to 10 s, as a person's would.
_RATE = 10
# A draw chooses the takes and the placements. Success varies more with the takes, so there are
# several draws. The method was developed on those below 30.
_DRAWS, _PLACEMENTS = range(30, 35), 2
_ARM = ["hand_x", "hand_y", "hand_z", "gripper"]
_SENSED = _ARM + [f"{thing}_{axis}" for thing in ("object", "goal") for axis in "xyz"]


class Condition(NamedTuple):
    """A `limp` arm's takes have no command for the hand, which every peer needs."""

    tasks: list[str]
    takes: int
    trial: str = "plain"
    limp: bool = False


_CONDITIONS = {
    "1 take": Condition(world.ALL, 1),
    "3 takes": Condition(world.ALL, 3),
    "1 limp take": Condition(world.ALL, 1, limp=True),
    "outside": Condition(world.ELEVEN, 3, "outside"),
    "shoved": Condition(world.ELEVEN, 3, "shove"),
    "dropped": Condition(world.GRASPS, 3, "drop"),
}


class Result(NamedTuple):
    ends: Counter[str]
    training_seconds: float
    step_seconds: list[float]


def _ours(takes: Sequence[world.Take], limp: bool, step_seconds: list[float]) -> world.Controller:
    sent = slice(3 * limp, 4)
    channels = _SENSED + [f"command_{name}" for name in _ARM[sent]]
    # A row holds a state, and the command that was sent on seeing it.
    rows = [
        np.hstack([states, np.vstack([told[1:], told[-1:]])[:, sent]]) for states, told in takes
    ]
    policy = ff_model.Policy(
        ff_model.train([ff_model.Recording.of("task", own, _RATE, channels) for own in rows])
    )

    def run(state: Floats) -> Generator[Floats, Floats, str]:
        policy.reset("task")
        while True:
            observation, began = (
                dict(zip(_SENSED, state.tolist(), strict=True)),
                time.perf_counter(),
            )
            command = policy.step(observation)
            step_seconds.append(time.perf_counter() - began)
            if policy.status != "running":
                return policy.status
            state = yield np.array([command[name] for name in _ARM])

    return run


def _methods_on(task: str, condition: Condition, draw: int) -> dict[str, Result]:
    takes, results = world.takes(task, draw, condition.takes), {}
    seeds = world.placements(task, draw, condition.trial, _PLACEMENTS)
    for method in ("ffmodel", *(() if condition.limp else PEERS)):
        steps, began = list[float](), time.perf_counter()
        controller = (
            PEERS[method](takes) if method in PEERS else _ours(takes, condition.limp, steps)
        )
        seconds = time.perf_counter() - began
        ends = Counter(
            world.world(task).attempt(controller, seed, condition.trial) for seed in seeds
        )
        results[method] = Result(ends, seconds, steps)
    return results


def main() -> None:
    rows = []
    with multiprocessing.Pool() as pool:
        for name, condition in _CONDITIONS.items():
            found = pool.starmap(_methods_on, product(condition.tasks, [condition], _DRAWS), 1)
            for method in found[0]:
                own = [each[method] for each in found]
                ends = sum((each.ends for each in own), Counter())
                steps = [seconds for each in own for seconds in each.step_seconds]
                rows.append(
                    {
                        "condition": name,
                        "method": method,
                        "success_percent": round(100 * ends["success"] / ends.total(), 1),
                        "false_claims_percent": round(100 * ends["false claim"] / ends.total(), 1),
                        "training_s": round(float(np.median([e.training_seconds for e in own])), 2),
                        "step_ms": round(1000 * float(np.median(steps)), 2) if steps else "",
                    }
                )
    print(json.dumps(rows))


if __name__ == "__main__":
    main()
