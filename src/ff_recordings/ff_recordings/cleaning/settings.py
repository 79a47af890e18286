"""The constants that tell a fault in a recording from a motion.

A channel's *span* is its range without its outliers, or the channels' median one if that is more.
"""

from typing import NamedTuple


class CleaningSettings(NamedTuple):
    """One set serves every recording."""

    leap: float = 0.15
    """In spans. A channel with no greater step between two samples is not searched for faults."""

    abrupt: float = 5.0
    """A leap is no motion if it is this many times the steps around it."""

    noise_margin: float = 12.0
    """It must also be this many times the noise, which a long recording's noise never is."""

    least_glitch: float = 0.01
    """A smaller leap, in radians or metres or as a share of the value, does no harm."""

    glitch_seconds: float = 0.1
    """Samples that leap away and back within this time, or a single one, are bad."""

    slowest_seconds: float = 0.15
    """Between samples that are further apart than this, an arm may well go there and back."""

    zigzag_share: float = 0.05
    """If this share of a joint's samples leap away and back, two sources take turns."""

    disagreement: float = 0.05
    """In spans, and at least in radians: two sources of one joint that differ by more disagree."""

    gap_seconds: float = 2.0
    """A time without any sample that is longer than this is told of."""

    same_pose: float = 1 / 6
    """Takes that start a turn apart, to within this share of a turn, start at one pose."""

    other_unit: float = 20.0
    """Values this many times another file's are in another unit. Degrees are 57 times radians."""

    rates: tuple[float, ...] = (20.0, 30.0, 50.0)
    """The steps a second that are tried in turn for a motion that is too quick for the default."""

    lost: float = 0.08
    """In spans: a motion is too quick if a line from one step to the next misses it by this."""

    lost_seconds: float = 0.4
    """It must do so for most of this time, since a jump is missed at any rate."""

    lost_share: float = 0.02
    """And for this share of the take, so that one jerk does not make all learning slower."""

    takes_tried: int = 5
    """So many takes of a behaviour are searched for quick motion."""


CLEANING = CleaningSettings()
