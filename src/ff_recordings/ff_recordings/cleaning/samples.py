"""Finding bad samples: a glitch, the zeros of a hidden marker, a second source of one joint."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from ff_model.arrays import Flags, Floats
from ff_model.data.noise import noise_of
from ff_model.errors import InputError
from ff_recordings.cleaning.settings import CLEANING
from ff_recordings.notes import brief
from ff_recordings.raw import RawRecording, Stream

_SAMPLED_ROWS, _NEIGHBOURS = 200, 5
_TWO_SOURCES = "Two publishers disagree on {} in {}. Record again with only one of them running."


def ranges(values: Floats) -> Floats:
    """The range of each of (samples, channels), without its highest and lowest twentieth."""
    ordered = np.sort(values[:: 1 + len(values) // _SAMPLED_ROWS], axis=0)
    known, columns = (~np.isnan(ordered)).sum(axis=0), np.arange(values.shape[1])
    with np.errstate(invalid="ignore"):
        own = ordered[known - 1 - known // 20, columns] - ordered[known // 20, columns]
    return np.where(np.isfinite(own), own, 0)


def spans(values: Floats) -> Floats:
    """The size against which each channel's leaps count. Beside it, noise at rest is small."""
    own = ranges(values)
    return np.maximum(own, np.sort(own)[(len(own) - 1) // 2])


def placeholder_rows(values: Floats) -> Flags:
    """The rows of (samples, channels) that have one value, such as 0, and are reached by a leap."""
    same = values[(values == values[:, :1]).all(axis=1), 0]
    zero = (values == (np.median(same) if len(same) and same.all() else 0)).all(axis=1)
    if not zero.any() or len(seen := np.flatnonzero(~zero & ~np.isnan(values).any(axis=1))) < 3:
        return np.zeros(len(values), bool)
    path = values[seen]
    steps = np.abs(np.diff(path, axis=0)).max(axis=1)
    rows = np.flatnonzero(zero)
    after = np.searchsorted(seen, rows)
    beside = np.column_stack([after - 1, after]).clip(0, len(seen) - 1)
    # The step across the run is left out, as the motion goes on while it is hidden.
    around = np.column_stack([after - 3, after - 2, after, after + 1]).clip(0, len(steps) - 1)
    least = np.maximum(
        CLEANING.abrupt * np.median(steps[around], axis=1), CLEANING.leap * ranges(path).max()
    )
    # One channel may leap from a true 0, as a gripper does at the arm's home. Two do not.
    leaps = np.sort(np.abs(path[beside] - values[rows, None]), axis=2)[..., -2:].min(axis=1)
    zero[rows] = (leaps[:, 1] > least) & (leaps[:, 0] > least / 10) & steps.any()
    return zero


def glitches(times: Floats, values: Floats, span: float) -> Flags:
    """The samples of one channel, without gaps, that leap away and straight back."""
    bad, steps = np.zeros(len(values), bool), np.diff(values)
    leaps = np.flatnonzero(np.abs(steps) > CLEANING.leap * span)
    if len(leaps) < 2 or len(values) < 2 * _NEIGHBOURS or np.isin(values, (0, 1)).all():
        return bad
    sizes = np.abs(steps)
    noise = CLEANING.noise_margin * noise_of([values[:, None]])[0]
    least = max(noise, CLEANING.least_glitch * max(1, abs(float(np.median(values)))))
    # An encoder at rest flickers by its finest step.
    tick = sizes[sizes > 0].min()
    flickers = np.sum((sizes > 0) & (sizes < 1.5 * tick)) > 2 * _NEIGHBOURS
    leaps = leaps[sizes[leaps] > max(least, CLEANING.abrupt * tick * flickers)]
    away, back = leaps[:-1], leaps[1:]
    size = np.minimum(np.abs(steps[away]), np.abs(steps[back]))
    period = np.median(np.diff(times))
    short = (back - away == 1) | ((back - away) * period < 1.01 * CLEANING.glitch_seconds)
    short |= (back - away <= 3) & (size > 2 * span)
    near = np.arange(1, _NEIGHBOURS + 1)
    around = np.hstack([away[:, None] - near, back[:, None] + near]).clip(0, len(steps) - 1)
    calm = np.quantile(np.abs(steps[around]), 0.7, axis=1) if len(away) else size
    returns = np.abs(values[back + 1] - values[away]) < size / 2
    found = short & returns & (steps[away] * steps[back] < 0) & (size > CLEANING.abrupt * calm)
    for first, last in zip(away[found], back[found], strict=True):
        # Between two glitches, good samples also leap away and back.
        bad[first + 1 : last + 1] = period < CLEANING.slowest_seconds and not bad[first]
    return bad


def bad_ends(values: Floats, span: Floats) -> Iterator[int]:
    """The first or last row of (samples, channels), if most channels leap there."""
    for row, own in ((0, values), (len(values) - 1, values[::-1])):
        steps = np.abs(np.diff(own[: _NEIGHBOURS + 2], axis=0))
        if len(values) > 4 * _NEIGHBOURS:
            least = np.maximum(CLEANING.noise_margin * steps[1:].max(axis=0), span / 2)
            if np.sum(steps[0] > least) > max(1, len(span) / 2):
                yield row


def takes_turns(values: Floats, span: float) -> bool:
    """Whether a joint's samples go to and fro between two paths, each of which is smooth."""
    if len(values) < 4 * _NEIGHBOURS:
        return False
    before, after = values[1:-1] - values[:-2], values[1:-1] - values[2:]
    away = np.minimum(np.abs(before), np.abs(after)) * (before * after > 0)
    zigzag = away[away > max(CLEANING.leap * span, CLEANING.disagreement)]
    if len(zigzag) < CLEANING.zigzag_share * len(values):
        return False
    nearest = np.min(
        [np.abs(values[lag:][: len(values) - 3] - values[:-3]) for lag in (1, 2, 3)], 0
    )
    steps = np.abs(np.diff(values))
    # A quick rhythm also comes back to where it was, but has steps of every size.
    between = np.mean((steps > 0.2 * np.median(zigzag)) & (steps < 0.5 * np.median(zigzag)))
    return bool(np.median(zigzag) > 20 * np.median(nearest) and between < 0.1)


def two_sources(raw: RawRecording, names: list[str]) -> InputError:
    """The error for channels on which two publishers disagree."""
    return InputError(_TWO_SOURCES.format(brief(names), raw))


def without_stray_source(raw: RawRecording, faults: list[str]) -> list[Stream]:
    """The streams, less one that only ever says 0 of joints that another stream moves.

    Raises InputError if two streams disagree in any other way.
    """
    streams = dict(enumerate(raw.streams))
    for (i, one), (j, other) in combinations(enumerate(raw.streams), 2):
        shared = [name for name in one.names if name in other.names and name in raw.joints]
        if (
            i in streams
            and j in streams
            and (at_odds := [n for n in shared if _differ(one, other, n)])
        ):
            strays = [k for k in (i, j) if not streams[k].values.any()]
            if not strays:
                raise two_sources(raw, at_odds)
            names = brief(streams.pop(strays[0]).names)
            faults.append(f"A second publisher that says only 0 for {names} is left out.")
    start = min(stream.times[0] for stream in streams.values())
    return [replace(each, times=each.times - start) if start else each for each in streams.values()]


def _differ(one: Stream, other: Stream, name: str) -> bool:
    mine, theirs = (each.values[:, each.names.index(name)] for each in (one, other))
    # Publishers that follow one another in time do not disagree.
    after = np.searchsorted(other.times, one.times).clip(1, len(other.times) - 1)
    close = np.abs(other.times[after] - one.times) < 2 * CLEANING.slowest_seconds
    misses = np.abs(mine - np.interp(one.times, other.times, theirs))[close]
    most = CLEANING.disagreement * max(1, ranges(mine[:, None])[0])
    return bool(close.any() and np.mean(misses > most) > 0.2)
