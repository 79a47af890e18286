"""How well a behaviour was learned, in plain words."""

import numpy as np

from ff_model.levels.demonstration import typical
from ff_model.model import Model

GOOD = 0.0005
PAPER_BOUND = 0.005

# A channel that holds this share of the error, and is one of several, is the cause.
_CULPRIT_SHARE = 0.5


def grade(error: float) -> str:
    """good, fair or poor; composed if there is no lesson to compare with."""
    if np.isnan(error):
        return "composed"
    return "good" if error <= GOOD else "fair" if error <= PAPER_BOUND else "poor"


def verdict(model: Model, name: str) -> str:
    """The grade, and for a poor behaviour where it fails and what to do."""
    error = model.behaviour(name).error
    if np.isnan(error):
        return "composed, so there is no lesson to compare it with"
    words = f"{grade(error)}, error {error:.5f}"
    return f"{words}. Do not perform it. {_advice(model, name)}" if error > PAPER_BOUND else words


def _advice(model: Model, name: str) -> str:
    lesson = typical(model.lessons)[name]
    if model.plan(name) != lesson.chunks:
        return "The higher level has not learned its order: raise higher_hidden with --config."
    generated = model.scaling.scale(model.generate(name).values)
    squares = np.nan_to_num(generated - lesson.values) ** 2
    shares = squares.sum(axis=0) / squares.sum()
    if len(shares) > 3 and shares.max() > _CULPRIT_SHARE:
        channel = model.channels[shares.argmax()]
        return f"Most of the error is in {channel}: if that is noisy, leave it out with --channels."
    worst = max(lesson.segments, key=lambda each: squares[each.start : each.end].sum())
    primitive = model.primitives.names[worst.primitive]
    return (
        f"It is worst in {primitive}, {worst.start / model.rate:.1f} s in. If that covers "
        "different motions, split it or ask for more --primitives; if it is quick, raise --rate."
    )
