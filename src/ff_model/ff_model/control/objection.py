"""Whether a behaviour was learned well enough to move an arm with."""

from collections.abc import Iterable

import numpy as np

from ff_model.errors import InputError
from ff_model.levels import lower
from ff_model.levels.demonstration import paper_error
from ff_model.skills.library import SkillLibrary

PAPER_BOUND = 0.005
"""The error below which Tani counts a sequence as learned."""

# Among more than three channels, one that holds this share of the error is its cause.
_CULPRIT_SHARE = 0.5


def objection(model: SkillLibrary, name: str) -> str:
    """What to do about a behaviour that should not be performed, or "" if it may be.

    A noisy sense raises the error too, but does not move the arm, so it is no objection.
    """
    error, lesson = model.behaviour(name).error, model.lesson_of(name)
    if lesson is None or not error > PAPER_BOUND:
        return ""
    if model.plan(name) == lesson.chunks:
        roles = model.body.roles
        own = [*roles.controlled.values(), *roles.commands.values()]
        made = model.expectations.rollout(name)
        arm = paper_error(made[:, own], lesson.values[:, own])
        if arm <= PAPER_BOUND < lower.error(model.lower, made, lesson.values):
            return ""
    return advice(model, name)


def require_fit(model: SkillLibrary, names: Iterable[str], remedy: str) -> None:
    """Raise InputError if a behaviour should not be performed. `remedy` says how to force it."""
    for name in names:
        if found := objection(model, name):
            raise InputError(
                f"The verdict on {name!r} is: Do not perform it. {found} "
                f"To perform it all the same, {remedy}."
            )


def advice(model: SkillLibrary, name: str) -> str:
    """The likely cause of a behaviour's error, and its remedy."""
    lesson = model.lesson_of(name)
    assert lesson is not None
    if model.plan(name) != lesson.chunks:
        return "The higher level has not learned its order: raise higher_hidden with --config."
    misses = (model.expectations.rollout(name) - lesson.values) * model.lower.generates
    squares = np.nan_to_num(misses) ** 2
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
