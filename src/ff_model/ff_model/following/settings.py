"""The constants that shape how the things are followed, and how a task is tried again.

A *lever* is the distance from the hand to the thing that it pushes.
"""

from typing import NamedTuple


class FollowingSettings(NamedTuple):
    """One set serves every model."""

    lag_seconds: float = 0.35
    """A cheap servo and a cheap camera together may be this late."""

    least_sighting_weight: float = 0.2
    """A resting thing's pose is a running mean, in which a new sighting weighs at least this."""

    unseen_seconds: float = 2.0
    """How long to wait for a thing that is needed and not seen, as something may be in the way."""

    path_seconds: float = 30.0
    """How far ahead a path is checked for things. All of a long one would slow each step down."""

    outcome_seconds: float = 1.0
    """How long an outcome may be missed at the end, or while the thing still moves."""

    hysteresis: float = 1.25
    """In tolerances: what was found in place counts as so up to here, or noise would undo it."""

    tries_by_gripper: int = 3
    """The gripper's width can wrongly suggest an empty hand, so only this many tries rely on it."""

    clearance: float = 2.5
    """The radius to keep from a thing, in levers. A hand is wider than it is thick."""

    joints_to_swivel: int = 5
    """With this many joints a hand can turn on the spot while it stays upright."""

    early_blend_factor: int = 30
    """Multiplies the next frame's weight in a try that aligns early, so it applies at once."""

    steering_seconds: float = 0.25
    """The time constant of a correction, which keeps the tracker's noise out of the command."""

    push_look_ahead: float = 2.0
    """In levers: a pushed thing is aimed at its path this far ahead. Nearer would overshoot."""

    push_slip: float = 0.2
    """In levers: a thing that slips this far sideways is not between fingers, and is steered."""

    widest_push_radians: float = 0.6
    """The most that the hand swings round a thing, or a push turns with one contact side."""

    gentle_speed_share: float = 0.6
    """After a failure a thing is carried at this share of its speed, so as not to drop it."""


FOLLOWING = FollowingSettings()
