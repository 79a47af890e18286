"""Telling an arm at rest from one that moves, and the waits within a motion."""

import logging
from collections.abc import Sequence

import numpy as np

from ff_model.arrays import Flags, Floats, Integers
from ff_model.data.channels import Roles
from ff_model.data.noise import noise_of
from ff_model.data.recording import Recording, bridge_gaps
from ff_model.errors import InputError, listing

# The units are not known, so a range is set against the size of the values. An encoder's flicker
# and a joint's sag stay below this share.
_FLICKER = 0.004
# White noise spans less than this many standard deviations, and no line in its spectrum has this
# many times the median power. Fewer steps than these have no spectrum to speak of.
_RANGE_OF_NOISE, _PEAK_OF_NOISE, _FEWEST_STEPS = 10, 40, 24
# A wait lies between two motions if some channel covers this share of its range on each side.
_SOME_MOTION = 0.2


def require_motion(recordings: Sequence[Recording]) -> None:
    """Raise InputError unless something moves in a take of each behaviour."""
    seen: set[str] = set()
    for take in recordings:
        if take.name not in seen and (moving := _moving(take.values)).any():
            seen.add(take.name)
            if not moving[[*Roles.of(take.channels, take.joints).controlled.values()]].any():
                logging.getLogger(__name__).warning(
                    "%s: The arm is at rest. All that changes is %s.",
                    take,
                    listing(np.array(take.channels)[moving]),
                )
    if still := next((take for take in recordings if take.name not in seen), None):
        raise InputError(f"Nothing moves in {still} but for noise, so there is nothing to learn.")


def shortened_waits(take: Recording, kept: Integers) -> list[tuple[float, float]]:
    """The start and the seconds of each stretch that `kept` skips between two motions."""
    values = take.values
    skips = [(kept[i], kept[i + 1]) for i in np.flatnonzero(np.diff(kept) > 1)]
    least = np.where(_moving(values), _SOME_MOTION * _ranges(values), np.inf)
    return [
        (start / take.rate, (end - start - 1) / take.rate)
        for start, end in skips
        if np.isfinite(values[(start + end) // 2]).any()
        and all((_ranges(side) > least).any() for side in (values[: start + 1], values[end:]))
    ]


def _moving(values: Floats) -> Flags:
    """Whether each channel moves by more than flicker and noise."""
    values = bridge_gaps(values)
    ranges, sizes = _ranges(values), np.abs(values).max(axis=0)
    moving = ranges > _FLICKER * np.maximum(sizes, min(1, np.median(sizes)))
    if len(values) < _FEWEST_STEPS:
        return moving
    # A quick rhythm is as rough as noise, but its spectrum is not flat.
    power = np.abs(np.fft.rfft(values, axis=0)[1:]) ** 2
    rhythm = power.max(axis=0) > _PEAK_OF_NOISE * np.median(power, axis=0)
    return moving & (rhythm | (ranges > _RANGE_OF_NOISE * noise_of([values])))


def _ranges(values: Floats) -> Floats:
    return np.fmax.reduce(values) - np.fmin.reduce(values)
