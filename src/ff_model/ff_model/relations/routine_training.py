"""From the takes of a routine to its steps, and to the weights of its RNN."""

import math
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ff_model.arrays import Floats
from ff_model.relations.induction import end_of, point_of
from ff_model.relations.repertoire import Manner, Operator, Repertoire
from ff_model.relations.routine import (
    DURATION,
    END,
    FEATURES,
    NEXT,
    OUTPUTS,
    WANTED,
    Option,
    Routine,
    Step,
    inputs_of,
)
from ff_model.relations.settings import RELATIONS
from ff_model.relations.shown import ShownMove
from ff_model.relations.situation import Situation
from ff_model.relations.variants import Moves, Variants
from ff_model.rnn.network import JordanWeights, Sizes
from ff_model.rnn.trainer import Trainer
from ff_model.task.settings import TASK

_HIDDEN, _CONTEXT, _GAIN = 32, 8, 2.0
_UPDATES, _RATE, _DECAY = 1500, 0.01, 0.1
_TRACE = 0.25


def fit(
    shown: Variants, repertoire: Repertoire, operators: Mapping[int, int], rng: np.random.Generator
) -> tuple[Routine, list[int]] | None:
    """A routine, and the numbers of the takes that it explains. None if those all go alike.

    `operators` has the number of each move's operator, by the move's id.
    """
    steps, numbers = _steps(shown, repertoire, operators)
    known = tuple(dict.fromkeys(n for moves in shown.takes.values() for n in moves[0].before))
    sizes = Sizes(OUTPUTS, _CONTEXT, len(steps) + FEATURES, _HIDDEN)
    network = JordanWeights(sizes, np.zeros(sizes.state), np.repeat([_GAIN, 1.0], sizes[:2]))
    memory, reach = max(map(len, shown.takes.values())) - 1, TASK.near * repertoire.size
    parked = {name: point_of(place) for name, place in shown.parked.items()}
    routine = Routine(steps, known, parked, memory, reach, network)

    explained = {
        i: own
        for i, moves in shown.takes.items()
        if (own := _decisions(routine, repertoire, moves, numbers))
    }
    if len({tuple(move.thing for move in shown.takes[i]) for i in explained}) < 2:
        return None
    # How far a thing can hinder follows from the furthest one that was cleared.
    least = float(_cleared(routine, explained.values()).sum(axis=1).min(initial=1))
    furthest = routine.reach * (1 - least)
    routine = replace(
        routine, reach=max(RELATIONS.hindrance * furthest, TASK.slip * repertoire.size)
    )
    decided = [_decisions(routine, repertoire, shown.takes[i], numbers) for i in explained]
    examples = [each for own in decided for each in _examples(routine, repertoire, own)]
    network.randomise(rng)
    # What the takes never varied must not sway it. So its weights start at zero, and stay so for
    # a nearness that no cleared thing had much of, as training would blow a trace of it up.
    network.weights.from_bias[len(steps) :] = network.weights.from_state[:] = 0
    nearness = _cleared(routine, decided)
    telling = (nearness > _TRACE * nearness.max(axis=1, keepdims=True)).any(axis=0)
    mask: Floats = np.append(np.ones(len(steps) + 1), telling)
    sequences = [inputs_of(sizes, [row * mask for row in rows]) for rows, _ in examples]
    targets = [
        np.vstack([np.full((len(rows) - 1, OUTPUTS), np.nan), own]) for rows, own in examples
    ]
    deque(Trainer(network, sequences, targets, rng, decay=_DECAY).anneal(_UPDATES, _RATE), maxlen=0)
    return routine, list(explained)


def _steps(
    shown: Variants, repertoire: Repertoire, operators: Mapping[int, int]
) -> tuple[tuple[Step, ...], dict[int, int]]:
    """The steps, and the number of each move's step, by the move's id."""
    groups: dict[tuple[int, str, bool, int], Moves] = defaultdict(list)
    sites: list[Floats] = []
    for move in (move for moves in shown.takes.values() for move in moves):
        clears, site = move.thing not in shown.outcome, -1
        if move.manner == Manner.CARRY and not (clears or move.target):
            # Moves to fixed places are one step only if those places are near each other.
            sites.append(end := move.way[1])
            near = TASK.near * repertoire.size
            site = next(i for i, each in enumerate(sites) if math.dist(each, end) < near)
        groups[operators[id(move)], move.target, clears, site].append(move)
    steps = []
    for (number, target, clears, _), moves in groups.items():
        operator = repertoire.operators[number]
        # A thing that always lay where the others are taken belongs there too.
        members = repertoire.kinds[operator.thing].members
        inside = [name for name in members if target and shown.outcome.get(name) == target]
        things = tuple(dict.fromkeys([*(move.thing for move in moves), *inside]))
        shifts = not (target or operator.manner == Manner.CARRY) and _shifts(moves, clears)
        ends = tuple(point_of(_end(move, operator, shifts)) for move in moves)
        steps.append(Step(number, things, target, ends, shifts, clears))
    return tuple(steps), {id(move): i for i, own in enumerate(groups.values()) for move in own}


def _shifts(moves: Moves, clears: bool) -> bool:
    """Whether moves along the table shift their thing by some distance, and not to some place."""
    places, shifts = (
        np.linalg.norm(np.ptp(own, axis=0))
        for own in ([move.way[1] for move in moves], [move.handling.shift for move in moves])
    )
    return moves[0].manner == Manner.WORK if clears else bool(TASK.overrule * places >= shifts)


def _end(move: ShownMove, operator: Operator, shifts: bool) -> Floats:
    return end_of(move, operator.sides) if move.target or shifts else move.way[1]


class _Decision(NamedTuple):
    """The options in one situation of a take, and the move and the option that were chosen."""

    options: list[Option]
    move: ShownMove | None
    chosen: Option | None


def _decisions(
    routine: Routine, repertoire: Repertoire, moves: Moves, numbers: Mapping[int, int]
) -> list[_Decision]:
    """One for each move of a take, and one for its end. Empty if it clears what hinders nothing."""
    kinds = {name: repertoire.kind_of(name, math.nan, {}) for name in moves[0].before}
    decisions = []
    for move in moves:
        options = routine.options(Situation.of(repertoire, move.before, kinds))
        chosen = next(
            (o for o in options if (o.step, o.thing) == (numbers[id(move)], move.thing)), None
        )
        if chosen is None or (
            routine.steps[chosen.step].clears and not chosen.inputs[-FEATURES:].any()
        ):
            return []
        decisions.append(_Decision(options, move, chosen))
    last = routine.options(Situation.of(repertoire, moves[-1].after, kinds))
    return [*decisions, _Decision(last, None, None)]


def _cleared(routine: Routine, takes: Iterable[Sequence[_Decision]]) -> Floats:
    """For each thing that was cleared, how near it was to a start, an end and a way, (n, 3)."""
    chosen = [each.chosen for own in takes for each in own if each.chosen]
    rows = [inputs[1 - FEATURES :] for step, _, inputs in chosen if routine.steps[step].clears]
    return np.reshape(rows, (-1, FEATURES - 1))


def _examples(
    routine: Routine, repertoire: Repertoire, decisions: Sequence[_Decision]
) -> Iterator[tuple[list[Floats], Floats]]:
    """The inputs of each sequence, and the targets of its last step.

    A take could have begun at any of its moves, had a person done the earlier ones. So each option
    is also learned after only the last few, unless the situation does not show what the others did.
    """
    chosen = [each.chosen for each in decisions if each.chosen]
    for now, (options, move, _) in enumerate(decisions):
        later = {(each.step, each.thing) for each in chosen[now:]}
        for option in options:
            targets = np.full(OUTPUTS, np.nan)
            targets[WANTED] = 2 * ((option.step, option.thing) in later) - 1
            if move and targets[WANTED] > 0:
                targets[NEXT] = 2 * (option.step == chosen[now].step) - 1
            if move and option is chosen[now]:
                step = routine.steps[option.step]
                operator = repertoire.operators[step.operator]
                targets[DURATION] = math.log(move.seconds / operator.seconds)
                targets[END] = (_end(move, operator, step.shifts) - step.end) / repertoire.size
            for first in range(now + 1):
                yield [*(each.inputs for each in chosen[first:now]), option.inputs], targets
                if first < now and not routine.steps[chosen[first].step].shows:
                    break
