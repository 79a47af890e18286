"""From the units of LeRobot's servo arms to radians.

A dataset does not say whether its joints are in degrees or in percent of their calibrated ranges.
But a servo measures whole ticks, so the values lie on a grid. Its step tells the unit, and for
percent also the range, which is all that is needed of the calibration.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np

from ff_description.robot.calibration import GRIPPER, TURN, Motor, Unit, read_calibration
from ff_model.arrays import Flags, Floats, Integers
from ff_model.errors import InputError, listing
from ff_recordings.options import ReadOptions

RADIANS, AS_STORED = "rad", "as stored"

# This many rows show the grid as well as all of them do.
_SAMPLE = 4000
# In ticks. Single precision is ten times finer.
_ROUNDING = 0.002
# Zero is the middle of a range, which may lie between two ticks.
_DEGREES_STEP = 360 / (TURN - 1) / 2
# The SO-101's gripper opens by about 110 degrees.
_SO_GRIPPER = Motor(GRIPPER, 0, 0, 0, 0, 1251)
_ASK = "Give the arm's calibration file with --calibration, or the unit with --joint-unit."


class Conversion(NamedTuple):
    """For each joint, new value = gain * stored value + offset, in its `unit`."""

    gain: Floats
    offset: Floats
    units: list[str]
    faults: list[str]


def conversion(
    names: Sequence[str], measured: Floats, episodes: Integers, options: ReadOptions, so_arm: bool
) -> Conversion:
    """How to get radians from the (rows, joints) positions that servos measured.

    `episodes` is (rows,), and `so_arm` tells that the arm is an SO-100 or SO-101.
    """
    stride, faults = 1 + len(measured) // _SAMPLE, list[str]()
    grips = np.array([name.endswith(GRIPPER) for name in names])
    shown = _shown_motors(names, measured[::stride])
    gridded = all(name in shown or name.endswith(GRIPPER) for name in names)
    unit = options.joint_unit or _unit(measured[::stride, ~grips], episodes[::stride], gridded)
    if unit == "radians":
        percent = grips & (np.abs(measured) > math.pi).any(axis=0)
        return unchanged([AS_STORED if each else RADIANS for each in percent], [])
    if options.calibration:
        motors, by = _calibrated(names, options.calibration), " by the calibration"
        if not unit:
            unit = "percent"
            faults.append("If its joints are in degrees and not percent, add --joint-unit degrees.")
        elif unit == "percent" and (others := _other_ranges(shown, motors)):
            faults.append(
                f"It was recorded with another calibration: {others}. "
                "Without --calibration, its own ranges are used."
            )
    elif unit == "percent" and gridded:
        motors, by = shown, " by the ranges that the servos' steps show"
    elif unit == "degrees":
        motors, by = {name: each for name, each in shown.items() if each.name == GRIPPER}, ""
    elif options.joint_unit:
        raise InputError(f"Joints in {unit} need the arm's calibration file: give --calibration.")
    else:
        fault = f"Its joints may be in {unit or 'degrees or percent'}, and stay as stored. {_ASK}"
        return unchanged([AS_STORED] * len(names), [fault])
    ends, units = [], []
    for name, grip in zip(names, grips, strict=True):
        if grip and so_arm and name not in motors:
            motors[name] = _SO_GRIPPER
            faults.append(f"{name} is taken to open by 110 degrees. --calibration gives its own.")
        if name in motors:
            own = "percent" if grip and unit == "degrees" else unit
            ends.append(motors[name].radians([0, 1], cast(Unit, own)))
        else:
            ends.append(np.array([0, 1 if grip else math.radians(1)]))
        units.append(AS_STORED if grip and name not in motors else RADIANS)
    zero, one = np.transpose(ends)
    faults.insert(0, f"Its joints are converted from {unit} to radians{by}.")
    return Conversion(one - zero, zero, units, faults)


def unchanged(units: list[str], faults: list[str]) -> Conversion:
    """The conversion that leaves joints in these units as they are."""
    return Conversion(np.ones(len(units)), np.zeros(len(units)), units, faults)


def _shown_motors(names: Sequence[str], percent: Floats) -> dict[str, Motor]:
    """The motors whose ranges show in their (rows, joints) values."""
    motors = {}
    for name, own in zip(names, percent.T, strict=True):
        if span := _span(own, grip := name.endswith(GRIPPER)):
            motors[name] = Motor(GRIPPER if grip else name, 0, 0, 0, 0, span)
    # Rounding to decimals makes a grid too.
    return motors if any(20_000 % each.range_max for each in motors.values()) else {}


def _other_ranges(shown: Mapping[str, Motor], motors: Mapping[str, Motor]) -> str:
    spans = {name: motors[name].range_max - motors[name].range_min for name in shown}
    wrong = [name for name in shown if spans[name] % shown[name].range_max]
    return "; ".join(f"{n} spans {shown[n].range_max} ticks, not {spans[n]}" for n in wrong)


def _calibrated(names: Sequence[str], path: Path) -> dict[str, Motor]:
    motors = read_calibration(path)
    if lacking := [name for name in names if name not in motors]:
        raise InputError(
            f"The calibration {path} has no motor {listing(lacking)}. It has: {listing(motors)}."
        )
    return {
        n: replace(motors[n], name=GRIPPER) if n.endswith(GRIPPER) else motors[n] for n in names
    }


def _unit(joints: Floats, episodes: Integers, gridded: bool) -> str:
    """The unit that (rows, joints) values show, or "" if they may be degrees or percent."""
    joints = np.nan_to_num(joints)
    moving = joints.any(axis=1)
    on_grid = _is_whole(joints / _DEGREES_STEP).all(axis=1)
    others = np.unique(episodes[~on_grid])
    in_degrees = np.setdiff1d(episodes[moving], others)
    # One episode may have only a row or two in the sample, and so be on the grid by chance.
    if len(in_degrees) and len(others) and joints.shape[1] > 2:
        raise InputError(
            f"Episode {in_degrees[0]} is in degrees, but episode {others[0]} is not. "
            "Choose those of one unit with --episodes, and name it with --joint-unit."
        )
    largest = np.abs(joints).max(initial=0)
    if len(in_degrees) and not len(others):
        return "degrees"
    if largest <= math.tau:
        return "radians"
    if largest <= 100:
        return "percent" if gridded else ""
    return "degrees" if largest <= 360 else "ticks"


def _span(percent: Floats, gripper: bool) -> int | None:
    """The ticks in a servo's range, if its (rows,) values are whole ticks in percent of that."""
    shares = np.unique(percent[np.isfinite(percent)]) / 100
    shares = shares if gripper else (shares + 1) / 2
    if len(shares) < 2 or (step := np.diff(shares).min()) < 0.99 / TURN:
        return None
    # No joint's range is under 20 degrees.
    spans = (span for span in round(1 / step) + np.array([0, -1, 1]) if TURN / 18 < span < TURN)
    return next((int(span) for span in spans if _is_whole(shares * span).all()), None)


def _is_whole(values: Floats) -> Flags:
    return np.abs(values - np.rint(values)) < _ROUNDING
