"""LeRobot's calibration of an SO-100 or SO-101, which turns each of its units into radians.

The radians are those of the robot `so101`: a joint is at 0 in the middle of its range, and the
gripper is at `GRIPPER_CLOSED` where its jaws meet.
"""

import json
import math
import os
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ff_description.errors import DescriptionError
from ff_description.shapes import Floats

TURN = 4096
"""The ticks in a servo's turn."""
GRIPPER = "gripper"
GRIPPER_CLOSED = -0.174
Unit = Literal["ticks", "percent", "degrees"]
"""Percent of the range is from -100 to 100 for a joint, and from 0 to 100 for the gripper."""

_LARGEST_FILE = 100_000
_IDS = range(254)


@dataclass(frozen=True)
class Motor:
    """One servo's entry. The servo itself subtracts `homing_offset`, so ticks are without it."""

    name: str
    id: int
    drive_mode: int
    homing_offset: int
    range_min: int
    range_max: int

    @property
    def scale(self) -> float:
        """Ticks a radian, negative if the servo counts against its joint."""
        return (-TURN if self.drive_mode else TURN) / math.tau

    @property
    def zero(self) -> float:
        """The ticks at 0 rad."""
        if self.name != GRIPPER:
            return (self.range_min + self.range_max) / 2
        return (self.range_max if self.drive_mode else self.range_min) - self.scale * GRIPPER_CLOSED

    @property
    def ends(self) -> tuple[float, float]:
        """The lowest and the highest radians of the range."""
        low, high = sorted(self.radians([self.range_min, self.range_max], "ticks").tolist())
        return low, high

    def radians(self, values: ArrayLike, unit: Unit) -> Floats:
        """Positions of any shape in radians. LeRobot never gives a gripper in degrees."""
        values = np.asarray(values, float)
        if unit == "percent":
            (low, high), least = self.ends, 0 if self.name == GRIPPER else -100
            return low + (high - low) * (values - least) / (100 - least)
        if unit == "degrees":
            # LeRobot takes a turn for 4095 ticks, and its degrees ignore the drive mode.
            values = (self.range_min + self.range_max) / 2 + values * (TURN - 1) / 360
        return (values - self.zero) / self.scale


def calibration_folder() -> Path:
    """Where LeRobot keeps its files, under `robots/` and `teleoperators/`."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    for variable, below in (
        ("HF_HOME", "huggingface"),
        ("HF_LEROBOT_HOME", "lerobot"),
        ("HF_LEROBOT_CALIBRATION", "calibration"),
    ):
        folder = Path(os.environ.get(variable) or folder / below)
    return folder.expanduser()


def read_calibration(path: Path | str) -> dict[str, Motor]:
    """The motors by name, in the file's order. Raises DescriptionError if it is unusable."""
    try:
        with Path(path).expanduser().open("rb") as file:
            if len(text := file.read(_LARGEST_FILE + 1)) > _LARGEST_FILE:
                raise ValueError(f"it has over {_LARGEST_FILE // 1000} kB")
        return _motors(json.loads(text))
    except OSError as error:
        raise DescriptionError(f"Cannot read the calibration {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise DescriptionError(f"{path} is no usable calibration of LeRobot's: {error}.") from error


def _motors(entries: object) -> dict[str, Motor]:
    if not (isinstance(entries, dict) and entries):
        raise ValueError("it lists no motors")
    if "motor_names" in entries:
        raise ValueError("it has the format of early releases. Run lerobot-calibrate again")
    motors = {name: _motor(name, entry) for name, entry in entries.items()}
    if len({motor.id for motor in motors.values()}) < len(motors):
        raise ValueError("two motors have one id")
    return motors


def _motor(name: str, entry: object) -> Motor:
    keys = [field.name for field in fields(Motor)[1:]]
    for key in keys:
        if not (isinstance(entry, dict) and type(entry.get(key)) is int):
            raise ValueError(f"{name} has no whole number for {key}")
    assert isinstance(entry, dict)
    motor = Motor(name, *(entry[key] for key in keys))
    if motor.id not in _IDS:
        raise ValueError(f"{name} has the id {motor.id}, which no servo can have")
    if not 0 <= motor.range_min < motor.range_max < TURN:
        raise ValueError(
            f"{name} ranges from {motor.range_min} to {motor.range_max}. "
            "Calibrate again, and move it from end to end"
        )
    return motor
