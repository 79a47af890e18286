"""From a table to its episodes: which columns are times, which are channels, and which neither."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ff_model.arrays import Floats, Integers
from ff_model.data.recording import require_channels
from ff_model.errors import InputError
from ff_recordings.options import ReadOptions
from ff_recordings.raw import RawRecording, Stream
from ff_recordings.table import fields, ros_exports
from ff_recordings.table.rows import Rows, episodes_by_column, in_order, restarts, widen
from ff_recordings.table.table import Table
from ff_recordings.table.times import counts_rows, find_clocks, join_stamps, read_times

_FRAME = re.compile(r"frame[ _]?(index|idx|id|no|num|number|#)?", re.IGNORECASE)
_COUNTER = re.compile(
    r"(.*[\W_])?(frame#?|index|idx|seq|sequence|samples?|steps?|row|count|counter|tick"
    r"|iter|iteration|cycle|number|n|no\.?|#|id|i|k)_*|__index_level_0__|channel1|unnamed: 0",
    re.IGNORECASE,
)
_BOOKKEEPING = re.compile(
    r"task[ _]index|sub frame|(next[._])?(rewards?|dones?|success)|is_(first|last|terminal)"
    r"|terminals?|terminated|truncated|timeouts|discount",
    re.IGNORECASE,
)
# These are more than a second of rows, at any rate.
_ROWS_SEEN = 10_001
# More rows without a time than this are no accident.
_UNTIMED_SHARE = 0.05
_TASKS = ("task", "task_index")
# A summary beside the data, such as a maximum, fills a row or two of many.
_SUMMARY_ROWS, _SUMMARY_SHARE = 2, 0.02


class _Timed(NamedTuple):
    """Channels that share a time column."""

    names: tuple[str, ...]
    times: Floats
    values: Floats


def recordings_of(table: Table, options: ReadOptions) -> Iterator[RawRecording]:
    """The episodes in a table, with the chosen channels or else all that are of use."""
    if not len(table):
        raise InputError(f"{table.path} has no row of numbers.")
    fields.stand_upright(table)
    fields.unpack_arrays(table)
    ros_exports.spread_joint_names(table)
    fields.name_fields(table)
    ros_exports.name_echoed_columns(table)
    join_stamps(table)
    stamps = ros_exports.take_joints(table, options.topic)
    episodes = episodes_by_column(table)
    clocks = find_clocks(table, options)
    names = _channels(table, clocks, options)
    frames = _frames(table)
    groups = [
        _Timed(tuple(own), times, table.matrix(own))
        for times, own in _by_clock(table, clocks, names, options, stamps, frames)
    ]
    for episode, rows in _split_at_restarts(table, episodes, groups).items():
        if not episode or options.wants(episode):
            yield _episode(table, groups, frames, episode, rows)


def _channels(table: Table, clocks: list[str], options: ReadOptions) -> list[str]:
    def open_names() -> list[str]:
        return [name for name in table.columns if name not in table.spare and name not in clocks]

    words = [name for name in open_names() if table.is_text(name)]
    numbers = [name for name in open_names() if name not in words]
    idle = [name for name in numbers if name not in table.joints and _is_no_signal(table, name)]
    table.leave_out(idle, "they only keep count, or are all but empty")
    widen(table, [name for name in numbers if name not in idle])
    fields.read_switches(table, [name for name in words if name not in table.spare])
    words = [name for name in open_names() if table.is_text(name)]
    table.leave_out([name for name in words if name not in _TASKS], "they hold words")
    names = [name for name in open_names() if name not in words]
    if options.channels:
        asked = [name for name in options.channels if name in table.columns and name not in names]
        require_channels(str(table.path), names + asked, options.channels)
        table.faults[:] = [f for f in table.faults if not f.startswith("Left out")]
    if not (names := list(options.channels or names)):
        raise InputError(
            " ".join([f"{table.path} has no column of numbers to use.", *table.faults])
        )
    return names


def _is_no_signal(table: Table, name: str) -> bool:
    if _BOOKKEEPING.fullmatch(name):
        return True
    if pd.isna(table.columns[name][_SUMMARY_ROWS : _SUMMARY_ROWS + 1]).all():
        filled = pd.notna(table.columns[name])
        if not filled[_SUMMARY_ROWS:].any() and filled.mean() < _SUMMARY_SHARE:
            return True
    if not _COUNTER.fullmatch(name):
        return False
    values = table.numbers(name)
    by = max(1, float(np.median(np.diff(values[:9], append=np.inf))))
    return counts_rows(values, by) or (
        _FRAME.fullmatch(name) is not None and not (values % 1).any()
    )


def _frames(table: Table) -> Integers | None:
    """The file's own numbers of its frames."""
    for name in filter(_FRAME.fullmatch, table.columns):
        if not table.is_text(name) and not ((frames := table.numbers(name)) % 1).any():
            return frames.astype(int)
    return None


def _by_clock(
    table: Table,
    clocks: list[str],
    names: list[str],
    options: ReadOptions,
    stamps: Floats | None,
    frames: Integers | None,
) -> list[tuple[Floats, list[str]]]:
    """The names under their times. Each of several clocks holds for the columns up to the next."""
    ticks = {clock: len(pd.unique(table.columns[clock][:_ROWS_SEEN])) for clock in clocks}
    stopped = [clock for clock in clocks if ticks[clock] < min(2, len(table))]
    table.leave_out(stopped, "they are times that stand still")
    clocks = [clock for clock in clocks if clock not in stopped]
    if not clocks:
        table.borrows_rate = not (options.row_rate or table.rate)
        if not (rate := options.row_rate or table.rate or options.step_rate):
            raise InputError(
                f"{table.path} has no times. Add a column named time, or give its rows a second "
                "with --row-rate, or with --rate to learn at that too."
                + "".join(f" {fault}" for fault in table.faults)
            )
        if frames is not None and counts_rows(frames.astype(float)):
            return [(frames / rate, names)]
        return [(np.arange(len(table), dtype=float) / rate, names)]
    columns = list(table.columns)
    edges = [*map(columns.index, clocks), len(columns)]
    owned = {clock: columns[edges[i] + 1 : edges[i + 1]] for i, clock in enumerate(clocks)}
    if len(clocks) > 1 and all(owned.values()) and set(names) <= set(columns[edges[0] :]):
        times = {clock: read_times(table, clock, options) for clock in clocks}
        if max(map(np.nanmin, times.values())) <= min(map(np.nanmax, times.values())):
            groups = ((times[c], [name for name in names if name in owned[c]]) for c in clocks)
            return [group for group in groups if group[1]]
    finest = max(clocks, key=lambda clock: ticks[clock])
    table.leave_out([clock for clock in clocks if clock != finest], f"{finest} is the time")
    return [(_restamped(read_times(table, finest, options), stamps), names)]


def _restamped(times: Floats, stamps: Floats | None) -> Floats:
    if stamps is None or not (stamped := np.isfinite(stamps + times)).any():
        return times
    # A row without a stamp gets its own time, shifted as those of the stamped rows nearby are.
    offsets = np.interp(times, times[stamped], (stamps - times)[stamped])
    return np.where(stamped, stamps, np.maximum.accumulate(times + offsets))


def _split_at_restarts(
    table: Table, episodes: dict[str, Rows], groups: list[_Timed]
) -> dict[str, Rows]:
    split: dict[str, Rows] = {}
    for episode, rows in episodes.items():
        if len(groups) > 1 or len(parts := restarts(groups[0].times[rows])) == 1:
            split[episode] = rows
            continue
        own = np.arange(len(table))[rows]
        split |= {f"{episode}.{i}".lstrip("."): own[part] for i, part in enumerate(parts)}
    if len(split) > len(episodes):
        table.faults.append(f"Its time starts again, so it is read as {len(split)} episodes.")
    return split


def _episode(
    table: Table, groups: list[_Timed], frames: Integers | None, episode: str, rows: Rows
) -> RawRecording:
    faults, streams, numbers = list(table.faults), [], []
    for names, every_time, every_value in groups:
        times, values = every_time[rows], every_value[rows]
        own = None if frames is None else frames[rows]
        if not (timed := np.isfinite(times)).all():
            untimed = np.flatnonzero(~timed & np.isfinite(values).any(axis=1))
            if len(untimed) > _UNTIMED_SHARE * len(times) or not timed.any():
                row = np.arange(len(table))[rows][untimed[0] if len(untimed) else 0]
                raise table.error(row, "the time is missing")
            faults += [f"Rows without a time are left out: {len(untimed)}."] * bool(len(untimed))
            times, values, own = times[timed], values[timed], _among(own, np.flatnonzero(timed))
        times, values, kept = in_order(times, values, faults)
        streams.append(Stream(names, times, values))
        numbers.append(_among(own, kept))
    start = min(stream.times[0] for stream in streams)
    channels = [name for stream in streams for name in stream.names]
    return RawRecording(
        table.path,
        _behaviour(table, rows),
        [replace(each, times=each.times - start) if start else each for each in streams],
        tuple(name for name in channels if name in table.joints),
        faults=tuple(faults),
        episode=episode,
        frames=numbers[0],
        units={name: unit for name in channels if (unit := table.units.get(name))},
        borrows_rate=table.borrows_rate,
    )


def _among(frames: Integers | None, rows: Rows) -> Integers | None:
    """The numbers of these rows. None stands for 0, 1, 2 and so on."""
    if frames is None:
        return None if isinstance(rows, slice) else rows
    return frames[rows]


def _behaviour(table: Table, rows: Rows) -> str:
    """The task that an episode's rows name, or else the file's name."""
    for name in (name for name in _TASKS if name in table.columns):
        tasks = table.columns[name]
        texts = {" ".join(each.split()) for each in set(tasks[rows]) if isinstance(each, str)}
        if len(texts := texts - {""}) == 1:
            return texts.pop()
        if tasks.dtype.kind in "iu" and tasks.min() < tasks.max():
            return f"{table.path.stem}-{tasks[rows][0]}"
    return table.path.stem
