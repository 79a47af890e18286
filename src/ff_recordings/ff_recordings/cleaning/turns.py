"""Angles and quaternions, whose values jump where the motion does not."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ff_model.arrays import Floats
from ff_model.data import channels
from ff_model.data.recording import Recording
from ff_model.data.rotations import wraps
from ff_recordings.cleaning.settings import CLEANING
from ff_recordings.units import RADIANS

_TURNS = {"rad": math.tau, "deg": 360.0}


def angles_among(
    names: Sequence[str], joints: Collection[str], units: Mapping[str, str]
) -> list[str]:
    """The channels that are known to be angles: by their unit, or else by their role or name."""
    return [
        name
        for name in names
        if (
            units[name] in RADIANS
            if units.get(name)
            else channels.is_angle(name, name.removeprefix(channels.COMMAND) in joints)
        )
    ]


def missed_turns(values: Floats, unit: str) -> Floats | None:
    """What to add to one channel without gaps to unwrap it, or None if it never wraps.

    With no stated `unit`, it is in radians or degrees if it stays within just one such turn.
    """
    for turn in [_TURNS[unit]] if unit in _TURNS else _TURNS.values():
        low, high = values.min() / turn, values.max() / turn
        one_turn = (low > -0.505 and high < 0.505) or (low > -0.005 and high < 1.005)
        if one_turn and (crossings := wraps(values, turn)).any():
            return -turn * np.cumsum(np.append(0, crossings))
    return None


def quaternions_among(names: Sequence[str], values: Floats) -> list[list[int]]:
    """The columns of each quaternion: by their names, or as four in a row of unit length."""
    found = list(channels.quaternions(names).values())
    squares = values[:: 1 + len(values) // 50] ** 2
    taken = {column for columns in found for column in columns}
    for first in range(len(names) - 3):
        columns = [*range(first, first + 4)]
        if taken.isdisjoint(columns) and (np.abs(squares[:, columns].sum(axis=1) - 1) < 0.01).all():
            found.append(columns)
            taken.update(columns)
    return found


def signs(quaternions: Floats) -> Floats:
    """The sign that keeps each of (samples, 4) quaternions, without gaps, near the one before."""
    agreement = np.sum(quaternions[1:] * quaternions[:-1], axis=1)
    return np.cumprod(np.append(1, np.where(agreement < -0.5, -1, 1)))


def on_one_turn(
    takes: Sequence[Recording], angles: Collection[str], like: Recording
) -> list[tuple[Recording, list[str]]]:
    """Each take on the turn and the hemisphere on which `like` starts, and what was moved."""
    if takes[0].robot is not None:
        robot = takes[0].robot
        # A joint with stops cannot be a turn further.
        stopped = np.array(robot.names)[robot.upper - robot.lower < 0.99 * math.tau]
        angles = set(angles) - set(stopped)
    start = dict(zip(like.channels, _start(like.values), strict=True))
    sizes = [
        np.fmax.reduce(np.abs(like.values[:, like.channels.index(n)])) for n in start if n in angles
    ]
    in_radians = bool(sizes) and not np.median(sizes) > 1.5 * math.tau
    moved = []
    for take in takes:
        own, aim = _start(take.values), np.array([start.get(n, np.nan) for n in take.channels])
        shift, sign = np.zeros(len(own)), np.ones(len(own))
        for column in np.flatnonzero(np.abs(aim - own) > math.pi):
            small = in_radians and max(abs(aim[column]), abs(own[column])) < 1.01 * math.tau
            turn = _TURNS["rad" if small else "deg"]
            apart = (aim[column] - own[column]) / turn
            if take.channels[column] in angles and abs(abs(apart) - 1) < CLEANING.same_pose:
                shift[column] = math.copysign(turn, apart)
        for columns in channels.quaternions(take.channels).values():
            sign[columns] = -1 if own[columns] @ aim[columns] < 0 else 1
        names = [take.channels[column] for column in np.flatnonzero((shift != 0) | (sign < 0))]
        moved.append((replace(take, values=sign * take.values + shift) if names else take, names))
    return moved


def _start(values: Floats) -> Floats:
    """The first known value of each channel."""
    return values[np.isfinite(values).argmax(axis=0), np.arange(values.shape[1])]
