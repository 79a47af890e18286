"""The constants that shape how a task is read. None has a unit of length.

A take's *size* is the diagonal of the box that holds its hand's path.
"""

import math
from typing import NamedTuple


class TaskSettings(NamedTuple):
    """One set serves every task."""

    sigmas: float = 4.0
    """A difference of this many times a sensor's noise is real."""

    still: float = 0.015
    """Of the size: a thing that stays within this has not moved, however exact its sensor."""

    bump: float = 0.2
    """Of the longest way that any thing goes: a shorter one, with no grasp, was an accident."""

    near: float = 0.25
    """Of the size: a hand that goes further from a thing than this has left it."""

    grip_change: float = 0.25
    """Of the gripper's range: less is neither a grasp nor a release."""

    slight_opening: float = 0.06
    """Of that range: this much is a release too, once the thing is where it stays."""

    visit: float = 1 / 3
    """A hand has gone to a thing if it comes within this share of its distance before and after."""

    brought: tuple[float, float, float] = (0.4, 0.75, 0.9)
    """The share of their distance that may be left when a thing was brought to another.

    They are for one that is slid, set down, or held to the end. What is carried may be a tool,
    whose handle stays far from where it works.
    """

    height_weight: float = 0.5
    """How much height counts in a distance. Hands hover, and things lie on each other."""

    blend: tuple[float, float] = (0.1, 0.55)
    """The part of the way between two frames over which one gives way to the other.

    Before and after it the motion is rigid, so that lifting off and setting down keep their shape.
    """

    overrule: float = 2.0
    """The takes overrule a frame's prior if they scatter this many times less in another."""

    odd: tuple[float, float] = (0.15, 0.3)
    """Of the size: a take this near the typical one is always kept, and one this far never is."""

    touch: float = 0.1
    """Of the size: this near to a key, the hand itself may move the thing."""

    outcome: float = 0.08
    """Of the size: how far from its taught end a thing may be left, if the takes all agree."""

    short: float = 0.1
    """Of its way: how short of its end a lever or a drawer may stop, since that end matters."""

    spread: float = 1.25
    """Times the takes' own worst miss: how far it may be left if they do not."""

    slip: float = 0.15
    """Of the size: how far a thing may shift in the hand before it counts as lost."""

    least_turn: float = math.radians(20)
    """A thing that turns by less has only wobbled, and one that ends within this has arrived."""

    pause_seconds: float = 1.0
    """A thing that rests for less than this between two strokes is handled once."""

    settle_seconds: float = 0.3
    """Motion that goes on within this time is one motion, and a fault must last this long."""


TASK = TaskSettings()
