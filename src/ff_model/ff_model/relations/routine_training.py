"""Finding that takes which differ in their moves are one routine, and training its RNN."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.linalg import norm

from ff_model.arrays import Floats
from ff_model.relations.induction import end_of
from ff_model.relations.repertoire import Repertoire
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
from ff_model.rnn.network import JordanWeights, Sizes
from ff_model.rnn.trainer import Trainer
from ff_model.task.settings import TASK

Moves = list[ShownMove]

_HIDDEN, _CONTEXT, _GAIN = 32, 8, 2.0
_UPDATES, _RATE, _DECAY = 1500, 0.01, 0.1


class Variants(NamedTuple):
    """The takes of one name that reach the same outcome by different moves.

    `outcome` has the target, or "", of each thing that is a part of it, and `takes` their moves by
    their numbers.
    """

    outcome: dict[str, str]
    takes: dict[int, Moves]


def variants(takes: Sequence[Moves]) -> Variants | None:
    """The takes that show one routine, or None if all go alike or they share no outcome."""
    gathered = _into_containers(takes)
    votes: Counter[tuple[str, str]] = Counter()
    for moves in filter(None, gathered):
        votes.update({(m.thing, m.target) for m in moves if m.target or m is moves[-1]})
        # What already lies where it belongs needs no move.
        votes.update({(n, m.target) for m in moves for n in m.before if _lies_in(moves, n, m)})
    there = Counter(name for moves in filter(None, gathered) for name in moves[0].before)
    outcome = {thing: to for (thing, to), count in votes.items() if 2 * count > there[thing]}
    kept = {i: moves for i, moves in enumerate(gathered) if moves and _reaches(moves, outcome)}
    orders = {tuple(move.thing for move in moves) for moves in kept.values()}
    some = dict(list(kept.items())[:: 1 + len(kept) // RELATIONS.most_takes])
    return Variants(outcome, some) if len(orders) > 1 else None


def _into_containers(takes: Sequence[Moves]) -> list[Moves]:
    """The moves, with a thing that is never moved as the target of all that end gathered at it."""
    moved = {move.thing for moves in takes for move in moves}
    gaps = defaultdict(list)
    for move in (move for moves in takes for move in moves):
        fixed = {
            n: float(norm(move.offset_from(n)[:2])) for n in sorted(move.before.keys() - moved)
        }
        if (
            fixed
            and fixed[name := min(fixed, key=fixed.__getitem__)] < TASK.near * move.take.paths.size
        ):
            gaps[name].append((id(move), id(move.take), fixed[name], move.take.paths.size))
    targets = {
        move: name
        for name, own in gaps.items()
        for move, _, gap, size in own
        if 2 * len({take for _, take, _, _ in own}) > len(takes)
        and gap < max(TASK.slip * size, RELATIONS.scatter * np.median([each[2] for each in own]))
    }
    return [[replace(m, target=targets.get(id(m), m.target)) for m in moves] for moves in takes]


def _lies_in(moves: Moves, name: str, move: ShownMove) -> bool:
    """Whether a thing that a take never moves is in the target of one of its moves."""
    if not move.target or name == move.target or any(each.thing == name for each in moves):
        return False
    gap = move.before[name].place - move.before[move.target].place
    return bool(norm(gap[:2]) < TASK.slip * move.take.paths.size)


def _reaches(moves: Moves, outcome: Mapping[str, str]) -> bool:
    """Whether a take moves each thing once at most, and leaves none of the outcome undone."""
    ends = {move.thing: move.target for move in moves}
    if len(ends) < len(moves) or moves[-1].thing not in outcome:
        return False
    return all(
        ends[thing] == to
        if thing in ends
        else any(m.target == to and _lies_in(moves, thing, m) for m in moves)
        for thing, to in outcome.items()
        if thing in moves[0].before
    )


def fit(
    shown: Variants, repertoire: Repertoire, operators: Mapping[int, int], rng: np.random.Generator
) -> tuple[Routine, list[int]] | None:
    """A routine, and the numbers of the takes that it explains. None if those all go alike.

    `operators` has the number of each move's operator, by the move's id.
    """
    things: dict[tuple[int, str, bool], dict[str, None]] = defaultdict(dict)
    keys = {}
    for move in (move for moves in shown.takes.values() for move in moves):
        clears = move.thing not in shown.outcome
        keys[id(move)] = key = operators[id(move)], move.target, clears
        things[key][move.thing] = None
    # A thing that always lay where the others are taken belongs there too.
    for (operator, target, _), moved in things.items():
        members = repertoire.kinds[repertoire.operators[operator].thing].members
        moved |= {name: None for name in members if target and shown.outcome.get(name) == target}
    steps = tuple(Step(key[0], tuple(own), *key[1:]) for key, own in things.items())
    known = tuple(dict.fromkeys(n for moves in shown.takes.values() for n in moves[0].before))
    sizes = Sizes(OUTPUTS, _CONTEXT, len(steps) + FEATURES, _HIDDEN)
    network = JordanWeights(sizes, np.zeros(sizes.state), np.repeat([_GAIN, 1.0], sizes[:2]))
    routine = Routine(
        steps, known, max(map(len, shown.takes.values())) - 1, TASK.near * repertoire.size, network
    )

    numbers = {id_: list(things).index(key) for id_, key in keys.items()}
    explained = {
        i: own
        for i, moves in shown.takes.items()
        if (own := _decisions(routine, repertoire, moves, numbers))
    }
    if len({tuple(move.thing for move in shown.takes[i]) for i in explained}) < 2:
        return None
    cleared = [
        d.chosen.inputs
        for own in explained.values()
        for d in own
        if d.chosen and steps[d.chosen.step].clears
    ]
    furthest = routine.reach * (
        1 - min((float(own[-FEATURES:].sum()) for own in cleared), default=1)
    )
    routine = replace(
        routine, reach=max(RELATIONS.hindrance * furthest, TASK.slip * repertoire.size)
    )
    decided = (_decisions(routine, repertoire, shown.takes[i], numbers) for i in explained)
    examples = [each for own in decided for each in _examples(routine, repertoire, own)]
    network.randomise(rng)
    # What the takes never varied must not sway it.
    network.weights.from_bias[len(steps) :] = network.weights.from_state[:] = 0
    sequences = [inputs_of(sizes, rows) for rows, _ in examples]
    targets = [
        np.vstack([np.full((len(rows) - 1, OUTPUTS), np.nan), own]) for rows, own in examples
    ]
    deque(Trainer(network, sequences, targets, rng, decay=_DECAY).anneal(_UPDATES, _RATE), maxlen=0)
    return routine, list(explained)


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
                operator = repertoire.operators[routine.steps[option.step].operator]
                targets[DURATION] = math.log(move.seconds / operator.seconds)
                targets[END] = (end_of(move, operator.sides) - operator.end) / repertoire.size
            for first in range(now + 1):
                yield [*(each.inputs for each in chosen[first:now]), option.inputs], targets
                if first < now and not routine.steps[chosen[first].step].shows(repertoire):
                    break
