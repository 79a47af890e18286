"""The constants that shape the commands to the arm and the grippers.

A *stride* is the most that the hand may move in one period. The *offset* is the difference between
the joints' command and the generated motion.
"""

from typing import NamedTuple


class ActuationSettings(NamedTuple):
    """One set serves every model."""

    slack_radians: float = 0.1
    """Sag and backlash stay within this. Beyond it, something holds or pushes the arm."""

    return_speed: float = 0.4
    """In radians a second: the offset fades no faster, so that a freed arm does not spring back."""

    return_seconds: float = 0.25
    """The time constant with which a small offset fades."""

    waiting_offset: float = 0.35
    """In radians: with a larger offset the motion waits, since it would be far off its path."""

    settled_offset: float = 0.04
    """In radians: a primitive begins only with a smaller offset, so that it starts as taught."""

    trim_radians: float = 0.06
    """A grasp makes up for this much sag and backlash, and so adds little force if it is held."""

    trim_seconds: float = 0.5
    """The time constant of that. It is longer than a cheap servo's lag, or the arm would hunt."""

    ik_iterations: int = 4
    """For each period. The hand moves little in one, so the last solution is nearly the next."""

    least_speed_share: float = 0.25
    """A hand that trails its command slows the motion down to this share, but never stops it."""

    least_servo_share: float = 0.15
    """No servo is taken to cover less of its command in a period, which bounds the lead."""

    carrying_lead: float = 0.5
    """The share of the lead that is kept while carrying. Overshoot would shake a thing loose."""

    arrival_seconds: float = 1.0
    """The longest that the motion waits for a trailing hand to reach the end of a handling."""

    press_gain: float = 0.2
    """A hand that a thing holds back presses harder by this share of its miss in each period."""

    press_strides: int = 4
    """The command leads such a hand by at most this many strides, which bounds its force."""

    dead_steps: int = 3
    """A servo takes this many periods to show any response to a command."""

    resting_speed_share: float = 0.25
    """A gripper below this share of its own top speed has closed on the thing, or has opened."""

    longest_grip_seconds: float = 4.0
    """The arm waits no longer for a gripper, as a noisy one never seems to rest."""


ACTUATION = ActuationSettings()
