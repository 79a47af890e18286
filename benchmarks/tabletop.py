"""Task success from a sloppy teacher, among turned and idle things, beside a shifted replay."""

import time
from itertools import product
from typing import Any

import numpy as np
from numpy.linalg import norm

import ff_model
from ff_experiments.study import run_trials
from ff_experiments.tabletop.catalogue import TASKS
from ff_experiments.tabletop.trials import Setup, Trial, attempt, disturbance, new_world, teach
from ff_experiments.tabletop.world import target_of
from ff_model.data.channels import COMMAND
from ff_model.data.recording import Recording

# The takes, and what disturbs each trial.
_CONDITIONS = {
    "1 take": (1, ""),
    "5 takes": (5, ""),
    "moved": (1, "moved"),
    "dropped": (1, "dropped"),
}
# The method was developed on seeds below these.
_SEEDS, _PLACEMENTS = range(1000, 1005), 4


def run() -> dict[str, Any]:
    """A success is a task that was done, and that the policy said was done."""
    rows = []
    for name, (takes, kind) in _CONDITIONS.items():
        tasks = [task for task in TASKS if kind != "dropped" or task != "push"]
        runs = run_trials(_lesson, [(*case, takes, kind) for case in product(tasks, _SEEDS)], name)
        trials = [(each.done, each.status == "succeeded") for _, own, _ in runs for each in own]
        rows.append(
            {
                "condition": name,
                "trials": len(trials),
                "successes": trials.count((True, True)),
                "false_claims": trials.count((False, True)),
                "shifted_replay": sum(replayed for _, _, replayed in runs),
                "training_s": round(float(np.median([seconds for seconds, _, _ in runs])), 2),
            }
        )
    return {"rows": rows}


def _lesson(task: str, seed: int, count: int, kind: str) -> tuple[float, list[Trial], int]:
    rng = np.random.default_rng([seed, list(TASKS).index(task)])
    setup = Setup.drawn(rng)
    takes, began = teach(task, setup, count, rng), time.perf_counter()
    policy, seconds = ff_model.Policy(ff_model.train(takes)), time.perf_counter() - began
    worlds = [new_world(task, setup, rng) for _ in range(_PLACEMENTS)]
    ours = [attempt(policy, task, each, disturbance(kind, each, rng)) for each in worlds]
    return seconds, ours, sum(_replay(takes, task, setup, kind, rng) for _ in worlds)


def _replay(
    takes: list[Recording], task: str, setup: Setup, kind: str, rng: np.random.Generator
) -> bool:
    """Whether the nearest take does the task, if it is shifted with the thing nearest the hand."""
    world = new_world(task, setup, rng)
    disturb, names = disturbance(kind, world, rng), list(TASKS[task].things)
    columns = [f"{name}_{axis}" for name in names for axis in "xyz"]
    now = np.array([world.place(name) for name in names])
    take = min(takes, key=lambda each: norm(each.select(columns).values[0] - now.ravel()))
    taught = take.select(columns).values[0].reshape(-1, 3)
    for row in take.values.tolist():
        named = {n.removeprefix(COMMAND): v for n, v in zip(take.channels, row, strict=True)}
        target = target_of(named)
        weights = 1 / (norm((taught - target[:3])[:, :2], axis=1) ** 4 + 1e-12)
        target[:2] += np.average(now - taught, axis=0, weights=weights)[:2]
        world.step(disturb(target))
    return bool(TASKS[task].done(world))
