"""The learning curve of a model."""

import numpy as np
from matplotlib.figure import Figure

from ff_model.control.objection import PAPER_BOUND
from ff_model.learning.verdict import GOOD
from ff_model.model import Model
from ff_viz.colours import CHANNEL_COLOURS


def draw_curve(model: Model) -> Figure:
    """The lower level's error over its training, beside each behaviour's through both levels."""
    figure = Figure(figsize=(10, 2.8), layout="constrained")
    curve, final = figure.subplots(1, 2, sharey=True, width_ratios=[5, 1])
    curve.semilogy(np.linspace(0, 100, len(model.curve) + 1)[1:], model.curve, CHANNEL_COLOURS[0])
    curve.set(xlabel="% of the lower level's training", ylabel="mean squared error", xlim=(0, 100))
    errors = [behaviour.error for behaviour in model.behaviours.values()]
    final.plot(np.linspace(-1, 1, len(errors) + 2)[1:-1], errors, "o", color=CHANNEL_COLOURS[0])
    final.set(xticks=[], xlim=(-1, 1), xlabel="each behaviour,\nthrough both levels")
    for bound, words in ((GOOD, "good below this"), (PAPER_BOUND, "the paper's bound")):
        curve.annotate(words, (99, bound), ha="right", va="bottom", color="0.35")
        for panel in (curve, final):
            panel.axhline(bound, color="0.5", linestyle="dashed", linewidth=0.8)
            panel.spines[["top", "right"]].set_visible(False)
    return figure
