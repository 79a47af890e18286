"""Tani's Figure 7: new orders of known primitives, learned by the higher level alone."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from ff_experiments.reproductions.tani.charts import draw_channels, panels
from ff_experiments.study import Outcome, Request, run_trials
from ff_experiments.tasks.offline_arm import OfflineArm
from ff_experiments.tasks.paper_task import SEQUENCES
from ff_experiments.tasks.switching_task import teach
from ff_model.arrays import Floats
from ff_model.data.recording import Recording
from ff_model.errors import InputError
from ff_model.learning.continual import learn
from ff_model.learning.training import train
from ff_model.levels.demonstration import paper_error
from ff_model.model import Model
from ff_model.settings import RECIPES, Settings

NEW_ORDERS = {
    "new1": "AO HO AO PO IC TO HO",
    "new2": "AO PO HO CE C HO",
    "new3": "CE HO CE C CE HO",
}

_SEEDS = 3


class _Result(NamedTuple):
    row: dict[str, float | str]
    taught: Floats
    regenerated: Floats


def run(request: Request) -> Outcome:
    """Learn new orders with the lower level frozen, and perform them.

    With a user's recordings, the last names are the new orders, and no arm performs.
    """
    old, new = _divide(request)
    seeds = range(request.seed, request.seed + (request.trials or _SEEDS))
    cases = [(old, new, *case, not request.recordings) for case in product(RECIPES, seeds)]
    runs = run_trials(_recombine, cases, "Recombining")
    rows = [result.row for results in runs for result in results]
    summary = {
        recipe: {
            measure: float(np.median([float(r[measure]) for r in rows if r["recipe"] == recipe]))
            for measure in rows[0]
            if measure.endswith(("_error", "frozen"))
        }
        for recipe in RECIPES
    }
    figure, grid = panels(len(runs[0]), len(RECIPES), 5, 2)
    for column, recipe in enumerate(RECIPES):
        how = "generated" if request.recordings else "performed"
        grid[0][column].set_title(f"{recipe}: taught (dotted) and {how}")
        for row, result in zip(grid, runs[column * len(seeds)], strict=True):
            draw_channels(row[column], result.regenerated)
            draw_channels(row[column], result.taught, ":")
            row[0].set_ylabel(str(result.row["behaviour"]), parse_math=False)
        grid[-1][column].set_xlabel("step")
    return Outcome(summary, rows, {"tani-7": figure})


def _divide(request: Request) -> tuple[Sequence[Recording], Sequence[Recording]]:
    if not request.recordings:
        return teach(SEQUENCES, request.seed), teach(NEW_ORDERS, request.seed + 1)
    names = list(dict.fromkeys(each.name for each in request.recordings))
    if len(names) < 2:
        raise InputError("This needs recordings of at least two behaviours: known, and new.")
    new = names[-min(len(NEW_ORDERS), max(1, len(names) // 3)) :]
    old, later = ([r for r in request.recordings if (r.name in new) == want] for want in (0, 1))
    return old, later


def _recombine(
    old: Sequence[Recording], new: Sequence[Recording], recipe: str, seed: int, perform: bool
) -> list[_Result]:
    before, results = train(old, Settings(recipe=recipe), seed), []
    for name in dict.fromkeys(each.name for each in new):
        model = learn(before, [each for each in new if each.name == name], seed)
        taught, values = model.lessons[-1].values, model.scaling.scale(model.generate(name).values)
        row: dict[str, float | str] = {"recipe": recipe, "seed": seed, "behaviour": name}
        row |= {"lower_frozen": int(model.lower is before.lower)}
        row |= {"generated_error": model.behaviours[name].error}
        if perform:
            values, stopped = _perform(model, name)
            row |= {"performed_error": paper_error(values, taught), "stopped": stopped}
        results.append(_Result(row, taught, values))
    return results


def _perform(model: Model, name: str) -> tuple[Floats, str]:
    arm, sensed = OfflineArm(), []
    policy = arm.policy(model)
    policy.reset(name, force=True)
    arm.place_object(*model.scaling.unscale(model.behaviour(name).start)[-2:])
    try:
        for step in arm.perform(policy):
            sensed.append(model.scaling.scale(step.sensed))
    except InputError as error:
        return np.array(sensed), str(error)
    return np.array(sensed), ""
