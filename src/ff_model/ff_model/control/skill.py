"""All that performing needs of one behaviour, worked out once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.linalg import norm

from ff_model.arms.actuators import CommandScales, shortened, squeezes
from ff_model.arrays import Floats
from ff_model.data import rotations
from ff_model.data.recording import bridge_gaps
from ff_model.following.hand_path import Strides
from ff_model.model import Model
from ff_model.reprs import brief_fields
from ff_model.task.settings import TASK
from ff_model.task.task import Task


@dataclass(frozen=True)
class Skill:
    """`follows_things` says whether the motion follows the things. If not, they must lie as taught.

    `rollout` has the lower level's targets in the taught scene, (steps + 1, channels).
    `servo_share` is how much of its command the hand made up in a period. `taught_stride` is the
    most that it was told to move in one. `strides` allows for the rollout's own steps too, as
    `channel_strides` does for each channel. `corrections` (steps + 1, 3) is added to the hand's place, so
    that it meets each key exactly. `squeeze` (steps + 1, grippers) is added to the grippers.
    `grips` is what the lesson measured of the first one.
    """

    task: Task
    rollout: Floats
    follows_things: bool
    scales: CommandScales
    servo_share: float
    taught_stride: float
    strides: Strides
    channel_strides: Floats
    grip_range: tuple[Floats, Floats]
    grips: Floats
    corrections: Floats
    squeeze: Floats

    __repr__ = brief_fields

    @cached_property
    def steps(self) -> int:
        return len(self.rollout) - 1

    @cached_property
    def limp_hand(self) -> bool:
        """Whether the takes have no command for the hand."""
        hand = self.task.body.roles.hand
        return hand is None or self.scales.is_limp(hand.columns[0])

    @classmethod
    def of(cls, model: Model, name: str, rollout: Floats) -> "Skill":
        """`rollout` is the lower level's (steps, channels), in the recordings' units."""
        body, lesson, takes = model.body, model.reference(name, rollout), model.takes_of(name)
        scales, grippers = CommandScales(body.roles, lesson), body.roles.grippers
        task = Task.of(body, lesson, takes, model.rate)
        went, told = task.paths.hand, body.hand(scales.targets(bridge_gaps(lesson)))[0]
        asked = (told - went)[: task.outcomes[0].handling.start if task.outcomes else -1]
        made_up = np.vdot(np.diff(went, axis=0)[: len(asked)], asked)
        servo_share = float(made_up / np.vdot(asked, asked)) if asked.any() else 1.0
        taught = [scales.targets(bridge_gaps(each)) for each in takes or [lesson]]
        made = scales.targets(rollout)
        hands = [body.hand(each) for each in (*taught, made)]
        lengths = [float(norm(np.diff(place, axis=0), axis=1).max()) + 1e-9 for place, _ in hands]
        length = max(lengths)
        turned = [rotations.angle(t[1:], t[:-1]).max() for _, t in hands if t is not None]
        # A hand that was never turned may still turn, as fast as it would swing round its task.
        strides = Strides(1.001 * length, 1.001 * max([*turned, length / (task.paths.size + 1e-9)]))
        changes = np.vstack([np.abs(np.diff(each, axis=0)) for each in (*taught, made)])

        calls_program = any(chunk.primitive in model.programs for chunk in model.plan(name))
        follows_things = body.can_aim and model.segmenter is not None and not calls_program
        corrections: Floats = np.zeros((len(lesson), 3))
        if task.keys and follows_things:
            corrections = _corrections(task, went - body.hand(rollout)[0])
        squeeze = squeezes(task, bridge_gaps(lesson)[:, grippers]) * [
            *map(scales.is_limp, grippers)
        ]
        grips = np.vstack(taught)[:, grippers]
        grip_range = grips.min(axis=0), grips.max(axis=0)
        return cls(
            task,
            made,
            follows_things,
            scales,
            servo_share,
            max(lengths[:-1]),
            strides,
            1.001 * changes.max(axis=0),
            grip_range,
            bridge_gaps(lesson)[:, grippers[:1]].ravel(),
            corrections,
            squeeze,
        )


def _corrections(task: Task, misses: Floats) -> Floats:
    """The network's (steps, 3) misses at the keys and the teacher's at each grasp, joined up."""
    paths, corrections = task.paths, {key.step: misses[key.step] for key in task.keys}
    for handling in (each.handling for each in task.outcomes if each.handling.grasp):
        # Closing fingers centre a thing, which shows where the hand should have been.
        held = np.arange(
            handling.seized + 1, min(handling.release, handling.seized + round(paths.rate)) + 1
        )
        if len(held) and paths.seen[handling.thing, held].all():
            slow = held[
                norm(paths.hand[held] - paths.hand[held - 1], axis=1).argsort()[
                    : 1 + len(held) // 2
                ]
            ]
            offset = np.median(paths.hand[slow] - paths.places[handling.thing, slow], axis=0)
            aside = (handling.before.place + offset - paths.hand[handling.seized]) * [1, 1, 0]
            corrections.pop(handling.start, None)
            corrections[handling.seized] = misses[handling.seized] + shortened(
                aside, TASK.touch / 2 * paths.size
            )
            corrections.setdefault(int(held[-1]), misses[held[-1]])
    steps = sorted(corrections)
    return np.transpose(
        [
            np.interp(np.arange(len(misses)), steps, own)
            for own in np.transpose([corrections[s] for s in steps])
        ]
    )
