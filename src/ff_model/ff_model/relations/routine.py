"""The higher RNN of a behaviour that branches or loops.

Whenever the hand is free, it has been fed the moves so far, and is asked about each move that could
come next: a step of the routine, with one of the things that the step concerns. Its inputs describe
that thing by its relations alone, so what it learns holds for any number of things, anywhere.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ff_model.arrays import Floats
from ff_model.data.channels import words_of
from ff_model.errors import InputError, listing
from ff_model.relations.placing import among, aside, move_to, onto
from ff_model.relations.repertoire import Manner, Move, Point
from ff_model.relations.settings import RELATIONS
from ff_model.relations.situation import Situation
from ff_model.rnn.network import JordanWeights, RnnInputs, Sizes

FEATURES = 4
"""The inputs after a step's code: whether it is done, and how near its thing is to the start, the
end and the way of a move that is not."""

WANTED, NEXT, DURATION, END, OUTPUTS = 0, 1, 2, slice(3, 6), 6
"""The outputs: whether a move is still to be made, whether it is next, its duration and its end."""


@dataclass(frozen=True)
class Step:
    """One kind of move of a routine.

    Attributes:
        operator: Its number in the repertoire.
        things: Those that it was shown with.
        target: What they go on or into, or "".
        ends: Where its shown moves left them: as seen from the target, or as places.
        shifts: Whether the ends are displacements instead, as for a drawer.
        clears: Whether it only gets a thing out of the way, and so is no part of the outcome.
    """

    operator: int
    things: tuple[str, ...]
    target: str
    ends: tuple[Point, ...]
    shifts: bool
    clears: bool

    @cached_property
    def end(self) -> Floats:
        """The mean of the `ends`, (3,)."""
        return np.array(self.ends).mean(axis=0)

    @property
    def shows(self) -> bool:
        """Whether a situation tells if it is still to do. A shift leaves no such sign."""
        return self.clears or not self.shifts


class Option(NamedTuple):
    """A step, by its number, with a thing, and the RNN's (steps + FEATURES,) inputs for that."""

    step: int
    thing: str
    inputs: Floats


@dataclass(frozen=True)
class Routine:
    """A behaviour whose moves depend on the situation.

    Attributes:
        steps: By number.
        known: All things that its takes had, whether they moved them or not.
        parked: Where a take had a thing lying far off, which means that it is not in use.
        memory: How many of the last moves the RNN is fed, which is as many as it learned from.
        reach: How far from a way a thing can hinder it.
        network: The RNN.
    """

    steps: tuple[Step, ...]
    known: tuple[str, ...]
    parked: Mapping[str, Point]
    memory: int
    reach: float
    network: JordanWeights

    @property
    def things(self) -> tuple[str, ...]:
        """The things without which it cannot begin."""
        return tuple(dict.fromkeys(step.target for step in self.steps if step.target))

    def plan(
        self, situation: Situation, made: Sequence[Move], held: str, avoided: Sequence[Floats]
    ) -> list[Move]:
        """The moves that it expects to make from a situation. See `Chooser`."""
        if not any(not self.steps[each.step].clears for each in self.options(situation)):
            things = dict.fromkeys(n for step in self.steps if not step.clears for n in step.things)
            raise InputError(f"Nothing like {listing(things)} has been seen.")
        moves = list(made)
        while move := self._next(situation, moves, held, avoided):
            situation, held = situation.after(move), ""
            moves.append(move)
            if len(moves) > len(made) + RELATIONS.most_moves:
                raise InputError("The routine does not come to an end from how the things lie.")
        return moves[len(made) :]

    def options(self, situation: Situation) -> list[Option]:
        """The moves that could be made."""
        wanted = [
            (number, name)
            for number, step in enumerate(self.steps)
            for name in situation.poses
            if not step.clears and self._concerns(situation, step, name)
        ]
        done = [self._is_done(situation, self.steps[number], name) for number, name in wanted]
        ways = self._ways(
            situation, [each for each, own in zip(wanted, done, strict=True) if not own]
        )
        rows = [(*each, [own, 0, 0, 0]) for each, own in zip(wanted, done, strict=True)]
        busy = {*self.things, *(n for _, n in wanted)}
        for number, step in enumerate(self.steps):
            kind = situation.repertoire.operators[step.operator].thing
            rows += [
                (number, name, [0, *_hindrance(situation.place(name), ways, self.reach)])
                for name in situation.poses
                if step.clears and situation.kinds[name] == kind and name not in busy
            ]
        codes = np.eye(len(self.steps))
        return [Option(number, name, np.append(codes[number], own)) for number, name, own in rows]

    def undone(self, situation: Situation) -> list[str]:
        """The things that a situation shows to be short of the outcome."""
        return [
            thing
            for step, thing, inputs in self.options(situation)
            if self.steps[step].shows and not (self.steps[step].clears or inputs[-FEATURES])
        ]

    def predict(self, past: Sequence[Floats], options: Sequence[Option]) -> Floats:
        """The RNN's (options, OUTPUTS) after the inputs of the `past` moves."""
        recent = past[max(0, len(past) - self.memory) :]
        sequences = [inputs_of(self.network.sizes, [*recent, each.inputs]) for each in options]
        return np.array([states[-1, :OUTPUTS] for states in self.network.run(sequences)])

    def _next(
        self, situation: Situation, made: Sequence[Move], held: str, avoided: Sequence[Floats]
    ) -> Move | None:
        options = self.options(situation)
        outputs = self.predict([move.inputs for move in made], options)
        obstacles = [self._obstacles(situation, each) for each in options]
        wanted = outputs[:, WANTED] > 0
        # No take may have had a thing just there, but it must go all the same.
        hindering = {name for i in np.flatnonzero(wanted) for name in obstacles[i]}
        # What is in the hand comes first, and what is hindered last.
        ranked = [
            (thing == held, not obstacles[i], outputs[i, NEXT], i)
            for i, (step, thing, _) in enumerate(options)
            if wanted[i] or (self.steps[step].clears and thing in hindering)
        ]
        if not ranked:
            if undone := self.undone(situation):
                raise InputError(
                    f"{undone[0]} is not where the takes left it, and none shows the way on."
                )
            return None
        index = max(ranked)[-1]
        if obstacles[index]:
            raise InputError(f"{obstacles[index][0]} is in the way, and no take clears it.")
        return self._move(situation, options, index, outputs[index], avoided)

    def _obstacles(self, situation: Situation, option: Option) -> list[str]:
        """What lies on a thing, or on a target that bears only one, unless the takes had it so."""
        step, repertoire = self.steps[option.step], situation.repertoire
        operator = repertoire.operators[step.operator]
        bearers = [option.thing] * (not operator.lifts_load)
        bearers += [step.target] * bool(step.target and not repertoire.contains(operator))
        return [name for each in bearers for name in situation.loads[each] if name != option.thing]

    def _move(
        self,
        situation: Situation,
        options: Sequence[Option],
        index: int,
        output: Floats,
        avoided: Sequence[Floats],
    ) -> Move:
        (number, thing, inputs), repertoire = options[index], situation.repertoire
        step = self.steps[number]
        operator = repertoire.operators[step.operator]
        points = np.array(step.ends)
        end = np.clip(step.end + output[END] * repertoire.size, points.min(0), points.max(0))
        if step.target:
            move = onto(situation, step.operator, thing, step.target, end)
        elif step.shifts:
            there = situation.place(thing) + operator.offset(situation.poses[thing].turn, end)
            move = move_to(situation, step.operator, thing, "", there)
        elif step.clears:
            pending = [
                (s, n) for s, n, own in options if not (self.steps[s].clears or own[-FEATURES])
            ]
            ways = [
                at
                for way in self._ways(situation, pending)
                for at in np.linspace(way[0], way[1], 5)
            ]
            wish = end if operator.manner == Manner.CARRY else None
            move = aside(situation, step.operator, thing, [*avoided, *ways], wish)
        elif len(step.things) > 1:
            move = among(situation, step.operator, thing, points)
        else:
            move = move_to(situation, step.operator, thing, "", end)
        return move._replace(seconds=operator.seconds * math.exp(output[DURATION]), inputs=inputs)

    def _concerns(self, situation: Situation, step: Step, name: str) -> bool:
        """A new thing counts if it is of the step's kind, and is named as its things are.

        Where their names have nothing in common, it must be unlike all that the takes left alone.
        """
        repertoire, place = situation.repertoire, situation.place(name)
        kind = repertoire.operators[step.operator].thing
        parked = name in self.parked and math.dist(place, self.parked[name]) < repertoire.tolerance
        if len(step.things) > 1 and (parked or not repertoire.is_near(place)):
            return False
        if name in self.known or situation.kinds[name] != kind:
            return name in step.things
        if common := set.intersection(*map(words_of, step.things)):
            return common <= words_of(name)
        members = repertoire.kinds[kind].members
        return len(step.things) > 1 and set(members) & set(self.known) <= set(step.things)

    def _is_done(self, situation: Situation, step: Step, thing: str) -> bool:
        repertoire = situation.repertoire
        if step.target:
            return situation.holds(thing, step.target)
        gap = min(math.dist(end[:2], situation.place(thing)[:2]) for end in step.ends)
        # Things that are gathered at one place lie beside each other.
        slack = repertoire.operators[step.operator].room * (len(step.things) > 1)
        return step.shows and gap < 2 * repertoire.tolerance + slack

    def _ways(self, situation: Situation, moves: Sequence[tuple[int, str]]) -> list[Floats]:
        """The start and the end, (2, 3), of each step with a thing."""
        return [
            np.array([situation.place(thing), _end(situation, self.steps[number], thing)])
            for number, thing in moves
        ]


def _end(situation: Situation, step: Step, thing: str) -> Floats:
    operator = situation.repertoire.operators[step.operator]
    if not (step.target or step.shifts):
        return step.end
    pose = situation.poses[step.target or thing]
    return pose.place + operator.offset(pose.turn)


def gaps_to(place: Floats, way: Floats) -> Floats:
    """Seen from above, how far a place is from a (2, 3) way's start, its end and all of it."""
    start, end = (way - place)[:, :2]
    along = np.clip(start @ (start - end) / ((start - end) @ (start - end) + 1e-12), 0, 1)
    return np.linalg.norm([start, end, start + along * (end - start)], axis=1)


def _hindrance(place: Floats, ways: Sequence[Floats], near: float) -> Floats:
    """From 0 to 1, how near a place is to any way's start, to any's end, and to the way between."""
    found = [np.zeros(3)]
    for way in ways:
        own = np.maximum(0, 1 - gaps_to(place, way) / near)
        found.append(own - [0, 0, own[:2].max()])
    return np.max(found, axis=0)


def inputs_of(sizes: Sizes, rows: Sequence[Floats]) -> RnnInputs:
    """The RNN's inputs for a sequence of options. Only its context is carried on."""
    observed, teacher_forcing = np.zeros((2, len(rows), sizes.state))
    teacher_forcing[:, : sizes.visible] = teacher_forcing[0] = 1
    return RnnInputs(observed, teacher_forcing, np.array(rows), np.ones(len(rows)))
