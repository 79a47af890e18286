"""Playing a program while its speed and its position change.

A new position is given to the controller as if it had held since the run began: the network is
run again, which takes a millisecond. So a press is as exact in the middle of a change as it was
in training.
"""

import math
from dataclasses import dataclass

import numpy as np

from cpg_controller.robot.motor_program import MotorProgram
from ff_model.arrays import Floats
from ff_model.errors import InputError

_SPEED_CHANGE_PER_SECOND = 2.0
# This share of the joints' speed is kept for moving the buttons, even at the highest speed.
_LEAST_SHARE_FOR_SHIFTS = 0.15
# A followed mark that moves by less is taken to stand still.
_TRACKING_NOISE_METRES = 0.001


@dataclass(frozen=True)
class DuePress:
    """When and where the hand should have been at a button."""

    time: float
    button: str
    place: Floats


class Player:
    """Plays `runs` runs of a program, which may be infinitely many, within (joints,) `max_speeds`.

    `clock` counts the task's own seconds over all runs. `speed`, relative to the task, and the (2,)
    `shift` in metres are those in force, and approach those that were asked for.
    """

    def __init__(self, program: MotorProgram, max_speeds: Floats, runs: float) -> None:
        self.program, self.length = program, runs * program.duration
        self.fastest = program.fastest(max_speeds)
        self.clock, self.follow = 0.0, program.task.follow
        self.speed = self._wanted_speed = min(1.0, self.fastest)
        self.shift: Floats = np.zeros(2)
        self._wanted_shift: Floats = np.zeros(2)
        self._fastest_shift = program.fastest_shift(max_speeds)
        self._trajectory = program.trajectory(self.shift)
        self._now: float | None = None
        self._presses = 0

    def set_speed(self, speed: float) -> float:
        """Ask for a speed. Returns the one that the joints' limits allow."""
        self._wanted_speed = min(speed, self.fastest)
        if self._now is None:
            self.speed = self._wanted_speed
        return self._wanted_speed

    def set_shift(self, shift: Floats) -> None:
        """Move the buttons by (2,) metres, and follow no mark. Raises InputError if too far."""
        largest = self.program.task.largest_shift
        if shift.shape != (2,) or not (np.abs(shift) <= largest + 1e-9).all():
            raise InputError(
                f"{self.program.name!r} learned shifts of up to {largest:g} m in x and in y. "
                "For more, raise shift in its task file and train it again."
            )
        self.follow = ""
        self._aim(shift)

    def see_mark(self, place: Floats) -> bool:
        """Follow the mark as far as the program can. Returns whether that is all the way."""
        task = self.program.task
        wanted = np.clip(place - task.centre, -task.largest_shift, task.largest_shift)
        if math.dist(wanted, self._wanted_shift) > _TRACKING_NOISE_METRES:
            self._aim(wanted)
        return math.dist(wanted, place - task.centre) < 3 * _TRACKING_NOISE_METRES

    def stretch(self, start: float, end: float) -> None:
        """Make one run last from `start` to `end`, whatever the joints' limits."""
        self.speed = self._wanted_speed = self.program.duration / (end - start)
        self._now = start if self._now is None else self._now
        self.clock = (self._now - start) * self.speed

    def advance(self, now: float, waiting: bool = False) -> list[DuePress]:
        """Move on to `now`, in seconds, and return the presses on the way.

        The first call starts the run. While `waiting`, the program's clock stands still.
        """
        elapsed, self._now = 0 if self._now is None else max(0, now - self._now), now
        if waiting:
            return []
        if not np.array_equal(shift := self._shift_after(elapsed), self.shift):
            self.shift, self._trajectory = shift, self.program.trajectory(shift)
        self.clock = min(self.length, self.clock + self.speed * elapsed)
        most = _SPEED_CHANGE_PER_SECOND * elapsed
        self.speed += float(np.clip(self._wanted_speed - self.speed, -most, most))

        task, presses = self.program.task, list[DuePress]()
        while True:
            run, button = divmod(self._presses, task.strokes)
            due = run * task.duration + task.times[button]
            if due > self.clock or due >= self.length:
                return presses
            when = float(now - (self.clock - due) / self.speed)
            presses.append(DuePress(when, task.buttons[button], task.places[button] + self.shift))
            self._presses += 1

    def poses(self, times: Floats) -> Floats:
        """The (times, joints) poses at rising times to come, if nothing more is changed."""
        program = self.program
        ahead = 0 * times if self._now is None else times - self._now
        clocks = np.minimum(self.length, self.clock + self.speed * ahead) % program.duration
        coordinates = program.at(self._trajectory, clocks)
        last_shift = self._shift_after(ahead[-1])
        if way := math.dist(last_shift, self.shift):
            shares = np.minimum(1, ahead * self._shift_rate / way)[:, None]
            shifted = program.at(program.trajectory(last_shift), clocks)
            coordinates += shares * (shifted - coordinates)
        return program.surface.poses(coordinates)

    def units(self) -> Floats:
        """The network's state."""
        now = np.array([self.clock % self.program.duration])
        return self.program.at(self.program.states(self.shift), now)[0]

    def _aim(self, shift: Floats) -> None:
        self._wanted_shift = shift
        if self._now is None:
            self.shift, self._trajectory = shift, self.program.trajectory(shift)

    @property
    def _shift_rate(self) -> float:
        """Shifting gets the share of the joints' speed that the strokes leave."""
        return self._fastest_shift * max(_LEAST_SHARE_FOR_SHIFTS, 1 - self.speed / self.fastest)

    def _shift_after(self, seconds: float) -> Floats:
        way, most = math.dist(self._wanted_shift, self.shift), self._shift_rate * seconds
        if way <= most:
            return self._wanted_shift
        return self.shift + (self._wanted_shift - self.shift) * most / way
