"""Where the things are believed to be: steady while they rest, and remembered while hidden."""

import math

from ff_model.arrays import Floats
from ff_model.data import rotations
from ff_model.following.settings import FOLLOWING
from ff_model.task.paths import Pose
from ff_model.task.settings import TASK
from ff_model.task.task import Task


class Belief:
    """The estimated pose of one thing. Of its like `sides`, it takes the nearest to the taught one.

    Attributes:
        pose: None until the thing is seen.
        sighting: Its measured place in this step, (3,), or None.
        moving: Whether it is on the move, so that each sighting is believed at once.
    """

    def __init__(self, task: Task, thing: int, sides: int = 1) -> None:
        self.pose: Pose | None = None
        self.sighting: Floats | None = None
        self.moving = False
        self._body, self._columns = task.body, task.body.roles.things[thing]
        self._band, self._far = task.paths.band(thing), task.slip(thing) / 2
        self._sides, self._taught = sides, task.paths.pose(thing, 0)
        self._jitter, self._last = 0.0, [math.nan] * 3
        self._patience = max(1, round(TASK.settle_seconds * task.paths.rate))
        self._sightings = self._doubts = 0

    @property
    def doubtful(self) -> bool:
        """Whether it has jumped far, and has not yet stayed there long enough to be believed."""
        return self._doubts > 0

    @property
    def is_steady(self) -> bool:
        """Whether it has rested for long enough that more sightings would add little."""
        return self._sightings * FOLLOWING.least_sighting_weight > 1

    def observe(self, measured: Floats) -> None:
        """Take a row of channels, in the recordings' units."""
        place, turn = self._body.position(measured, self._columns), rotations.IDENTITY
        point, turning = place.tolist(), len(self._columns.quaternion) > 0
        if turning:
            turn = rotations.from_quaternions(measured[self._columns.quaternion])
        if not math.isfinite(sum(point) + turn[0, 0]):
            self.sighting, self._doubts, self.moving = None, 0, False
            return
        self.sighting = place
        if turning and self._sides > 1:
            turn = rotations.nearest_alike(turn, (self.pose or self._taught).turn, self._sides)
        if self.pose is None:
            self.pose, self._sightings = Pose(place, turn), 1
            return
        # The camera may be noisier now than in the lessons.
        step = math.dist(point, self._last)
        if step < self._far:
            self._jitter += FOLLOWING.least_sighting_weight * (step - self._jitter)
        away, self._last = math.dist(point, self.pose.place.tolist()), point
        turned = turning and rotations.angle(self.pose.turn, turn) > TASK.least_turn / 2
        if away <= max(self._band, min(2 * self._jitter, self._far)) and not turned:
            self._sightings, self._doubts, self.moving = self._sightings + 1, 0, False
            share = max(1 / self._sightings, FOLLOWING.least_sighting_weight)
            turn = rotations.part_way(self.pose.turn, turn, share) if turning else turn
            if away or turning:
                self.pose = Pose(self.pose.place + share * (place - self.pose.place), turn)
        elif self.moving or (away < self._far and not turned) or self._doubts + 1 >= self._patience:
            self.pose, self._sightings, self._doubts, self.moving = Pose(place, turn), 1, 0, True
        else:
            self._doubts += 1

    def assume(self, pose: Pose) -> None:
        """Take a pose on trust, until the thing is seen again."""
        self.pose, self._sightings = pose, 0
