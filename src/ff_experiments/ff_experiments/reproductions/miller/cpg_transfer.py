"""Miller's Figures 1 and 2: a random net against a controller with a transferred CPG."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from cpg_controller.paper.learners import RATE
from cpg_controller.paper.tasks import TASKS
from cpg_controller.paper.transfer import TARGET_MISS, Curves
from ff_experiments.reproductions.miller import comparison
from ff_experiments.reproductions.miller.comparison import RATES, SEEDS, TITLES, best_rate, median
from ff_experiments.study import Outcome, Request, run_trials

_TRIALS = 15_000
_ADAM_TRIALS = 3000
_STABLE_SHARE, _STABLE_MISS = 0.75, 2 * TARGET_MISS
_LEARNERS = {
    "random": ("random, 14 units", RATES),
    "transferred_cpg": ("transferred CPG", RATES),
    "untrained_cpg": ("untrained CPG", RATES),
    "blind": ("random, blind to its input", (RATE,)),
    "adam": ("random, Adam", (0.01, 0.02, 0.04, 0.08, 0.16)),
}

Sweeps = dict[str, dict[float, Curves]]


def run(request: Request, trials: int = _TRIALS) -> Outcome:
    """Every learner at every rate, on both tasks."""
    count = request.trials or SEEDS
    limits = dict.fromkeys(_LEARNERS, trials) | {"adam": min(trials, _ADAM_TRIALS)}
    cases = [
        (name, task, rate, request.seed, count, limits[name])
        for task in TASKS
        for name, (_, rates) in _LEARNERS.items()
        for rate in rates
    ]
    results: dict[str, Sweeps] = {task.name: {name: {} for name in _LEARNERS} for task in TASKS}
    rows = []
    for (name, task, rate, *_), curves in zip(
        cases, run_trials(comparison.learn, cases, "Learning"), strict=True
    ):
        results[task.name][name][rate] = curves
        rows += comparison.trial_rows(curves, task=task.name, learner=name, rate=rate)

    summary: dict[str, Any] = {"seeds": count, "trials": trials, "target_miss": TARGET_MISS}
    for task_name, sweeps in results.items():
        summary[task_name] = {name: _scores(by_rate) for name, by_rate in sweeps.items()}
    figures = {
        f"cpg-transfer-figure{number}": _figure(TITLES[name], sweeps)
        for number, (name, sweeps) in enumerate(results.items(), start=1)
    }
    return Outcome(summary, rows, figures)


def _stable_share(curves: Curves) -> float:
    return float((curves.misses[:, -1] <= _STABLE_MISS).mean())


def _scores(by_rate: dict[float, Curves]) -> dict[str, Any]:
    def at(rate: float) -> dict[str, float | None]:
        return {
            "rate": rate,
            "trials_to_target": median(by_rate[rate].trials_to()),
            "trials_to_twice_target": median(by_rate[rate].trials_to(2 * TARGET_MISS)),
            "last_miss": median(by_rate[rate].misses[:, -1]),
        }

    scores: dict[str, Any] = {"at_best_rate": at(best_rate(by_rate))}
    if RATE in by_rate:
        scores["at_paper_rate"] = at(RATE)
    if tuple(by_rate) == RATES:
        stable = [rate for rate in by_rate if _stable_share(by_rate[rate]) >= _STABLE_SHARE]
        scores["highest_stable_rate"] = max(stable, default=None)
    return scores


def _figure(title: str, sweeps: Sweeps) -> Figure:
    figure = Figure(figsize=(13, 4.2), layout="constrained")
    figure.suptitle(title)
    fixed, tuned, stability = figure.subplots(1, 3)
    labelled = {_LEARNERS[name][0]: by_rate for name, by_rate in sweeps.items()}
    at_paper_rate = {label: each[RATE] for label, each in labelled.items() if RATE in each}
    comparison.plot_curves(fixed, at_paper_rate, f"At the rate {RATE}")
    at_best = {
        f"{label} ({best_rate(each):g})": each[best_rate(each)] for label, each in labelled.items()
    }
    comparison.plot_curves(tuned, at_best, "Each at its best rate")
    for label, each in labelled.items():
        if tuple(each) == RATES:
            shares = 100 * np.array([_stable_share(curves) for curves in each.values()])
            stability.semilogx(RATES, shares, "o-", label=label)
    stability.axhline(100 * _STABLE_SHARE, color="grey", linestyle=":")
    stability.set(title="Stability", xlabel="learning rate")
    stability.set(ylabel=f"% of seeds that end within {_STABLE_MISS:g}")
    stability.legend(fontsize="small", loc="lower left")
    return figure
