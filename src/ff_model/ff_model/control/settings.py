"""The constants that shape how the lower level generates and recognises motion.

A *half range* is the unit of scaled values: half of the range that a channel was taught in.
"""

import math
from typing import NamedTuple


class ControlSettings(NamedTuple):
    """One set serves every model."""

    look_ahead_steps: int = 24
    """How many steps are generated at a time, since one call costs more than a few steps do."""

    state_margin: float = 0.25
    """In half ranges: how far the state may leave what was taught, as under an untaught bias."""

    whole_step_share: float = 0.95
    """A period that makes this share of its motion counts as whole, to keep the taught timing."""

    widest_joint_radians: float = math.pi
    """Joints whose half range is greater than this are taken to be in another unit than radians."""

    rule_future_seconds: float = 0.5
    """How far ahead the paper's Eq. 4 finds the bias. Each further step costs time."""

    program_weight: float = 1e-06
    """The weight of a motor program's steps in recognition.

    The lower level stands still during a program, so any pause would look like one.
    """

    change_seconds: float = 0.6
    """In recognition, a wrong velocity counts like the distance that it covers in this time."""

    least_error: float = 0.03
    """In half ranges: the model trusts its expectation no further, however exact its lessons."""

    rival_margin: float = math.log(2)
    """A rival must halve the error. The best of its many steps does better than that by chance."""

    furthest_join: float = 1.5
    """In half ranges: a rival is not joined at a step where its arm is further away than this."""


CONTROL = ControlSettings()
