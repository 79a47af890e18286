"""What a person does in a simulator: guide the hand, and move the object."""

from typing import Any

import numpy as np

from arm_driver.arms.base import SimulatedArm
from ff_interfaces.srv import GuideHand, PlaceObject
from ff_model.arrays import Floats
from ff_model.errors import InputError
from ff_ros.node.services import service_callback

_TABLE_HALF_WIDTH = 1.0
# However far away a path is, a person pulls no more metres ahead of the hand than this.
_LONGEST_PULL = 0.03


class SimServices:
    """Serves `sim/guide` and `sim/place`."""

    def __init__(self, arm: SimulatedArm) -> None:
        self._arm = arm
        self._path: tuple[Floats, Floats, Floats] | None = None
        self._time, self._max_speed = 0.0, 0.0
        self._grip: Floats | None = None
        arm.node.create_service(GuideHand, "sim/guide", service_callback(self._guide))
        arm.node.create_service(PlaceObject, "sim/place", service_callback(self._place))

    def let_go(self) -> None:
        """Take the hand off the arm."""
        self._path = self._grip = None
        self._arm.pull_hand(None)

    def update(self, time: float, positions: Floats) -> None:
        """Pull the hand towards where the path is at `time`."""
        passed, self._time = time - self._time, time
        if self._path is not None:
            times, x, y = self._path
            place = [float(np.interp(time, times, axis)) for axis in (x, y)]
            goal = np.array([*place, self._arm.scene.hand_height])
            hand = self._arm.limits.chain.hand(positions)
            if self._max_speed > 0:
                grip = hand if self._grip is None else self._grip
                goal = _towards(grip, goal, self._max_speed * passed)
            self._grip = _towards(hand, goal, _LONGEST_PULL)
            self._arm.pull_hand(self._grip)

    def _guide(self, request: Any, _: Any) -> None:
        times, x, y = np.array(request.times), np.array(request.x), np.array(request.y)
        if len(times) == len(x) == len(y) == 0:
            self.let_go()
            return
        if not (
            len(times) == len(x) == len(y)
            and np.isfinite(times).all()
            and (np.diff(times) > 0).all()
        ):
            raise InputError("A path needs an x and a y for each time, and times that rise.")
        _require_on_table(x, y)
        self._path, self._max_speed = (self._time + times, x, y), request.max_speed

    def _place(self, request: Any, _: Any) -> None:
        _require_on_table(request.x, request.y)
        self._arm.place_object(request.x, request.y)


def _towards(start: Floats, goal: Floats, furthest: float) -> Floats:
    distance = float(np.linalg.norm(goal - start))
    return goal if distance <= max(furthest, 0) else start + (goal - start) * furthest / distance


def _require_on_table(x: Floats | float, y: Floats | float) -> None:
    if not (np.abs(np.array([x, y])) <= _TABLE_HALF_WIDTH).all():
        raise InputError(f"That is off the table, which reaches {_TABLE_HALF_WIDTH:g} m each way.")
