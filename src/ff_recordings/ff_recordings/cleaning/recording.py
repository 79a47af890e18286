"""Mending one recording, with a sentence for all that is altered or left out."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from ff_model.arrays import Flags, Floats
from ff_model.data import channels
from ff_recordings.cleaning import samples, turns
from ff_recordings.cleaning.settings import CLEANING
from ff_recordings.notes import brief
from ff_recordings.raw import RawRecording, Stream
from ff_recordings.units import unit_in

# This many values stay in the processor's cache.
_BLOCK_VALUES = 2**15
_STRIDE = 16
# What loggers write for no value, with either sign.
_NO_VALUE = (999, 9999, 99_999, 999_999, 9_999_999)
_ENDLESS = "Values such as inf or 9999 in {} are read as missing."
_HIDDEN = "Where {} leap to 0 or one other value together, as if unseen, they are missing."
_UNWRAPPED = "{} wraps by a full turn, and is unwrapped."
_MAY_WRAP = "{} jumps by a full turn, and is kept as it is. If it is an angle, name it in --angles."
_FLIPPED = "The quaternion {} changes sign, and is kept on one hemisphere."
_GLITCH = "Bad samples, which leap away and straight back, are left out of {}."
_REPEATS = "Some samples of {} repeat a time with other values, and are left out."


def cleaned(raw: RawRecording, angles: Collection[str] = ()) -> RawRecording:
    """A recording without its bad samples, jumps of a turn and flips of sign.

    `angles` are channels that are angles beside those that are known to be.
    """
    units = {name: unit for name in raw.channels if (unit := raw.units.get(name) or unit_in(name))}
    known = {*angles, *turns.angles_among(raw.channels, raw.joints, units)}
    raw = replace(raw, units=units, angles=tuple(name for name in raw.channels if name in known))
    faults, notes = list(raw.faults), defaultdict[str, list[str]](list)
    streams = [_mended(raw, each, notes) for each in samples.without_stray_source(raw, faults)]
    faults += [sentence.format(brief(names)) for sentence, names in notes.items() if names]
    return replace(raw, streams=streams, faults=(*faults, *_gaps(streams)))


def _mended(raw: RawRecording, stream: Stream, notes: dict[str, list[str]]) -> Stream:
    if len(stream.times) < 3:
        return stream
    if len(repeats := np.flatnonzero(stream.times[1:] == stream.times[:-1])):
        differ = (np.abs(stream.values[repeats + 1] - stream.values[repeats]) > 0).any(axis=0)
        notes[_REPEATS] += np.array(stream.names)[differ].tolist()
    span = samples.spans(stream.values)
    # Every fault is a leap or a gap, so one pass clears nearly all channels.
    if not (suspects := _leaping(stream.values, CLEANING.leap * span)).any():
        return stream
    names, values = stream.names, np.array(stream.values, float, order="F")
    sizes = np.abs(values)
    marks = np.isin(sizes, _NO_VALUE)
    marks &= sizes > 2 * np.fmax.reduce(np.where(marks, 0, sizes))
    if (endless := np.isinf(values) | marks).any():
        notes[_ENDLESS] += np.array(names)[endless.any(axis=0)].tolist()
        values[endless] = np.nan
    _hide_placeholders(raw, names, values, suspects, notes)
    for columns in turns.quaternions_among(names, values):
        if (unset := ~values[:, columns].any(axis=1)).any() and not unset.all():
            values[np.ix_(unset, columns)] = np.nan
            notes[_HIDDEN] += [names[column] for column in columns]
        rows = np.flatnonzero(np.isfinite(values[:, columns]).all(axis=1))
        if len(rows) and ((signs := turns.signs(values[np.ix_(rows, columns)])) < 0).any():
            values[np.ix_(rows, columns)] *= signs[:, None]
            notes[_FLIPPED] += [names[column] for column in columns]
    for column in np.flatnonzero(suspects):
        name, rows = names[column], np.isfinite(values[:, column])
        if (
            rows.sum() > 1
            and (missed := turns.missed_turns(values[rows, column], raw.units.get(name, "")))
            is not None
        ):
            if name in raw.angles:
                values[rows, column] += missed
                notes[_UNWRAPPED].append(name)
            elif channels.is_position(name) and not (
                raw.units.get(name) or channels.is_gripper(name)
            ):
                notes[_MAY_WRAP].append(name)
    _hide_glitches(raw, replace(stream, values=values), suspects, notes)
    return replace(stream, values=values)


def _leaping(values: Floats, most: Floats) -> Flags:
    """Whether each channel has a gap, or a step over `most`."""
    found, size = np.zeros(len(most), bool), max(64, _BLOCK_VALUES // len(most))
    room, least = np.empty_like(values[:size]), most.min()
    with np.errstate(invalid="ignore"):
        for start in range(0, len(values) - 1, size):
            block = values[start : start + size + 1]
            steps = np.subtract(block[1:], block[:-1], out=room[: len(block) - 1])
            if not -least <= steps.min() <= steps.max() <= least:
                found |= ~(np.abs(steps).max(axis=0) <= most)
    return found


def _hide_placeholders(
    raw: RawRecording,
    names: tuple[str, ...],
    values: Floats,
    suspects: Flags,
    notes: dict[str, list[str]],
) -> None:
    measured = [i for i, name in enumerate(names) if not name.startswith(channels.COMMAND)]
    joints = [i for i in measured if names[i] in raw.joints or names[i] in raw.angles]
    turned = channels.quaternions(names)
    groups = [group for group in (measured, joints) if len(group) > 2]
    for columns in groups + list(channels.points(names).values()):
        if suspects[columns].any() and (rows := samples.placeholder_rows(values[:, columns])).any():
            # A hidden body's turn is not known either.
            own = [*columns, *turned.get(f"{names[columns[0]][:-1]}q", ())]
            values[np.ix_(rows, own)] = np.nan
            notes[_HIDDEN] += [names[column] for column in own]


def _hide_glitches(
    raw: RawRecording, stream: Stream, suspects: Flags, notes: dict[str, list[str]]
) -> None:
    names, values, span = stream.names, stream.values, samples.spans(stream.values)
    measured = [channels.is_position(n) and not n.startswith(channels.COMMAND) for n in names]
    for row in samples.bad_ends(values, span):
        values[row] = np.nan
        notes[_GLITCH] += names
    at_odds = []
    for column in np.flatnonzero(suspects & measured):
        rows = np.flatnonzero(np.isfinite(values[:, column]))
        own = values[rows, column]
        if names[column] in raw.joints and samples.takes_turns(own, span[column]):
            at_odds.append(names[column])
        elif (bad := samples.glitches(stream.times[rows], own, span[column])).any():
            values[rows[bad], column] = np.nan
            notes[_GLITCH].append(
                f"{names[column]} ({bad.sum()} from {stream.times[rows[bad][0]]:.6g} s on)"
            )
    if at_odds:
        raise samples.two_sources(raw, at_odds)


def _gaps(streams: list[Stream]) -> list[str]:
    times = (
        streams[0].times if len(streams) == 1 else np.sort(np.hstack([s.times for s in streams]))
    )
    # Most recordings have no gap, which a few of their times show.
    if np.diff(times[::_STRIDE], append=times[-1]).max() < CLEANING.gap_seconds:
        return []
    waits = np.diff(times)
    if waits.max() < CLEANING.gap_seconds or waits.max() < 5 * np.median(waits):
        return []
    start, length = times[waits.argmax()], waits.max()
    return [f"It has no sample for {length:.4g} s from {start:.6g} s on. A gap is not learned."]
