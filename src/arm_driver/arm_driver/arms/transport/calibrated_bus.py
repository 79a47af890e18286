"""A bus of Feetech servos, with the file of LeRobot's that is known to be theirs."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arm_driver.arms.transport import feetech_bus as sts
from ff_description.errors import DescriptionError
from ff_description.robot.calibration import TURN, Motor, calibration_folder, read_calibration
from ff_model.arrays import Floats
from ff_model.errors import InputError, listing

FOLLOWER, LEADER = "follower", "leader"
WHOLE_TURN = (0, TURN - 1)

_FOLDERS = {FOLLOWER: "robots", LEADER: "teleoperators"}
_MOTORS = ("shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll", "gripper")


class CalibratedBus(sts.Bus):
    """An SO-100 or SO-101 in the `role` of follower or leader. Arrays are (6,), from its base on.

    LeRobot stores a calibration in the servos too. That shows whose a file is, and without a
    `file` it picks one from LeRobot's folder. Raises InputError if there is none for this arm.
    """

    def __init__(self, port: str, baud_rate: int, role: str, file: str) -> None:
        given = _motors(Path(file)) if file else None
        ids = [motor.id for motor in given] if given else range(1, len(_MOTORS) + 1)
        super().__init__(port, baud_rate, ids)
        self.file, self.motors = (Path(file), given) if given else self._find(role)
        self.require_same_arm()
        self.ends = np.array([motor.ends for motor in self.motors]).T
        """The (2, 6) lowest and highest radians."""
        self.ranges = np.array([(motor.range_min, motor.range_max) for motor in self.motors]).T
        """The same in ticks."""
        self._zeros, self._scales = np.array([(m.zero, m.scale) for m in self.motors]).T

    def radians(self, ticks: NDArray[Any]) -> Floats:
        """The angles of ticks. A servo that is set to count turns has them taken off."""
        return np.asarray((ticks % TURN - self._zeros) / self._scales)

    def ticks(self, radians: Floats) -> NDArray[Any]:
        """The nearest whole ticks."""
        return np.asarray(np.rint(self._zeros + self._scales * radians), int)

    def require_same_arm(self) -> None:
        """Raise InputError unless the file is this arm's. Replugged ports can swap."""
        if misfits := self._misfits(self.motors, self._stored()):
            raise InputError(
                f"{self.file} is of another arm than the one on {self.name}, or is out of date: "
                f"the servos store another calibration for {listing(misfits)}. "
                "Check the port, or run lerobot-calibrate."
            )

    def _find(self, role: str) -> tuple[Path, list[Motor]]:
        stored, folder = self._stored(), calibration_folder()
        for found in sorted(_FOLDERS, key=lambda each: each != role):
            for path in sorted((folder / _FOLDERS[found]).glob("*/*.json")):
                motors = None
                # The folder also has the files of other robots.
                with suppress(InputError):
                    motors = _motors(path)
                if motors is None or self._misfits(motors, stored):
                    continue
                if found == role:
                    return path, motors
                raise InputError(
                    f"The arm on {self.name} is no {role}, but the {found} of {path}. "
                    "Give the follower's port to --port, and the leader's to --leader."
                )
        option = "--calibration" if role == FOLLOWER else "--leader-calibration"
        raise InputError(
            f"No file in {folder} has the calibration of the {role} on {self.name}. "
            f"Run lerobot-calibrate, or name its file with {option}."
        )

    def _stored(self) -> list[tuple[int, ...]]:
        registers = (sts.HOMING_OFFSET, sts.LOWEST_GOAL, sts.HIGHEST_GOAL)
        return list(zip(*map(self.read_confirmed, registers), strict=True))

    def _misfits(self, motors: Sequence[Motor], stored: Sequence[tuple[int, ...]]) -> list[str]:
        """The driver may have opened a servo's range to hold it beyond. Its offset vouches then."""
        return [
            motor.name
            for motor, servo, (offset, *ends) in zip(motors, self.ids, stored, strict=True)
            if (motor.id, motor.homing_offset) != (servo, offset)
            or not (
                ends == [motor.range_min, motor.range_max] or (offset and tuple(ends) == WHOLE_TURN)
            )
        ]


def _motors(path: Path) -> list[Motor]:
    try:
        motors = read_calibration(path)
    except DescriptionError as error:
        raise InputError(str(error)) from error
    if motors.keys() != set(_MOTORS):
        raise InputError(f"{path} is not of an SO-100 or SO-101. It has: {listing(motors)}.")
    return [motors[name] for name in _MOTORS]
