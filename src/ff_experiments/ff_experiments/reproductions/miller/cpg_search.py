"""Miller's Figure 3 and his comparison of rhythms, and his GA against the default search."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import mannwhitneyu

from cpg_controller.network import Network
from cpg_controller.paper import arm, cma, genetic
from cpg_controller.paper.learners import RATE
from cpg_controller.paper.tasks import BUTTONS, TASKS, MillerTask
from cpg_controller.paper.transfer import TARGET_MISS, Curves, try_cpgs
from cpg_controller.rhythm import Rhythm, classify, run_alone
from ff_experiments.reproductions.miller import comparison
from ff_experiments.reproductions.miller.comparison import (
    RATES,
    SEEDS,
    TITLES,
    best_rate,
    generator,
    median,
)
from ff_experiments.study import Outcome, Request, run_trials
from ff_model.arrays import Floats

_GA_RATES = tuple(rate for rate in RATES[::2] if RATE <= rate < 10)
_RANDOM_RATES = tuple(rate for rate in RATES if rate < 5)
_CONTROLLERS_TO_CHOOSE = 8
_DRAWN_STEPS = 400


@dataclass(frozen=True)
class Budget:
    """How much work the study does: runs per search and task, generations, and test trials."""

    runs: int = 5
    generations: float = 1.0
    trials: int = 10_000


@dataclass(frozen=True)
class _Found:
    """One run: its last generation, the chosen CPG first, and fresh controllers with that one."""

    cpgs: Network
    rhythms: list[Rhythm]
    misses: list[float]
    by_rate: dict[float, Curves]


def run(request: Request, budget: Budget = Budget()) -> Outcome:
    """Search, and then test what was found with controllers that the search never met."""
    count, seed = request.trials or SEEDS, request.seed
    methods = ("default", "ga", "ga_without_learning")
    cases = [(m, task, i) for m in methods for task in TASKS for i in range(budget.runs)]
    found = run_trials(_search, [(*case, seed, count, budget) for case in cases], "Searching")
    baselines = [
        ("random", task, rate, seed, count, budget.trials)
        for task in TASKS
        for rate in _RANDOM_RATES
    ]
    random = run_trials(comparison.learn, baselines, "Random nets")

    summary: dict[str, Any] = {"seeds": count, "runs": budget.runs, "target_miss": TARGET_MISS}
    rows, best_cpgs, curves = [], {}, {}
    for task in TASKS:
        runs = {
            m: [f for c, f in zip(cases, found, strict=True) if c[:2] == (m, task)] for m in methods
        }
        sweeps = {m: _pooled(runs[m]) for m in methods[:2]}
        sweeps["random"] = {c[2]: r for c, r in zip(baselines, random, strict=True) if c[1] == task}
        curves[task.name] = sweeps
        best_cpgs[task.name] = _best_of_each_rhythm(runs["ga"])
        tested = {
            rhythm: try_cpgs(cpg, task, generator(seed, task.name, rhythm), count, genetic.TRIALS)
            for rhythm, cpg in best_cpgs[task.name].items()
        }
        for key, value in (_search_scores(runs, sweeps) | _rhythm_scores(runs, tested)).items():
            summary.setdefault(key, {})[task.name] = value
        rows += _rows(task, runs, sweeps["random"], tested)
    figures = {"cpg-search-figure3": _paths(best_cpgs), "cpg-search-learning": _learning(curves)}
    return Outcome(summary, rows, figures)


def _search(
    method: str, task: MillerTask, index: int, seed: int, count: int, budget: Budget
) -> _Found:
    rng = generator(seed, method, task.name, index)
    module = cma if method == "default" else genetic
    trials = 0 if method == "ga_without_learning" else module.TRIALS
    cpgs = module.evolve(task, rng, round(budget.generations * module.GENERATIONS), trials).cpgs
    misses: Floats = np.zeros(0)
    if method == "default":
        cpgs = cpgs[:1]
    else:
        # One controller is a noisy judge, and the GA should not lose by a lucky winner.
        misses = genetic.evaluate(cpgs, task, rng, trials, _CONTROLLERS_TO_CHOOSE)
        cpgs, misses = cpgs[misses.argsort().tolist()], np.sort(misses)
    rates = {"default": (RATE,), "ga": _GA_RATES}.get(method, ())
    by_rate = {
        rate: try_cpgs(
            cpgs[0], task, generator(seed, "fresh", task.name, index), count, budget.trials, rate
        )
        for rate in rates
    }
    return _Found(cpgs, classify(cpgs), misses.tolist(), by_rate)


def _pooled(runs: list[_Found]) -> dict[float, Curves]:
    return {
        rate: Curves(first.trials, np.vstack([each.by_rate[rate].misses for each in runs]))
        for rate, first in runs[0].by_rate.items()
    }


def _best_of_each_rhythm(runs: list[_Found]) -> dict[Rhythm, Network]:
    ranked = sorted(
        (miss, i, j) for i, each in enumerate(runs) for j, miss in enumerate(each.misses)
    )
    best = {runs[i].rhythms[j]: runs[i].cpgs[j] for _, i, j in reversed(ranked)}
    return {rhythm: best[rhythm] for rhythm in Rhythm if rhythm in best}


def _search_scores(
    runs: dict[str, list[_Found]], sweeps: dict[str, dict[float, Curves]]
) -> dict[str, Any]:
    scores: dict[str, Any] = {
        "trials_to_target": median(sweeps["default"][RATE].trials_to()),
        "trials_to_target_by_run": [median(f.by_rate[RATE].trials_to()) for f in runs["default"]],
        "ga_trials_to_target": median(sweeps["ga"][RATE].trials_to()),
        "ga_trials_to_target_by_run": [median(f.by_rate[RATE].trials_to()) for f in runs["ga"]],
    }
    for name in ("ga", "random"):
        rate = best_rate(sweeps[name])
        trials = median(sweeps[name][rate].trials_to())
        scores[f"{name}_at_best_rate"] = {"rate": rate, "trials_to_target": trials}
    return scores


def _rhythm_scores(runs: dict[str, list[_Found]], tested: dict[Rhythm, Curves]) -> dict[str, Any]:
    last = {rhythm: curves.misses[:, -1] for rhythm, curves in tested.items()}
    chance = None
    if last.keys() >= {Rhythm.NEAR_OSCILLATOR, Rhythm.OSCILLATOR}:
        test = mannwhitneyu(last[Rhythm.NEAR_OSCILLATOR], last[Rhythm.OSCILLATOR])
        chance = float(f"{test.pvalue:.2g}")
    return {
        "winners": {m: Counter(f.rhythms[0] for f in each) for m, each in runs.items()},
        "oscillators_in_last_generation": {
            m: round(float(np.mean([np.equal(f.rhythms, Rhythm.OSCILLATOR) for f in runs[m]])), 3)
            for m in ("ga", "ga_without_learning")
        },
        "miss_with_best_of_each_rhythm": {r: median(misses) for r, misses in last.items()},
        "near_oscillator_against_oscillator_p": chance,
    }


def _rows(
    task: MillerTask,
    runs: dict[str, list[_Found]],
    random: dict[float, Curves],
    tested: dict[Rhythm, Curves],
) -> list[dict[str, float | str]]:
    cases: list[tuple[str, float | str, str, float, Curves]] = [
        (method, index, found.rhythms[0], rate, curves)
        for method, each in runs.items()
        for index, found in enumerate(each)
        for rate, curves in found.by_rate.items()
    ]
    cases += [("random", "", "", rate, curves) for rate, curves in random.items()]
    cases += [("ga_best_of_rhythm", "", rhythm, RATE, each) for rhythm, each in tested.items()]
    return [
        row
        for learner, index, rhythm, rate, curves in cases
        for row in comparison.trial_rows(
            curves, task=task.name, learner=learner, run=index, rhythm=rhythm, rate=rate
        )
    ]


def _paths(best: dict[str, dict[Rhythm, Network]]) -> Figure:
    figure = Figure(figsize=(11, 7.4), layout="constrained")
    figure.suptitle("The hand under the GA's best CPG of each rhythm, with no controller")
    figure.supxlabel("It starts at the dot. The squares are the buttons.", fontsize="medium")
    for row, (name, cpgs) in zip(figure.subplots(len(best), 3), best.items(), strict=True):
        for axes, rhythm in zip(row, Rhythm, strict=True):
            axes.set(title=f"{TITLES[name]}, {rhythm}", aspect="equal", adjustable="datalim")
            if rhythm not in cpgs:
                axes.text(0.5, 0.5, "none evolved", ha="center", transform=axes.transAxes)
                axes.set(xticks=[], yticks=[])
                continue
            path = arm.hand(run_alone(cpgs[rhythm], _DRAWN_STEPS)[:, : arm.COMMANDS])
            axes.plot(*path.T, linewidth=1, marker="o", markevery=[0])
            axes.plot(*BUTTONS.T, "s", color="grey")
    return figure


def _learning(curves: dict[str, dict[str, dict[float, Curves]]]) -> Figure:
    figure = Figure(figsize=(11, 4.2), layout="constrained")
    for axes, (name, sweeps) in zip(figure.subplots(1, len(curves)), curves.items(), strict=True):
        ga, random = best_rate(sweeps["ga"]), best_rate(sweeps["random"])
        named = {
            f"random, 14 units (best rate, {random:g})": sweeps["random"][random],
            f"CPGs of the paper's GA (best rate, {ga:g})": sweeps["ga"][ga],
            f"CPGs of CMA-ES ({RATE})": sweeps["default"][RATE],
        }
        comparison.plot_curves(axes, named, TITLES[name])
    return figure
