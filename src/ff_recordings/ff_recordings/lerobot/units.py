"""From the units of LeRobot's servo arms to radians.

A dataset does not say whether its joints are in degrees or in percent of their calibrated ranges.
But a servo measures whole ticks, so the values lie on a grid. Its step tells the unit, and for
percent also the range, which is all that is needed of the calibration.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ff_description.robot.calibration import GRIPPER, TURN, Motor, read_calibration
from ff_model.arrays import Floats, Integers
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
_SO_GRIPPER_TICKS = 1251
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
    stride = 1 + len(measured) // _SAMPLE
    grips = np.array([name.endswith(GRIPPER) for name in names])
    spans = [_span(own, grip) for own, grip in zip(measured[::stride].T, grips, strict=True)]
    if all(span is None or 20_000 % span == 0 for span in spans):
        spans = [None] * len(names)  # Rounding to decimals makes a grid too.
    faults: list[str] = []
    if not (unit := options.joint_unit or ""):
        gridded = all(span for span, grip in zip(spans, grips, strict=True) if not grip)
        unit = _unit(measured[::stride, ~grips], episodes[::stride], gridded)
    if not unit and options.calibration:
        unit = "percent"
        faults.append(
            "Its joints are taken to be in percent of their ranges. "
            "If they are in degrees, add --joint-unit degrees."
        )
    if unit == "radians":
        small = ~(grips & (np.abs(measured) > math.pi).any(axis=0))
        return unchanged([RADIANS if each else AS_STORED for each in small], [])
    if options.calibration:
        motors = _calibrated(names, options)
        ours = [motors[name].range_max - motors[name].range_min for name in names]
        if unit == "percent" and all(spans) and spans != ours:
            faults.append(
                f"It was recorded with ranges of {listing(map(str, spans))} ticks, but the "
                f"calibration has {listing(map(str, ours))}. Leave that out to use its own."
            )
    else:
        motors = {
            name: Motor(GRIPPER if grip else name, 0, 0, 0, 0, span)
            for name, grip, span in zip(names, grips, spans, strict=True)
            if span and (grip or unit == "percent")
        }
        if unit != "degrees" and not all(n in motors for n in np.array(names)[~grips]):
            if unit:
                raise InputError(
                    "Joints in percent need the arm's calibration file. Give it with --calibration."
                )
            fault = f"Its joints may be in degrees or in percent, so they stay as stored. {_ASK}"
            return unchanged([AS_STORED] * len(names), [fault])
        for name in (n for n in names if so_arm and n.endswith(GRIPPER) and n not in motors):
            motors[name] = Motor(GRIPPER, 0, 0, 0, 0, _SO_GRIPPER_TICKS)
            faults.append(f"{name} is taken to open by 110 degrees. --calibration gives its own.")
    ends, units = [], []
    for name, grip in zip(names, grips, strict=True):
        if name in motors:
            own = "percent" if grip or unit == "percent" else "degrees"
            ends.append(motors[name].radians([0, 1], own))  # type: ignore[arg-type]
        else:
            ends.append(np.array([0, 1 if grip else math.radians(1)]))
        units.append(AS_STORED if grip and name not in motors else RADIANS)
    zero, one = np.transpose(ends)
    by = " by the calibration" if options.calibration else ""
    if unit == "percent" and not by:
        by = " by the ranges that the servos' steps show"
    return Conversion(one - zero, zero, units, [f"Its {unit} became radians{by}.", *faults])


def unchanged(units: list[str], faults: list[str]) -> Conversion:
    """The conversion that leaves joints in these units as they are."""
    return Conversion(np.ones(len(units)), np.zeros(len(units)), units, faults)


def _calibrated(names: Sequence[str], options: ReadOptions) -> dict[str, Motor]:
    assert options.calibration is not None
    motors = read_calibration(options.calibration)
    if lacking := [name for name in names if name not in motors]:
        raise InputError(
            f"The calibration {options.calibration} has no motor {listing(lacking)}. "
            f"It has: {listing(motors)}."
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
    return "degrees" if largest <= 360 else ""


def _span(percent: Floats, gripper: bool) -> int | None:
    """The ticks in a servo's range, if its (rows,) values are whole ticks in percent of that."""
    shares = np.unique(percent[np.isfinite(percent)]) / 100
    shares = shares if gripper else (shares + 1) / 2
    if len(shares) < 2 or (step := np.diff(shares).min()) < 0.99 / TURN:
        return None
    # No joint's range is under 20 degrees.
    spans = (span for span in round(1 / step) + np.array([0, -1, 1]) if TURN / 18 < span < TURN)
    return next((int(span) for span in spans if _is_whole(shares * span).all()), None)


def _is_whole(values: Floats) -> Floats:
    return np.abs(values - np.rint(values)) < _ROUNDING
