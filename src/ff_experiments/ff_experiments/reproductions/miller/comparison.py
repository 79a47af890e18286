"""What both reproductions of Miller's paper share: the learners to compare, and their scores."""

import math
import zlib
from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes

from cpg_controller.paper import transfer
from cpg_controller.paper.learners import AdamLearners, Learners, random_networks
from cpg_controller.paper.tasks import MillerTask
from cpg_controller.paper.transfer import TARGET_MISS, Curves, learning_curves, try_cpgs
from ff_model.arrays import Floats

SEEDS = 32
TITLES = {"task1": "Task 1: speed", "task2": "Task 2: position"}
RATES = tuple(float(f"{0.7 * 2 ** (k / 2):.2g}") for k in range(-2, 11))
"""The paper's 0.7 times powers of √2, from 0.35 to 22."""


def generator(seed: int, *purpose: object) -> np.random.Generator:
    """A random generator that is independent of those for other purposes."""
    return np.random.default_rng([seed, zlib.crc32(repr(purpose).encode())])


def learn(
    learner: str, task: MillerTask, rate: float, seed: int, count: int, trials: int
) -> Curves:
    """The curves of `random`, `blind`, `adam`, `untrained_cpg` or `transferred_cpg`.

    A learner has the same weights and conditions at every rate.
    """
    rng = generator(seed, learner, task.name)
    if learner == "transferred_cpg":
        return try_cpgs(transfer.transferred_cpgs(rng, count)[0], task, rng, count, trials, rate)
    if learner == "untrained_cpg":
        return try_cpgs(transfer.untrained_cpgs(rng, count), task, rng, count, trials, rate)
    networks = random_networks(task, rng, count)
    if learner == "adam":
        return learning_curves(AdamLearners(networks, task, rng, rate), trials)
    return learning_curves(Learners(networks, task, rng, rate, blind=learner == "blind"), trials)


def median(values: Floats) -> float | None:
    """A median for JSON, which is None where most never got there."""
    middle = float(np.median(values))
    return float(f"{middle:.4g}") if math.isfinite(middle) else None


def best_rate(by_rate: Mapping[float, Curves]) -> float:
    """The rate with the fewest trials to the target or, failing that, the least miss at the end."""
    return min(
        by_rate,
        key=lambda r: (np.median(by_rate[r].trials_to()), np.median(by_rate[r].misses[:, -1])),
    )


def trial_rows(curves: Curves, **labels: float | str) -> list[dict[str, float | str]]:
    """A row for each learner. A miss that it never reached leaves an empty cell."""
    columns = {
        "trials_to_target": curves.trials_to(),
        "trials_to_twice_target": curves.trials_to(2 * TARGET_MISS),
        "last_miss": curves.misses[:, -1].round(4),
    }
    table = np.nan_to_num(np.column_stack(list(columns.values())), posinf=math.nan)
    return [
        {**labels, "seed": seed, **dict(zip(columns, row, strict=True))}
        for seed, row in enumerate(table.tolist())
    ]


def plot_curves(axes: Axes, named: Mapping[str, Curves], title: str) -> None:
    """Medians, with a band over the middle half of the learners."""
    for label, curves in named.items():
        low, middle, high = np.percentile(curves.misses[:, 1:], [25, 50, 75], axis=0)
        (line,) = axes.loglog(curves.trials[1:], middle, label=label)
        axes.fill_between(curves.trials[1:], low, high, color=line.get_color(), alpha=0.15, lw=0)
    axes.axhline(TARGET_MISS, color="grey", linestyle=":")
    axes.set(title=title, xlabel="trials", ylabel="RMS miss", ylim=(0.005, 0.6))
    axes.legend(fontsize="small", loc="lower left")
