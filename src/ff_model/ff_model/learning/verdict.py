"""What a behaviour has understood of its task, how well, and what to show it next."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

import numpy as np
from numpy.linalg import norm

from ff_model.arrays import Floats
from ff_model.control.objection import PAPER_BOUND, advice, objection
from ff_model.data.recording import bridge_gaps, rows_at
from ff_model.errors import InputError, listing
from ff_model.model import Model
from ff_model.policy import imagine
from ff_model.relations.repertoire import NO_KIND
from ff_model.task.comparison import Match
from ff_model.task.frames import WORLD, Key, KeyKind
from ff_model.task.settings import TASK
from ff_model.task.task import Task

GOOD = 0.0005
"""The error, on the paper's scale, below which a behaviour is graded good."""

_MOST_TAKES_TRIED, _MOST_STRETCHES, _MOST_ASIDE = 5, 12, 10
# A behaviour with more is play, and is told of by what it teaches.
_MOST_OUTCOMES = 4


def grade(model: Model, name: str) -> str:
    """good, fair or poor; composed if there is no lesson to compare with."""
    if name in model.routines or _is_play(model, name):
        error = max(each.error for each in model.moves.skills.behaviours.values())
        return "poor" if error > PAPER_BOUND else "fair" if error > GOOD else "good"
    return _grade(model, name, held_out_miss(model, name))


def verdict(model: Model, name: str) -> str:
    """A line with the grade, and indented lines on the frames, the takes and what to do next."""
    if name in model.routines:
        return "\n  ".join([grade(model, name), *_routine(model, name), *_set_aside(model, name)])
    if _is_play(model, name):
        return "\n  ".join([grade(model, name), *_operators(model, name)])
    task = model.skill(name).task
    error = model.behaviour(name).error
    miss = held_out_miss(model, name)
    if np.isnan(error):
        first = "composed, so there is no lesson to compare it with"
    else:
        first = f"{_grade(model, name, miss)}, error {error:.5f}"
        if error > PAPER_BOUND:
            first += (
                f".{' Do not perform it.' * bool(objection(model, name))} {advice(model, name)}"
            )
    lines = [first]
    if model.body.roles.things and not task.keys:
        lines.append("It goes to no thing and moves none, so it stays where it was taught.")
    if task.keys:
        lines += [
            _frames(model, name),
            *(_outcome(model, task, i) for i in range(len(task.outcomes))),
        ]
    lines += _set_aside(model, name)
    if miss is not None:
        lines.append(f"It misses a take that it did not learn from by up to {miss[1]}.")
    if task.keys and not np.isnan(error):
        lines.append(_next(model, name, miss))
    return "\n  ".join(lines)


def _set_aside(model: Model, name: str) -> list[str]:
    aside = [take for take in model.takes if take.name == name and take.aside and not take.variant]
    lines = [f"{take.label} was set aside: {take.aside}." for take in aside[:_MOST_ASIDE]]
    if aside[_MOST_ASIDE:]:
        lines.append(f"{len(aside)} takes were set aside in all, which `ffmodel report` lists.")
    return lines


def _routine(model: Model, name: str) -> Iterator[str]:
    yield "Its takes differ in their moves, so it chooses each by how the things lie."
    for step in model.routines[name].steps:
        things = listing(step.things) + ", and any other like them," * (len(step.things) > 1)
        if step.clears:
            yield f"It clears {things} away when that is in the way."
        else:
            where = step.target or "where it was taught"
            yield f"It takes {things} to {where}, unless that is done."


def _is_play(model: Model, name: str) -> bool:
    return bool(model.trained_moves) and len(model.skill(name).task.outcomes) > _MOST_OUTCOMES


def _operators(model: Model, name: str) -> Iterator[str]:
    """What `achieve` can do."""
    whole = " It is too long to be performed as a whole." * bool(objection(model, name))
    yield f"It makes {len(model.skill(name).task.outcomes)} moves.{whole}"
    repertoire = model.moves.repertoire
    for operator in repertoire.operators:
        things, count = " or ".join(repertoire.kinds[operator.thing].members), len(operator.ends)
        where = "to a place"
        if operator.target != NO_KIND:
            targets = " or ".join(repertoire.kinds[operator.target].members)
            where = f"{'into' if repertoire.contains(operator) else 'onto'} {targets}"
            where += ", if that is free" * (not operator.shares)
        yield f"For a goal, it can {operator.manner} {things} {where} ({count} shown)."


def held_out_miss(model: Model, name: str) -> tuple[float, str] | None:
    """The worst miss of a take, in tolerances and in words, or None with fewer than two takes.

    The policy is run in each take's scene. This estimates leave-one-out without training again: a
    mean of n takes is nearer to each than the mean of the others is, by (n - 1) / n, so the misses
    are divided by that.
    """
    skill, count = model.skill(name), len(model.takes_of(name))
    if count < 2:
        return None
    task, widening = skill.task, count / (count - 1)
    if task.keys and skill.follows_things:
        tried = task.matches[:: -(-len(task.matches) // _MOST_TAKES_TRIED)]
        misses = np.max([_misses_at_keys(model, name, match) for match in tried], axis=0) * widening
        key = task.keys[1 + int(misses.argmax())]
        words = f"{model.body.length(float(misses.max()))}, {_event(task, key)}"
        return float(misses.max() / (TASK.slip * task.paths.size)), words
    lesson, columns = model.lesson_of(name), list(model.body.roles.controlled.values())
    assert lesson is not None
    cuts = [0, *(segment.end for segment in lesson.segments)]
    made = rows_at(
        model.expectations.rollout(name), np.linspace(0, 1, cuts[-1] + 1) * (len(skill.rollout) - 1)
    )[cuts]
    own = [bridge_gaps(t.values)[list(t.cuts)] for t in model.takes if t.name == name and t.cuts]
    if not own:
        return None
    misses = widening * np.abs(np.array(own) - made)[..., columns].max(axis=(0, 1))
    column = columns[int(misses.argmax())]
    words = f"{misses.max() * model.scaling.half_range[column]:.2g} in {model.channels[column]}"
    return float(misses.max() / (2 * TASK.slip)), words


def _misses_at_keys(model: Model, name: str, match: Match) -> Floats:
    task, theirs = model.skill(name).task, match.take.paths
    try:
        # The verdict is on what was learned, and not on what the scene's things are in the way of.
        bare = model.robot and replace(model.robot, shapes=())
        run = imagine(model, name, bridge_gaps(match.take.values)[0], robot=bare)
    except InputError:  # What a person did can be reached, so the frames are far off.
        return np.full(len(task.keys) - 1, task.paths.size)
    ours = model.body.hand(run.values)[0]
    misses = []
    for key, step, own in zip(task.keys[1:], match.steps[1:], match.handlings[1:], strict=True):
        grasp = key.kind is KeyKind.TOUCH and key.handling and key.handling.grasp and own
        taught, step = (key.handling.seized, own.seized) if grasp else (key.step, step)  # type: ignore[union-attr]
        at = int(np.searchsorted(run.taught_steps, taught).clip(0, len(ours) - 1))
        # It does not matter just where the hand rests at the end.
        misses.append(
            norm(ours[at] - theirs.hand[step]) * (key.thing != WORLD or key.kind is KeyKind.PLACE)
        )
    return np.array(misses)


def _grade(model: Model, name: str, miss: tuple[float, str] | None) -> str:
    error, skill = model.behaviour(name).error, model.skill(name)
    if np.isnan(error):
        return "composed"
    doubtful = (miss is not None and miss[0] > 1) or (skill.task.keys and not model.body.can_aim)
    return "poor" if error > PAPER_BOUND else "fair" if error > GOOD or doubtful else "good"


def _frames(model: Model, name: str) -> str:
    task = model.skill(name).task
    framed = [(model.primitives.names[p], key) for p, _, key in model.closing_keys(name)]
    stretches = [
        f"{listing(dict.fromkeys(primitive for primitive, _ in own))} {words}"
        for words, own in groupby(framed, lambda each: _relative_to(task, each[1]))
    ]
    return "; ".join(stretches[:_MOST_STRETCHES]) + (
        "; and so on." if stretches[_MOST_STRETCHES:] else "."
    )


def _relative_to(task: Task, key: Key | None) -> str:
    if key is None or key.thing == WORLD:
        return "as taught"
    turned = key.turned and task.paths.turns[key.thing] is not None
    thing = task.name_of(key.thing)
    origin = f"where {thing} lay" if key.from_own_start else thing
    return f"relative to {origin}{' and its turn' * turned}"


def _outcome(model: Model, task: Task, index: int) -> str:
    outcome = task.outcomes[index]
    handling, key = outcome.handling, task.keys[outcome.place_key]
    verb = "carries" if handling.carried else "pushes" if handling.pushed else "moves"
    where = "to where it was taught" if key.thing == WORLD else f"to {task.name_of(key.thing)}"
    where = f"by {model.body.length(float(norm(handling.shift)))}" if key.from_own_start else where
    within = f", and succeeds within {model.body.length(outcome.across)}" * outcome.final
    return f"It {verb} {task.name_of(handling.thing)} {where}{within}."


def _event(task: Task, key: Key) -> str:
    if key.handling is None:
        return f"at {task.name_of(key.thing)}" if key.thing != WORLD else "on the way"
    verb = "meets" if key.kind is KeyKind.TOUCH else "leaves"
    return f"where it {verb} {task.name_of(key.handling.thing)}"


def _next(model: Model, name: str, miss: tuple[float, str] | None) -> str:
    task = model.skill(name).task
    things = listing(
        dict.fromkeys(task.name_of(key.thing) for key in task.keys if key.thing != WORLD)
    )
    if not model.body.can_aim:
        return f"It works only with {things} where taught. For more, train it with --robot."
    if miss is None:
        return f"Its frames are a guess from one take. Next, show it with {things} elsewhere."
    if miss[0] > 1:
        return "The takes disagree there. Next, show that part again, in the way that it should go."
    for key in (key for key in task.keys if key.thing != WORLD):
        places = [match.take.paths.places[key.thing, 0] for match in task.matches]
        if norm(np.ptp(places, axis=0)) < TASK.slip * task.paths.size:
            thing = task.name_of(key.thing)
            return f"Every take had {thing} in one place. Next, show it with that elsewhere."
    return "The takes bear its frames out, so it needs no more."
