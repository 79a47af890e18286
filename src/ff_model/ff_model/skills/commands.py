"""How the commands in a lesson relate to what was measured: their scales, and a grasp's squeeze."""

from collections.abc import Sequence

import numpy as np

from ff_model.arrays import Floats
from ff_model.data.channels import Roles
from ff_model.data.recording import bridge_gaps
from ff_model.task.grips import grip_changes, opening, reversals
from ff_model.task.task import Task

# A command leads its measurement and overshoots it, so their spreads may differ by this factor on
# the same scale.
_SAME_SCALE = 2.5
# A gripper without recorded commands is told to close further than it did, by this share of its
# travel.
_SQUEEZE = 0.5


class CommandScales:
    """Converts between commands and targets: command = gain * target + offset.

    A *target* is a command in the units of the measured channel. Where `rates` flags a channel, its
    command is like a velocity, and is made from the distance to the target. The scales are fitted
    to a (steps, channels) `lesson` in the recordings' units.
    """

    def __init__(self, roles: Roles, lesson: Floats) -> None:
        self._roles, lesson = roles, bridge_gaps(lesson)
        self.gain, self.offset = np.ones(lesson.shape[1]), np.zeros(lesson.shape[1])
        self.rates = np.zeros(lesson.shape[1], bool)
        hand = [c for c in roles.hand.position if c in roles.commands] if roles.hand else []
        turned = roles.hand.quaternion.tolist() if roles.hand else []
        # An axis that hardly moves gives no scale, so channels of one kind are fitted together.
        joints = [c for c in roles.joints if c in roles.commands]
        singly = [[c] for c in roles.commands if c not in (*hand, *turned, *joints)]
        for columns in filter(None, (hand, joints, *singly)):
            self._fit(columns, lesson)
        self._to = [c for c in roles.commands if not self.rates[c]]
        self._has_rates, self._columns = bool(self.rates.any()), np.arange(lesson.shape[1])
        self._columns[self._to] = [roles.commands[c] for c in self._to]
        sent = self._columns != np.arange(lesson.shape[1])
        self._undo = np.where(sent, self.offset, 0), np.where(sent, self.gain, 1)

    def is_limp(self, column: int) -> bool:
        """Whether the takes show only where this channel was, and not where it was told to go."""
        return column not in self._to

    def targets(self, rows: Floats) -> Floats:
        """(..., channels) values in which each controlled channel has its target."""
        if not self._to:
            return rows
        return (rows.take(self._columns, axis=-1) - self._undo[0]) / self._undo[1]

    def commands(self, targets: Floats, measured: Floats) -> Floats:
        """A row of targets on the scales of the takes' commands."""
        if self._has_rates:
            targets = np.where(self.rates, np.nan_to_num(targets - measured), targets)
        return self.gain * targets + self.offset

    def _fit(self, columns: Sequence[int], lesson: Floats) -> None:
        sent, measured = lesson[:-1, [self._roles.commands[c] for c in columns]], lesson[:, columns]
        told = sent - sent.mean(axis=0)
        went = measured[1:] - measured[1:].mean(axis=0)
        change = np.diff(measured, axis=0)
        if not (np.ptp(sent, axis=0).any() and went.any()):
            return
        if columns[0] not in self._roles.grippers and _likeness(sent, change) > _likeness(
            told, went
        ):
            self.rates[columns] = True
            self.gain[columns] = np.vdot(sent, change) / np.vdot(change, change)
            return
        gain = np.copysign(np.linalg.norm(told) / np.linalg.norm(went), np.vdot(told, went))
        apart = (
            np.abs(sent.mean(axis=0) - measured.mean(axis=0)).max() > np.ptp(measured, axis=0).max()
        )
        if apart or not 1 / _SAME_SCALE < gain < _SAME_SCALE:
            self.gain[columns] = gain
            self.offset[columns] = sent.mean(axis=0) - gain * measured[1:].mean(axis=0)


def squeezes(task: Task, grippers: Floats) -> Floats:
    """What to add to (steps, grippers) values that were only measured, so that a grasp holds."""
    added, changes = np.zeros_like(grippers), grip_changes(task.paths)
    for handling in (each.handling for each in task.outcomes):
        if (grasp := handling.grasp) is None:
            continue
        releases = [*reversals(changes, grasp), opening(task.paths, grasp, handling.release)]
        last = min((each.end for each in releases if each), default=len(grippers) - 1)
        during, opened = slice(grasp.start, last + 1), grippers[grasp.start]
        closing = np.median(grippers[grasp.end : last + 1], axis=0) - opened
        closed = np.clip((grippers[during] - opened) * closing / (closing**2 + 1e-24), 0, 1)
        added[during] = _SQUEEZE * closing * closed**2
    # A gripper that was never below zero measures a width, which cannot be negative.
    return np.where(grippers.min(axis=0) >= 0, np.maximum(added, -grippers), added)


def _likeness(one: Floats, other: Floats) -> float:
    return abs(float(np.vdot(one, other) / (np.linalg.norm(one) * np.linalg.norm(other) + 1e-24)))
