"""The paper's static planar arm: a shoulder that slides in x and y, and three joints.

Its five commands are states of units, from 0 to 1. The paper gives no sizes, so these are ours.
"""

import math

import numpy as np

from ff_model.arrays import Floats
from ff_model.rnn.compiled import helper
from ff_model.rnn.vector import Tile, full, repeat_row

COMMANDS = 5
LINKS = (0.4, 0.3, 0.3)
SLIDE = 0.8
JOINT_RANGE = math.radians(120)
LOWEST_ANGLES = (math.radians(-30), 0.0, 0.0)


def hand(commands: Floats) -> Floats:
    """The hand's place, (..., 2), for commands (..., 5)."""
    angles = np.cumsum(np.add(LOWEST_ANGLES, JOINT_RANGE * commands[..., 2:]), axis=-1)
    reach = np.stack([np.cos(angles) @ LINKS, np.sin(angles) @ LINKS], axis=-1)
    return SLIDE * (commands[..., :2] - 0.5) + reach


@helper
def hand_in_lanes(commands: Floats) -> tuple[Tile, Tile]:
    """`hand` inside a kernel, for commands in the first rows of a matrix."""
    x = full(SLIDE) * (repeat_row(commands, 0, 0) - full(0.5))
    y = full(SLIDE) * (repeat_row(commands, 1, 0) - full(0.5))
    angle = full(0)
    for joint in range(3):
        turn = full(JOINT_RANGE) * repeat_row(commands, 2 + joint, 0)
        angle = angle + full(LOWEST_ANGLES[joint]) + turn
        cosine, sine = _cosine_and_sine(angle)
        x, y = x + full(LINKS[joint]) * cosine, y + full(LINKS[joint]) * sine
    return x, y


@helper
def _cosine_and_sine(angle: Tile) -> tuple[Tile, Tile]:
    """Taylor's series for an eighth of the angle, doubled three times. Good to 1e-5 within ±6."""
    x = full(1 / 8) * angle
    s = x * x
    sine = x * (full(1) - s * (full(1 / 6) - s * (full(1 / 120) - s * full(1 / 5040))))
    tail = full(1 / 24) - s * (full(1 / 720) - s * full(1 / 40320))
    cosine = full(1) - s * (full(1 / 2) - s * tail)
    for _ in range(3):
        cosine, sine = cosine * cosine - sine * sine, full(2) * sine * cosine
    return cosine, sine
