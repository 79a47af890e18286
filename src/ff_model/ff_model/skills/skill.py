"""All that performing needs of one behaviour, worked out once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.linalg import norm

from ff_model.arrays import Flags, Floats
from ff_model.data import rotations
from ff_model.data.recording import bridge_gaps
from ff_model.reprs import brief_fields
from ff_model.skills.commands import CommandScales, squeezes
from ff_model.skills.corrections import corrections
from ff_model.skills.strides import Strides
from ff_model.task.body import Body
from ff_model.task.task import Task

# The limits lie just above the quickest taught step, so that rounding never slows that one down.
_HEADROOM = 1.001
# Each take is analysed whenever a model is loaded, and more than these add nothing but time.
_MOST_TAKES = 64


@dataclass(frozen=True)
class Skill:
    """One behaviour, in the recordings' units. A *stride* is the most motion in one period.

    Attributes:
        task: What it does to the things.
        rollout: (steps + 1, channels), the lower level's targets in the taught scene.
        follows_things: Whether the motion is moved to the things. If not, they must lie as taught.
        scales: Between targets and the takes' commands.
        servo_share: The share of the way to its command that the hand covered in a period.
        taught_stride: The stride of the hand's commands in the takes.
        strides: The hand's strides in the takes and the rollout together.
        channel_strides: (channels,), the same for each channel.
        grip_range: The least and the greatest target of each gripper.
        grips: (steps + 1,), what the lesson measured of the first gripper.
        corrections: (steps + 1, 3), added to the hand's place so that it meets each key exactly.
        squeeze: (steps + 1, grippers), added to the grippers' targets so that a grasp holds.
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
    def grasps(self) -> bool:
        """Whether it takes hold of a thing, wherever that lies."""
        return self.follows_things and any(each.handling.grasp for each in self.task.outcomes)

    @cached_property
    def limp_hand(self) -> bool:
        """Whether the takes have no command for the hand."""
        hand = self.task.body.roles.hand
        return hand is None or self.scales.is_limp(hand.columns[0])

    @classmethod
    def of(
        cls,
        body: Body,
        rate: float,
        lesson: Floats,
        takes: Sequence[Floats],
        rollout: Floats,
        follows_things: bool,
        gaps: Flags,
    ) -> "Skill":
        """The skill of one behaviour. Arrays are (steps, channels) in the recordings' units.

        `lesson` has a row for each row of the lower level's `rollout`. `takes` may be empty.
        The steps that `gaps` flags are reached by a planned motion, which sets no speed.
        """
        takes = takes[:: 1 + (len(takes) - 1) // _MOST_TAKES] if takes else takes
        task, scales = Task.of(body, lesson, takes, rate), CommandScales(body.roles, lesson)
        bridged, grippers = bridge_gaps(lesson), body.roles.grippers
        taught = [scales.targets(bridge_gaps(each)) for each in takes or [lesson]]
        generated = scales.targets(rollout)
        whole = [part for each in taught for part in np.split(each, np.flatnonzero(gaps))]
        motions = [*whole, *np.split(generated, np.flatnonzero(gaps))]
        hands = [body.hand(each) for each in motions]
        lengths = [
            float(norm(np.diff(place, axis=0), axis=1).max(initial=0)) + 1e-9 for place, _ in hands
        ]
        angles = [
            float(rotations.angle(t[1:], t[:-1]).max(initial=0)) for _, t in hands if t is not None
        ]
        # A hand that was never turned may still turn, as fast as it would swing round its task.
        angles.append(max(lengths) / (task.paths.size + 1e-9))
        changes = np.vstack([np.abs(np.diff(each, axis=0)) for each in motions])
        measured = bridged[:, grippers[:1]].ravel()
        added: Floats = np.zeros((len(lesson), 3))
        if task.keys and follows_things:
            added = corrections(task, body.hand(rollout)[0], measured)
        grips = np.vstack(taught)[:, grippers]
        return cls(
            task=task,
            rollout=generated,
            follows_things=follows_things,
            scales=scales,
            servo_share=_servo_share(task, body.hand(scales.targets(bridged))[0]),
            taught_stride=max(lengths[: len(whole)]),
            strides=Strides(_HEADROOM * max(lengths), _HEADROOM * max(angles)),
            channel_strides=_HEADROOM * changes.max(axis=0),
            grip_range=(grips.min(axis=0), grips.max(axis=0)),
            grips=measured,
            corrections=added,
            squeeze=squeezes(task, bridged[:, grippers]) * [*map(scales.is_limp, grippers)],
        )


def _servo_share(task: Task, commanded: Floats) -> float:
    """The share of the way to its (steps, 3) commands that the free hand covered in a period."""
    hand = task.paths.hand
    asked = (commanded - hand)[: task.outcomes[0].handling.start if task.outcomes else -1]
    covered = np.vdot(np.diff(hand, axis=0)[: len(asked)], asked)
    return float(covered / np.vdot(asked, asked)) if asked.any() else 1.0
