"""What a person does in a simulator: guide the hand, and move the things."""

import math
from typing import Any

import numpy as np

from arm_driver.arms.base import SimulatedArm
from arm_driver.simulation.truth import TruthPublisher
from ff_description.chain import METRES_PER_RADIAN
from ff_description.scene import TABLE_HALF_WIDTH, upright
from ff_interfaces.srv import GuideHand, PlaceObject
from ff_model.arrays import Floats
from ff_model.errors import InputError
from ff_ros.node.services import service_callback
from ff_sim.guiding import Pull, hand_turn, hand_yaw

# However far away a path is, a person pulls no more metres ahead of the hand than this.
_LONGEST_PULL = 0.03
# Under a limit on the speed, how many metres one of each counts as.
_WORTH = {"yaw": METRES_PER_RADIAN, "tilt": METRES_PER_RADIAN, "opening": 0.05}


class SimServices:
    """Serves `sim/guide` and `sim/place`, and publishes what only a simulator knows."""

    def __init__(self, arm: SimulatedArm) -> None:
        self._arm, self._truth = arm, TruthPublisher(arm)
        self._time, self._max_speed, self._times = 0.0, 0.0, np.zeros(0)
        self._path: dict[str, Floats] = {}
        self._grip: Floats | None = None
        self._reached: dict[str, float] = {}
        arm.node.create_service(GuideHand, "sim/guide", service_callback(self._guide))
        arm.node.create_service(PlaceObject, "sim/place", service_callback(self._place))

    def let_go(self) -> None:
        """Take the hand off the arm."""
        self._path, self._grip, self._reached = {}, None, {}
        self._arm.pull_hand(None)

    def update(self, time: float, positions: Floats) -> None:
        """Pull the hand towards where the path is at `time`."""
        passed, self._time = time - self._time, time
        self._truth.publish(time)
        if not self._path:
            return
        chain = self._arm.robot.chain
        hand = chain.frames(positions[: len(chain.names)])[-1]
        goals = {key: float(np.interp(time, self._times, v)) for key, v in self._path.items()}
        place = np.array([goals["x"], goals["y"], goals.get("z", self._arm.scene.hand_height)])
        stride = self._max_speed * max(passed, 0) if self._max_speed > 0 else math.inf
        place = _towards(hand[:3, 3] if self._grip is None else self._grip, place, stride)
        self._grip = _towards(hand[:3, 3], place, _LONGEST_PULL)

        now = {"yaw": hand_yaw(hand, goals.get("yaw", 0)), "tilt": 0.0, "opening": 1.0}
        if gripper := chain.gripper:
            now["opening"] = float(gripper.opening(positions[-1]))
        if gripper and "yaw" in goals:
            last = self._reached.get("yaw", now["yaw"])
            goals["yaw"] = last + math.remainder(goals["yaw"] - last, math.pi)
        for key in goals.keys() & _WORTH:
            last, most = self._reached.get(key, now[key]), stride / _WORTH[key]
            goals[key] = self._reached[key] = min(max(goals[key], last - most), last + most)
        turn = (
            hand_turn(chain, place, goals["yaw"], goals.get("tilt", 0)) if "yaw" in goals else None
        )
        self._arm.pull_hand(Pull(self._grip, turn))
        if gripper and "opening" in goals:
            self._arm.squeeze(gripper.closed + goals["opening"] * (gripper.open - gripper.closed))

    def _guide(self, request: Any, _: Any) -> None:
        times = np.array(request.times)
        path = {key: np.array(getattr(request, key)) for key in ("x", "y", "z", *_WORTH)}
        path = {key: values for key, values in path.items() if len(values)}
        if not path and len(times) == 0:
            self.let_go()
            return
        if not (path.keys() >= {"x", "y"} and (np.diff(times) > 0).all()):
            raise InputError("A path needs an x and a y for each time, and times that rise.")
        for key, values in {"times": times, **path}.items():
            if len(values) != len(times) or not np.isfinite(values).all():
                raise InputError(f"A path needs a finite number in {key} for each time.")
        _require_on_table(path["x"], path["y"], path.get("z", 0))
        if "tilt" in path and "yaw" not in path:
            raise InputError("A path with a tilt needs a yaw too.")
        if "opening" in path and self._arm.robot.chain.gripper is None:
            raise InputError("This arm has no gripper to open.")
        if (np.abs(path.get("opening", 0) - np.array(0.5)) > 0.5).any():
            raise InputError("An opening is from 0, which squeezes, to 1.")
        self._times, self._path, self._max_speed = self._time + times, path, request.max_speed

    def _place(self, request: Any, _: Any) -> None:
        arm, place = self._arm, (request.x, request.y, request.z)
        _require_on_table(*place)
        if not math.isfinite(request.yaw):
            raise InputError("The yaw must be finite.")
        try:
            thing = arm.scene.thing(request.name)
        except ValueError as error:
            raise InputError(str(error)) from error
        if request.z:
            pose = upright([*place[:2], max(request.z, thing.size[2] / 2)], request.yaw)
        else:
            pose = arm.scene.rested(thing.name, place, request.yaw, arm.poses)
        arm.place(thing.name, pose)
        self._truth.publish(self._time)


def _towards(start: Floats, goal: Floats, furthest: float) -> Floats:
    distance = float(np.linalg.norm(goal - start))
    return goal if distance <= furthest else start + (goal - start) * furthest / distance


def _require_on_table(x: Floats | float, y: Floats | float, z: Floats | float) -> None:
    if not (np.abs(np.hstack([x, y, z])) <= TABLE_HALF_WIDTH).all():
        raise InputError(f"That is off the table, which reaches {TABLE_HALF_WIDTH:g} m each way.")
    if np.min(z) < 0:
        raise InputError("That is under the table, whose top is at z = 0.")
