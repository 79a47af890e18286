"""Task success from a sloppy teacher, among turned and idle things."""

import time
from itertools import product
from typing import Any

import numpy as np

import ff_model
from ff_experiments.study import run_trials
from ff_experiments.tabletop.catalogue import TASKS
from ff_experiments.tabletop.trials import Setup, Trial, attempt, disturbance, new_world, teach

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
        trials = [(each.done, each.status == "succeeded") for _, own in runs for each in own]
        rows.append(
            {
                "condition": name,
                "trials": len(trials),
                "successes": trials.count((True, True)),
                "false_claims": trials.count((False, True)),
                "training_s": round(float(np.median([seconds for seconds, _ in runs])), 2),
            }
        )
    return {"rows": rows}


def _lesson(task: str, seed: int, count: int, kind: str) -> tuple[float, list[Trial]]:
    rng = np.random.default_rng([seed, list(TASKS).index(task)])
    setup = Setup.drawn(rng)
    takes, began = teach(task, setup, count, rng), time.perf_counter()
    policy, seconds = ff_model.Policy(ff_model.train(takes)), time.perf_counter() - began
    worlds = [new_world(task, setup, rng) for _ in range(_PLACEMENTS)]
    return seconds, [attempt(policy, task, each, disturbance(kind, each, rng)) for each in worlds]
