"""Learning operators and routines from the takes of a model that move several things."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ff_model.arrays import Floats
from ff_model.data import rotations
from ff_model.data.recording import Recording
from ff_model.model import Model
from ff_model.relations import routine_training
from ff_model.relations.induction import induce, twists_of
from ff_model.relations.repertoire import Manner, Operator
from ff_model.relations.settings import RELATIONS
from ff_model.relations.shown import ShownMove, shown_moves, with_fists
from ff_model.relations.variants import variants
from ff_model.skills.library import MoveLibrary
from ff_model.task.comparison import AnalysedTake
from ff_model.task.slots import quaternion_of

_SLOTS = [
    f"{slot}_{axis}"
    for slot in ("thing", "place")
    for axis in ("x", "y", "z", "qx", "qy", "qz", "qw")
]


def with_operators(
    model: Model,
    fit: Callable[[Sequence[Recording]], Model],
    rng: np.random.Generator,
    new: Sequence[str],
) -> Model:
    """A copy with what its takes show of moves. `fit` trains networks on takes.

    Where each behaviour makes one move at most, the behaviours themselves serve as operators.
    """
    body, names = model.body, [lesson.name for lesson in model.lessons if lesson.name]
    usable = (
        body.roles.things and body.has_hand and body.can_aim and model.settings.spec.follows_things
    )
    asked = new if new and not model.trained_moves else names
    if not (usable and any(_has_several_moves(model, name) for name in asked)):
        return replace(model, trained_moves=None) if model.trained_moves else model
    takes = {
        name: with_fists([_moves(model, values) for values in _takes(model, name)])
        for name in names
    }
    varied = {name: found for name, own in takes.items() if (found := variants(own))}
    for name, found in varied.items():
        takes[name] = [found.takes.get(i, own) for i, own in enumerate(takes[name])]
    moves = [move for own in takes.values() for take in own for move in take]
    # A thing that is carried at other times was shoved by accident, unless a routine has that step.
    carried = {move.thing for move in moves if move.manner == Manner.CARRY}
    meant = {id(m) for found in varied.values() for take in found.takes.values() for m in take}
    moves = [
        m for m in moves if m.manner == Manner.CARRY or m.thing not in carried or id(m) in meant
    ]
    repertoire, groups = induce(body, moves)
    operators = [
        _named(operator, own) for operator, own in zip(repertoire.operators, groups, strict=True)
    ]
    repertoire = replace(repertoire, operators=tuple(operators))
    clips = [clip for pair in zip(operators, groups, strict=True) for clip in _clips(model, *pair)]

    numbers = {id(move): number for number, own in enumerate(groups) for move in own}
    routines, kept = {}, list(model.takes)
    for name, found in varied.items():
        if fitted := routine_training.fit(found, repertoire, numbers, rng):
            routines[name], explained = fitted
            rows = [row for row, take in enumerate(kept) if take.name == name]
            for row in (rows[i] for i in explained):
                kept[row] = kept[row]._replace(variant=bool(kept[row].aside))
    return replace(
        model, takes=tuple(kept), trained_moves=MoveLibrary(repertoire, fit(clips), routines)
    )


def _takes(model: Model, name: str) -> list[Floats]:
    lesson = model.lesson_of(name)
    assert lesson is not None
    scaled = [take.values for take in model.takes if take.name == name] or [lesson.values]
    return [model.scaling.unscale(values) for values in scaled]


def _moves(model: Model, values: Floats) -> list[ShownMove]:
    return shown_moves(model.body, AnalysedTake.of(model.body, values, model.rate))


def _has_several_moves(model: Model, name: str) -> bool:
    """Takes that were merged go as their lesson does, so only those set aside are looked at too."""
    lesson = model.lesson_of(name)
    assert lesson is not None
    odd = [take.values for take in model.takes if take.name == name and take.aside]
    for values in [lesson.values, *odd[: RELATIONS.most_takes]]:
        moves = _moves(model, model.scaling.unscale(values))
        if (
            len({move.thing for move in moves}) > 1
            or sum(m.manner == Manner.CARRY for m in moves) > 1
        ):
            return True
    return False


def _named(operator: Operator, moves: Sequence[ShownMove]) -> Operator:
    """Its behaviour is named by the first thing and target that it was shown with."""
    first = moves[0]
    return replace(
        operator,
        behaviour=f"{operator.manner} {first.thing}{f' to {first.target}' * bool(first.target)}",
    )


def _clips(model: Model, operator: Operator, moves: Sequence[ShownMove]) -> list[Recording]:
    """A take of each move: the arm's channels, and the thing and its place in two slots."""
    roles = model.body.roles
    unused = {*roles.senses, *(column for thing in roles.things for column in thing.columns)}
    arm = [column for column in range(len(model.channels)) if column not in unused]
    channels = (*(model.channels[column] for column in arm), *_SLOTS)
    some, clips = moves[:: 1 + len(moves) // RELATIONS.most_takes], []
    for move in some:
        paths, own, steps = move.take.paths, move.handling, move.steps
        twists = np.subtract(twists_of(move), twists_of(some[0]))
        thing = _like_first(own.before.turn, twists[0], operator.sides[0])
        place = _like_first(
            move.before[move.target or move.thing].turn, twists[1], operator.sides[1]
        )
        places = np.where(
            paths.seen[own.thing, steps, None], paths.places[own.thing, steps], np.nan
        )
        # A thing that the hand hides must still be known at both ends.
        places[[0, -1]] = own.before.place, own.after.place
        fixed = np.tile([*thing, *own.after.place, *place], (len(places), 1))
        values = np.hstack([move.take.values[steps][:, arm], places, fixed])
        clips.append(
            Recording(
                operator.behaviour, model.rate, channels, values, model.joints, robot=model.robot
            )
        )
    return clips


def _like_first(turn: Floats, twist: float, sides: int) -> Floats:
    """A thing's quaternion, turned by like sides until the hand meets it as it first did."""
    if not sides:
        return quaternion_of(rotations.IDENTITY)
    whole = twist - math.remainder(twist, math.tau / sides)
    return quaternion_of(rotations.about_z(whole + rotations.yaw(turn)))
