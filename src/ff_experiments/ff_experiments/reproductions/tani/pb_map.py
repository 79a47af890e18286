"""Tani's section 4: where the motions under graded biases blend, and where they bifurcate."""

import numpy as np

from ff_experiments.study import Outcome, Request
from ff_experiments.tasks.paper_task import SEQUENCES
from ff_experiments.tasks.switching_task import teach
from ff_model.io import model_file
from ff_model.learning.training import train
from ff_model.settings import RECIPES, Settings
from ff_viz.plots.pb_map import draw_pb_map, sweep

# The motion bifurcates where it changes this many times faster than is usual in the square.
_STEEP = 3.0


def run(request: Request) -> Outcome:
    """Map a given model, or one of each recipe."""
    if request.model:
        models = [model_file.load(request.model)]
    else:
        recordings = request.recordings or teach(SEQUENCES, request.seed)
        models = [train(recordings, Settings(recipe=each), request.seed) for each in RECIPES]
    summary, figures = {}, {}
    trials: list[dict[str, float | str]] = []
    for model in models:
        recipe, swept = model.settings.recipe, sweep(model)
        steepness = swept.steepness.ravel()
        usual = float(np.median(steepness)) + 1e-12
        summary[recipe] = {
            "primitives": [model.primitives.names[each] for each in swept.primitives],
            "steepest_over_median": float(steepness.max() / usual),
            "share_bifurcating": float(np.mean(steepness > _STEEP * usual)),
        }
        figures[f"pb-map-{recipe}"] = draw_pb_map(model, swept)
        for bias, value in zip(swept.biases.reshape(len(steepness), -1), steepness, strict=True):
            units = {f"pb{unit}": float(each) for unit, each in enumerate(bias, 1)}
            trials.append({"recipe": recipe, **units, "steepness": float(value)})
    return Outcome(summary, trials, figures)
