"""Closed loop beside a shifted replay: new places, a hand in the way, many laps, other speeds."""

from collections.abc import Callable
from itertools import chain, product
from typing import Any

import numpy as np

from ff_experiments.reproductions.tani.charts import panels
from ff_experiments.study import Outcome, Request, run_trials
from ff_experiments.tasks import pushing, situations
from ff_experiments.tasks.offline_arm import OfflineArm
from ff_experiments.tasks.paper_task import RIVALS
from ff_experiments.tasks.situations import CONTROLLERS, Row
from ff_experiments.tasks.switching_task import teach
from ff_model.learning.training import train
from ff_sim.imperfections import NOISY

_PLACES, _LAPS = 40, 100
_PUSHES = {"new_place": False, "moved_in_mid_reach": True}


def run(request: Request) -> Outcome:
    """A push succeeds if it leaves the object within 20 mm of its goal."""
    seed, count = request.seed, request.trials or _PLACES
    arm = OfflineArm(NOISY, seed)
    take = arm.teach("push", next(pushing.lessons(arm.scene, np.random.default_rng(seed))))
    pusher = train([take], seed=seed)
    approach, curve = lessons = teach(RIVALS, seed)
    model = train(lessons, seed=seed)
    cases: list[tuple[Any, ...]] = []
    for who in CONTROLLERS:
        laps = min(_LAPS, 3 * count)
        cases += [("many_laps", who, situations.repeat, model, approach, who, laps, 1)]
        cases += [
            (name, who, situations.push, pusher, take, who, seed + trial, moved)
            for name, moved in _PUSHES.items()
            for trial in range(count)
        ]
        for name, shove in (("held", False), ("shoved", True)):
            cases += [
                (name, who, situations.disturb, model, curve, who, shove, s) for s in (10, 30, 55)
            ]
        cases += [
            (f"speed_{x}", who, situations.repeat, model, curve, who, 1, x) for x in (0.5, 1, 2)
        ]
        cases += [("hidden", who, situations.hide, model, approach, who)]
    rows = run_trials(_trial, cases, "Trials")

    summary: dict[str, dict[str, Any]] = {who: {} for who in CONTROLLERS}
    for row in rows:
        worst = summary[str(row["controller"])].setdefault(str(row["test"]), {})
        for measure, value in list(row.items())[2:]:
            if measure not in ("x", "y"):
                worst[measure] = max(value, worst.get(measure, value))
    figure, grid = panels(len(_PUSHES), len(CONTROLLERS), 4, 4)
    for (name, who), panel in zip(product(_PUSHES, CONTROLLERS), chain(*grid), strict=True):
        pushes = [row for row in rows if (row["test"], row["controller"]) == (name, who)]
        x, y, miss = (np.array([row[key] for row in pushes]) for key in ("x", "y", "miss_mm"))
        good = miss <= 1000 * pushing.GOOD_PUSH
        claimed = np.array([not row["stopped"] for row in pushes])
        summary[who][name] |= {"trials": count, "succeeded": int(good.sum())}
        summary[who][name] |= {"false_claims": int(np.sum(claimed & ~good))}
        panel.plot(*arm.scene.thing().start, "ks", label="taught")
        panel.plot(x[good], y[good], "o", color="#009E73", label="pushed to its goal")
        panel.plot(x[~good], y[~good], "x", color="#D55E00", label="missed")
        panel.set(
            title=f"{who}, {name.replace('_', ' ')}", xlabel="x (m)", ylabel="y (m)", aspect="equal"
        )
    figure.legend(*grid[0][0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return Outcome(summary, rows, {"situated": figure})


def _trial(test: str, controller: str, trial: Callable[..., Row], *arguments: Any) -> Row:
    return {"test": test, "controller": controller, **trial(*arguments)}
