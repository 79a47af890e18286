"""A behaviour as a task: its keys, and what must hold before and after each handling."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.linalg import norm

from ff_model.arrays import Floats, Integers
from ff_model.data import rotations
from ff_model.task.body import Body
from ff_model.task.comparison import AnalysedTake, Match, compare, pairs
from ff_model.task.frames import WORLD, Key, KeyKind, blend_weights, legs
from ff_model.task.handlings import Handling
from ff_model.task.paths import Paths, Pose, distance
from ff_model.task.pushes import Push
from ff_model.task.settings import TASK

if TYPE_CHECKING:
    from ff_description.scene import Thing


@dataclass(frozen=True)
class Outcome:
    """What a handling must bring about.

    Attributes:
        handling: As it was taught.
        touch_key: The index of the key at which it begins.
        place_key: The index of the key at which it ends.
        across: How far the thing may end from its goal, horizontally.
        up: The same, in height.
        turning: Whether the thing's turn counts too.
        final: False if the next handling goes on with the same thing.
        fumbled: Whether the teacher dropped the thing and took it up again, which is not repeated.
        push: Its shape, if it is a push.
    """

    handling: Handling
    touch_key: int
    place_key: int
    across: float
    up: float
    turning: bool
    final: bool
    fumbled: bool
    push: Push | None

    def miss(self, expected: Pose, found: Pose) -> float:
        """How far a thing is from where it should be. Up to 1 is good enough."""
        x, y, z = (found.place - expected.place).tolist()
        turned = float(rotations.angle(expected.turn, found.turn)) if self.turning else 0.0
        return max((x * x + y * y) ** 0.5 / self.across, abs(z) / self.up, turned / TASK.least_turn)


@dataclass(frozen=True)
class Task:
    """What a lesson does to the things. With no `keys`, no thing matters.

    Attributes:
        body: The arm that was taught.
        paths: Those of the lesson.
        keys: In order of their steps.
        outcomes: One for each handling.
        matches: The takes that the lesson was made from.
        leg: (steps,), the index of the key that each step leads to.
        weights: (steps,), the weight of that key's frame against the frame of the key before.
        descents: (steps,), the weight of its height if that is lower. It rises late, so that the
            hand crosses at the greater height.
        sides: How many like sides each thing has, where the takes show it.
        beside: Things that it has no channels for, and may touch as it grasps or lets go.
    """

    body: Body
    paths: Paths
    keys: list[Key]
    outcomes: list[Outcome]
    matches: list[Match]
    leg: Integers
    weights: Floats
    descents: Floats
    sides: tuple[int, ...] = ()
    beside: tuple[str, ...] = ()

    @classmethod
    def of(cls, body: Body, lesson: Floats, takes: Sequence[Floats], rate: float) -> "Task":
        """From a lesson and its takes, each (steps, channels) in the recordings' units."""
        reference = AnalysedTake.of(body, lesson, rate)
        analysed = [AnalysedTake.of(body, take, rate) for take in takes] or [reference]
        keys, found = compare(body, reference, analysed)
        return cls.with_keys(body, reference, keys, [match for match in found if match])

    @classmethod
    def with_keys(
        cls, body: Body, reference: AnalysedTake, keys: list[Key], matches: list[Match]
    ) -> "Task":
        """From an analysed lesson, its keys, and how its takes match."""
        paths = reference.paths
        outcomes = [_outcome(reference, keys, matches, *pair) for pair in pairs(keys)]
        leg, weights = legs(keys, len(paths.hand)), blend_weights(paths.hand, keys)
        descents = blend_weights(paths.hand, keys, late=True)
        return cls(body, paths, keys, outcomes, matches, leg, weights, descents)

    def among(self, shapes: Mapping[str, "Thing"]) -> "Task":
        """The task where these shapes are known: a thing may lie anywhere on or in another.

        That holds where the lesson left it near the other's middle, and so chose no part of it.
        """
        outcomes = []
        for outcome in self.outcomes:
            key, across = self.keys[outcome.place_key], outcome.across
            base = shapes.get(self.name_of(key.thing)) if key.pose else None
            if base and key.pose and outcome.handling.carried and not key.from_own_start:
                radius = float(base.size[:2].min()) / 2
                off = float(norm((outcome.handling.after.place - key.pose.place)[:2]))
                across = max(across, (radius - off) * (off < radius / 2))
            outcomes.append(replace(outcome, across=across))
        return replace(self, outcomes=outcomes) if shapes else self

    def name_of(self, thing: int) -> str:
        return self.body.roles.things[thing].name

    @property
    def target(self) -> str:
        """The thing to which the last handling takes its own, or ""."""
        key = self.keys[self.outcomes[-1].place_key]
        return "" if key.thing == WORLD or key.from_own_start else self.name_of(key.thing)

    @property
    def ends_freely(self) -> bool:
        """Whether the hand has no thing to go to after the last handling."""
        return self.keys[-1].thing == WORLD or self.keys[-1].kind is KeyKind.PLACE

    def key_at(self, step: int) -> Key:
        """The key whose frame the motion is in, or is coming into, at a step."""
        leg = int(self.leg[step])
        return self.keys[leg if self.weights[step] > 0.5 or leg == 1 else leg - 1]

    def slip(self, thing: int) -> float:
        """How far a thing may be from its taught place in the hand."""
        return max(TASK.slip * self.paths.size, 2 * self.paths.band(thing))

    @cached_property
    def rejoin_steps(self) -> list[int]:
        """For each key, the step from which another try approaches it, in its frame alone."""
        starts = [0, *(key.step for key in self.keys[:-1])]
        rigid = [
            self.weights[a : key.step + 1] > 0.99 for a, key in zip(starts, self.keys, strict=True)
        ]
        found = [
            a + int(np.append(own[:-1], True).argmax())
            for a, own in zip(starts, rigid, strict=True)
        ]
        # Another try must begin clear of the thing.
        clear = [
            self.step_at_distance(i, TASK.near * self.paths.size, a) for i, a in enumerate(starts)
        ]
        return list(map(min, found, clear))

    @cached_property
    def latch_steps(self) -> list[int]:
        """For each key, the step from which its frame is held, as the hand may move its thing."""
        near = TASK.touch * self.paths.size
        return [self.step_at_distance(i, near, entry) for i, entry in enumerate(self.rejoin_steps)]

    @cached_property
    def leeway(self) -> list[float]:
        """At each step, how far the hand may be off its path: the less, the nearer to a key."""
        hand = self.paths.hand
        at_keys = hand[[key.step for key in self.keys]]
        away = np.minimum(
            *(norm(hand - at_keys[i], axis=1) for i in (self.leg, np.maximum(1, self.leg - 1)))
        )
        return (TASK.near * away + 2 * TASK.still * self.paths.size).tolist()

    def step_at_distance(self, index: int, away: float, earliest: int) -> int:
        """The last step, from `earliest` on, at which the hand is this far from a key's place."""
        step, hand = self.keys[index].step, self.paths.hand
        far = np.flatnonzero(norm(hand[earliest : step + 1] - hand[step], axis=1) >= away)
        return earliest + int(far.max(initial=0))


def _outcome(
    reference: AnalysedTake, keys: Sequence[Key], matches: Sequence[Match], touch: int, place: int
) -> Outcome:
    paths, handling = reference.paths, keys[touch].handling
    assert handling is not None
    ends = [(m.frames(keys)[place], m.handlings[place]) for m in matches]
    misses = [own.after.place - frame.apply(handling.after.place) for frame, own in ends if own]
    spread = TASK.spread * np.reshape(misses, (-1, 3))
    rise = np.ptp(paths.places[handling.thing, handling.start : handling.end + 1, 2])
    share = TASK.near if handling.carried or handling.pushed else TASK.short
    across = min(TASK.outcome * paths.size, share * handling.travel)
    # A cube that falls off a stack ends only its own height too low.
    up = min(across, max(across / 2, TASK.slip * float(rise)))
    noise = TASK.sigmas / 2 * paths.noise[handling.thing]
    turned = rotations.angle(handling.before.turn, handling.after.turn)
    later = reference.handlings[[id(h) for h in reference.handlings].index(id(handling)) + 1 :]
    # A thing that travels may turn by accident. One that stays in its place was meant to be turned.
    turning = turned > 2 * TASK.least_turn and distance(handling.shift) < TASK.near * paths.size
    final = not later or later[0].thing != handling.thing
    return Outcome(
        handling=handling,
        touch_key=touch,
        place_key=place,
        across=max(float(np.hypot(across, noise)), norm(spread[:, :2], axis=1).max(initial=0)),
        up=max(float(np.hypot(up, noise)), np.abs(spread[:, 2]).max(initial=0)),
        turning=bool(turning),
        final=final,
        fumbled=not final and _is_fumble(paths, keys, place),
        push=Push.of(paths, handling) if handling.pushed else None,
    )


def _is_fumble(paths: Paths, keys: Sequence[Key], place: int) -> bool:
    """Whether a carried thing fell at no place of note, and was then carried on to its goal."""
    key, again = keys[place], next(k for k in keys[place + 1 :] if k.kind is KeyKind.PLACE)
    handling = key.handling
    assert handling is not None
    assert again.handling is not None
    nowhere = key.thing == WORLD or key.from_own_start
    redone = again.handling.carried and not again.from_own_start
    return bool(handling.carried and handling.fell(paths) and nowhere and redone)
