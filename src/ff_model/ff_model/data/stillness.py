"""Telling an arm at rest from one that moves, and the waits within a motion."""

import logging
from collections.abc import Sequence

import numpy as np

from ff_model.arrays import Flags, Floats, Integers
from ff_model.data.channels import Roles, is_position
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
# A channel that ends this share of its range from its start only drifts, as a motor's heat does.
_DRIFT = 0.7

_LOG = logging.getLogger(__name__)


def require_motion(recordings: Sequence[Recording]) -> None:
    """Raise InputError unless the arm moves in a take of each behaviour, or it feels something."""
    seen: set[str] = set()
    for take in recordings:
        if take.name not in seen and _acts(take):
            seen.add(take.name)
    for still in (take for take in recordings if take.name not in seen):
        if len(changing := np.array(still.channels)[_moving(still.values)]):
            raise InputError(
                f"Nothing moves in {still} but {listing(changing)}: the arm is at rest. "
                "To learn those without the arm, name them in --channels."
            )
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


def _acts(take: Recording) -> bool:
    """Whether the arm moves. Failing that, whether a sense comes and goes, as in a press."""
    roles, moving = Roles.of(take.channels, take.joints), _moving(take.values)
    steered = list(roles.controlled.values())
    # Where no name identifies the arm, every channel is taken for it, even a motor's current.
    arm = [column for column in steered if is_position(take.channels[column])] or steered
    if moving[arm].any():
        return True
    values = bridge_gaps(take.values)
    returns = np.abs(values[-1] - values[0]) < _DRIFT * _ranges(values)
    felt = [c for c in roles.senses + steered if moving[c] and returns[c]]
    if felt:
        names = listing(take.channels[column] for column in felt)
        _LOG.warning("%s: The arm is at rest. All that changes is %s.", take, names)
    return bool(felt)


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
