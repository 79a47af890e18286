"""What the node does with the arm: it babbles, or it plays a program.

Their methods raise InputError with the reason when they cannot start, or cannot go on.
"""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from cpg_controller import archive, program
from cpg_controller.robot.babbling import LONGEST_SECONDS, SHORTEST_SECONDS, Babbler
from cpg_controller.robot.hand_map import HandMap
from cpg_controller.robot.player import DuePress, Player
from cpg_controller.robot.surface import Surface
from cpg_controller.ros.senses import Senses
from ff_description.chain import Chain
from ff_model.arrays import Floats
from ff_model.control.signals import FASTEST, SLOWEST
from ff_model.data.channels import HAND
from ff_model.errors import InputError
from ff_ros.joint_limits import MotionExtent, require_fit

SETTLE_SECONDS = 0.4
"""The arm is kept this long after an activity's end, to reach its last pose."""

# After 40 s, a map of five joints can be 2 cm off between its strokes.
_SECONDS_PER_JOINT = 10.0
# Within this of the hand's least height, the driver would alter the poses to keep it up.
_FLOOR_MARGIN = 0.002


class Activity(Protocol):
    """What has the arm. Until the first `advance`, `poses` gives the pose to approach."""

    def poses(self, times: Floats) -> Floats:
        """The joints at some times to come."""

    def advance(self) -> float:
        """Move on to the senses' time. Returns the progress, which is 1 once it is over."""

    def see(self) -> None:
        """Take the senses' new tracks."""

    def conclude(self) -> str:
        """Finish, once the arm is released, and say what was done."""


class Babbling:
    """Babbles, then learns the map and saves it."""

    def __init__(self, goal: Any, chain: Chain, senses: Senses) -> None:
        self._path, self._senses = Path(goal.path), senses
        if senses.arm.falls_when_limp and not goal.table_is_clear:
            raise InputError("This arm is real. Clear its table, and set table_is_clear.")
        if not SHORTEST_SECONDS <= goal.duration <= LONGEST_SECONDS:
            raise InputError(f"Babbling lasts from {SHORTEST_SECONDS:g} to {LONGEST_SECONDS:g} s.")
        least = senses.description.min_hand_height + _FLOOR_MARGIN
        if not least <= goal.height < math.inf:
            raise InputError(f"The driver needs a height of {least:g} m or more.")
        archive.require_room(self._path, HandMap)
        senses.place(HAND)
        pose = np.array(senses.pose())
        self._surface = Surface.near(chain, pose, goal.height)
        free = int(self._surface.free.sum())
        if goal.duration < (least := min(LONGEST_SECONDS, _SECONDS_PER_JOINT * free)):
            raise InputError(f"With {free} free joints, babbling needs {least:g} s or more.")
        self._began, self._duration = senses.now, goal.duration - SETTLE_SECONDS
        self._babbler = Babbler(self._surface, pose, self._began + self._duration, goal.seed)
        self._joints: list[Floats] = []
        self._sightings: list[Floats] = []

    def poses(self, times: Floats) -> Floats:
        return self._babbler.poses(times)

    def advance(self) -> float:
        now = self._senses.now
        self._joints.append(np.append(now, np.array(self._senses.pose())))
        self._babbler.advance(now)
        share = (now - self._began) / self._duration
        return 1.0 if self._babbler.finished(now) else min(0.99, share)

    def see(self) -> None:
        senses = self._senses
        if self._joints and HAND in senses.marks:
            self._sightings.append(np.append(senses.tracked, senses.marks[HAND]))
            self._babbler.see(senses.tracked, senses.marks[HAND])

    def conclude(self) -> str:
        # SciPy takes long to import, and most runs of the node never babble.
        from cpg_controller.robot.map_fitting import fit_map

        hand_map = fit_map(self._surface, np.array(self._joints), np.array(self._sightings))
        archive.save(hand_map, self._path)
        return (
            f"Saved the map {self._path}. It explains {len(hand_map.seen)} sightings to "
            f"{1000 * hand_map.error:.1f} mm, within {hand_map.extent}."
        )


class Playing:
    """Plays a program. `due` has the presses that have yet to be reported."""

    def __init__(
        self, loaded: program.MotorProgram, runs: float, chain: Chain, senses: Senses
    ) -> None:
        loaded.require_arm(chain)
        require_fit(MotionExtent.of(chain.names, list(loaded.corner_poses), 1.0), chain)
        if loaded.surface.height < senses.description.min_hand_height:
            raise InputError(f"{loaded.name!r} keeps the hand below the driver's min_hand_height.")
        self.player, self._senses = Player(loaded, chain.max_speed, runs), senses
        self.due: list[DuePress] = []
        self.called = self.mark_is_too_far = False

    def adjust(self, speed: Sequence[float], shift: Sequence[float], follow: str) -> str:
        """Make the changes that are given, all or none. Returns a remark, if one is needed.

        `speed` is empty or has one number, `shift` is empty or x and y in metres, and `follow` is
        empty or a mark's name.
        """
        player = self.player
        if len(shift) and follow:
            raise InputError("Give a shift or a mark to follow, not both.")
        if len(speed) and self.called:
            raise InputError("The behaviour that called this program sets its speed.")
        if len(speed) and not SLOWEST <= speed[0] <= FASTEST:
            raise InputError(f"The speed must be from {SLOWEST:g} to {FASTEST:g}.")
        if len(shift):
            player.set_shift(np.array(shift))
        if follow:
            self._follow(follow)
        if len(speed) and (allowed := player.set_speed(speed[0])) < speed[0]:
            return f"The joints' limits allow a speed of {allowed:.2g}."
        return ""

    def poses(self, times: Floats) -> Floats:
        return self.player.poses(times)

    def advance(self) -> float:
        # An arm that is held back would skip its buttons, unless a caller owns the timing.
        waiting = self._senses.arm.lagging and not self.called
        self.due += self.player.advance(self._senses.now, waiting)
        return self.player.clock / self.player.length

    def see(self) -> None:
        if (place := self._senses.marks.get(self.player.follow)) is not None:
            self.mark_is_too_far = not self.player.see_mark(place)

    def conclude(self) -> str:
        return f"Ran {self.player.program.name!r}, last at speed {self.player.speed:.2g}."

    def _follow(self, mark: str) -> None:
        task, place = self.player.program.task, self._senses.place(mark)
        if mark == HAND:
            raise InputError("The hand cannot follow its own mark.")
        if np.abs(place - task.centre).max() > task.largest_shift + 0.003:
            raise InputError(
                f"The mark {mark!r} is at ({place[0]:.3f}, {place[1]:.3f}), and {task.name!r} "
                f"follows it within {task.largest_shift:g} m of "
                f"({task.centre[0]:.3f}, {task.centre[1]:.3f})."
            )
        self.player.follow = mark
        self.player.see_mark(place)


def called_program(call: Any, chain: Chain, senses: Senses) -> Playing:
    """One run of the program in a ProgramCall, or in a request to check one."""
    return Playing(program.load(call.path, bytes(call.content)), 1, chain, senses)


def start_playing(goal: Any, chain: Chain, senses: Senses) -> Playing:
    """The activity of a RunProgram goal."""
    playing = Playing(program.load(goal.path), goal.repeat or math.inf, chain, senses)
    follow = goal.follow or ("" if len(goal.shift) else playing.player.follow)
    playing.adjust([goal.speed], goal.shift, follow)
    return playing
