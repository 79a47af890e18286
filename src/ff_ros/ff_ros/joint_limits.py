"""Whether a motion fits an arm's limits and, if not, in which unit it seems to be."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ff_description.chain import Chain
from ff_model.arrays import Floats
from ff_model.errors import InputError

# A limp joint can be guided a little past its limit, and a gripper is told to squeeze.
_MARGIN_RADIANS, _MARGIN_STROKES = 0.1, 0.25
# A continuous joint has no limits. Over this many turns at over this many rad/s means a wrong unit.
_MOST_TURNS, _FASTEST = 2, math.pi
_SPEED_WINDOW_SECONDS = 0.1
# LeRobot's scale ends at 100. The rest allows for rounding.
_LEROBOT_LARGEST = 100.5
_CONVERT_ADVICE = "The arm takes radians, and metres for a slide, so convert it."


@dataclass(frozen=True)
class MotionExtent:
    """How far and how fast a motion goes. Each array is (channels,), with NaN where not known.

    Attributes:
        channels: The names of the joints and grippers.
        lowest: Each one's least value, in radians or metres.
        highest: Each one's greatest value.
        fastest: Each one's top speed, in those units a second.
    """

    channels: Sequence[str]
    lowest: Floats
    highest: Floats
    fastest: Floats

    @classmethod
    def of(cls, channels: Sequence[str], paths: Sequence[Floats], rate: float) -> "MotionExtent":
        """The extent of (steps, channels) paths, which may have gaps, at `rate` steps a second."""
        lag, poses = max(1, round(_SPEED_WINDOW_SECONDS * rate)), np.vstack(paths)
        changes = np.vstack([np.abs(path[lag:] - path[:-lag]) for path in paths])
        fastest = np.fmax.reduce(changes, initial=0) * rate / lag
        lowest, highest = np.fmin.reduce(poses), np.fmax.reduce(poses)
        return cls(channels, lowest=lowest, highest=highest, fastest=fastest)

    @classmethod
    def from_claim(cls, claim: Any) -> "MotionExtent":
        """The extent in a ClaimArm request. Raises InputError if its lists do not match."""
        lists, count = (claim.lowest, claim.highest, claim.fastest), len(claim.channels)
        if any(len(each) not in (0, count) for each in lists):
            raise InputError("lowest, highest and fastest need a value for each channel, or none.")
        lowest, highest, fastest = (np.array(each or [np.nan] * count) for each in lists)
        return cls(claim.channels, lowest=lowest, highest=highest, fastest=fastest)

    def claim_fields(self) -> dict[str, Any]:
        """The fields of a ClaimArm request."""
        numbers = {name: getattr(self, name).tolist() for name in ("lowest", "highest", "fastest")}
        return {"channels": list(self.channels), **numbers}

    def select(self, names: Sequence[str]) -> Floats:
        """The lowest, highest and fastest of these channels, as three rows."""
        rows = np.array([self.lowest, self.highest, self.fastest])
        return rows[:, [self.channels.index(name) for name in names]]


def require_fit(
    extent: MotionExtent, chain: Chain, grippers: Mapping[str, tuple[float, float]] | None = None
) -> None:
    """Raise InputError if a joint or a gripper would have to pass its limits.

    `grippers` has the lower and the upper limit of each gripper, by its name.
    """
    if not set(chain.names) <= set(extent.channels):
        return  # The driver has its own message for a motion of other joints.
    lowest, highest, fastest = extent.select(chain.names)
    extremes = np.array([lowest, highest])
    beyond = np.fmax(np.fmax(chain.lower - lowest, highest - chain.upper), 0) / chain.radian
    if beyond.max() > _MARGIN_RADIANS:
        joint = int(beyond.argmax())
        misfit = _misfit(
            chain.names[joint],
            lowest[joint],
            highest[joint],
            chain.lower[joint],
            chain.upper[joint],
        )
        raise InputError(f"{misfit} {_likely_unit(extremes, chain, joint)}")
    spinning = (highest - lowest > _MOST_TURNS * math.tau) & (fastest > _FASTEST) & chain.continuous
    if spinning.any():
        joint = int(spinning.argmax())
        raise InputError(
            f"The motion does not fit the arm: {chain.names[joint]} goes from {lowest[joint]:.4g} "
            f"to {highest[joint]:.4g}, at up to {fastest[joint]:.3g} rad/s, and its limit is "
            f"{chain.max_speed[joint]:.3g} rad/s. {_likely_unit(extremes, chain, joint)}"
        )
    for name, (lower, upper) in (grippers or {}).items():
        low, high, _ = extent.select([name])[:, 0] if name in extent.channels else [np.nan] * 3
        if np.fmax(lower - low, high - upper) > _MARGIN_STROKES * (upper - lower):
            raise InputError(
                f"{_misfit(name, low, high, lower, upper)} It seems to be "
                f"{_gripper_unit(low, high)}, so convert it to the gripper's range."
            )


def _misfit(name: str, low: float, high: float, lower: float, upper: float) -> str:
    value = low if lower - low > high - upper else high
    return (
        f"The motion does not fit the arm: {name} goes to {value:.4g}, "
        f"and its limits are {lower:.3g} to {upper:.3g}."
    )


def _likely_unit(extremes: Floats, chain: Chain, joint: int) -> str:
    """A sentence on the unit, from the (2, joints) extremes and the joint that fits worst."""
    if chain.sliding[joint]:
        in_metres = extremes[:, joint] / 1000
        if chain.lower[joint] <= in_metres[0] and 0.001 < in_metres[1] <= chain.upper[joint]:
            return f"It seems to be in millimetres. {_CONVERT_ADVICE}"
    turning = ~chain.sliding
    largest = np.fmax.reduce(np.abs(extremes[:, turning]), axis=None, initial=0)
    angles = np.radians(extremes)
    beyond = np.fmax(chain.lower - angles, angles - chain.upper)[:, turning]
    if largest <= math.tau:
        return "It may be in degrees, or from an arm with other limits or other zeros."
    if largest > 360:
        return f"It seems to be in servo ticks. {_CONVERT_ADVICE}"
    if largest > _LEROBOT_LARGEST:
        return f"It seems to be in degrees. {_CONVERT_ADVICE}"
    if (beyond > _MARGIN_RADIANS).any():
        return f"It seems to be in LeRobot's -100 to 100. {_CONVERT_ADVICE}"
    return f"It seems to be in degrees, or in LeRobot's -100 to 100. {_CONVERT_ADVICE}"


def _gripper_unit(low: float, high: float) -> str:
    largest = max(abs(low), abs(high))
    if largest > 360:
        return "in servo ticks"
    if largest > math.tau:
        lerobot = ", or in LeRobot's 0 to 100" if largest <= _LEROBOT_LARGEST else ""
        return f"in degrees or millimetres{lerobot}"
    return "on another gripper's scale, such as 0 to 1"
