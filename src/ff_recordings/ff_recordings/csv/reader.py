"""Reading a CSV file of times and channels."""

from pathlib import Path

import numpy as np
import pandas as pd

from ff_model.arrays import Floats
from ff_model.data.recording import require_channels
from ff_model.errors import InputError, listing
from ff_recordings.csv.cells import Cells, read_cells
from ff_recordings.csv.ros_exports import RosLayout, ros_layout
from ff_recordings.csv.times import counts_rows, first_column_is_time, is_time, read_times
from ff_recordings.options import ReadOptions
from ff_recordings.raw import RawRecording, Stream

# The names of columns that may merely count the rows.
_COUNTERS = ("frame", "index", "seq", "sample", "step", "row", "n", "no", "no.", "#", "id")
# A summary beside the data, such as a maximum, fills a row or two of many.
_SUMMARY_ROWS, _SUMMARY_SHARE = 2, 0.02


def read_csv(path: Path, options: ReadOptions) -> list[RawRecording]:
    """The chosen channels or, by default, every column of numbers but times and counters."""
    channels, row_rate = options.channels, options.row_rate
    cells, faults = read_cells(path), list[str]()
    layout = ros_layout(cells, options.topic)
    clocks = [name for name in cells.data if is_time(name)]
    if not cells.has_header and first_column_is_time(cells, row_rate):
        clocks = [cells.data.columns[0]]
        faults.append("It has no header. Its first column rises evenly, and is taken as the time.")
    others = [name for name in cells.data if name not in clocks and not cells.is_text(name)]
    defaults = [*layout.joints, *(name for name in others if name not in layout.consumed)]
    if channels:
        require_channels(str(path), [*defaults, *(set(others) & set(channels))], channels)
    elif skipped := [
        n for n in defaults if n not in layout.joints and _is_counter_or_summary(cells, n)
    ]:
        faults.append(f"Left out, as they count rows or are all but empty: {listing(skipped)}.")
        defaults = [name for name in defaults if name not in skipped]
    if not (names := list(channels or defaults)):
        raise InputError(f"{path} has no column of numbers beside its times.")

    groups = _by_clock(cells, clocks, names)
    timed = [(_times(cells, clock, layout, row_rate), group) for clock, group in groups.items()]
    start = min(np.nanmin(times, initial=np.inf) for times, _ in timed)
    streams = [_stream(cells, layout, times - start, group) for times, group in timed]
    joints = tuple(name for name in names if name in layout.joints)
    return [RawRecording(path, path.stem, streams, joints, faults=tuple(faults))]


def _is_counter_or_summary(cells: Cells, name: str) -> bool:
    filled = cells.data[name].notna().to_numpy()
    if not filled[_SUMMARY_ROWS:].any() and filled.mean() < _SUMMARY_SHARE:
        return True
    unnamed_first = not cells.has_header and name == cells.data.columns[0]
    return (unnamed_first or name.lower() in _COUNTERS) and counts_rows(cells.numbers(name))


def _by_clock(cells: Cells, clocks: list[str], names: list[str]) -> dict[str | None, list[str]]:
    """The names under their time column, which holds for the columns up to the next one."""
    if len(clocks) < 2:
        return {next(iter(clocks), None): names}
    columns = list(cells.data)
    edges = [*map(columns.index, clocks), len(columns)]
    owned = {clock: columns[edges[i] + 1 : edges[i + 1]] for i, clock in enumerate(clocks)}
    if not all(owned.values()) or not set(names) <= set(columns[edges[0] :]):
        raise InputError(
            f"{cells.path} has several time columns: {listing(clocks)}. "
            "Keep one, or put each just before the columns that it times."
        )
    groups = {clock: [name for name in names if name in own] for clock, own in owned.items()}
    return {clock: group for clock, group in groups.items() if group}


def _times(cells: Cells, clock: str | None, layout: RosLayout, row_rate: float | None) -> Floats:
    if clock is None:
        if row_rate is None:
            raise InputError(
                f"{cells.path} has no time column. Add one named time, "
                "or give its rows a second with --rate."
            )
        return np.arange(len(cells.data)) / row_rate
    times = read_times(cells, clock)
    if layout.stamps is None or not (stamped := np.isfinite(layout.stamps + times)).any():
        return times
    # A row without a stamp gets its own time, shifted as those of the stamped rows nearby are.
    offsets = np.interp(times, times[stamped], (layout.stamps - times)[stamped])
    return np.where(stamped, layout.stamps, np.maximum.accumulate(times + offsets))


def _stream(cells: Cells, layout: RosLayout, times: Floats, names: list[str]) -> Stream:
    columns = [layout.joints[n] if n in layout.joints else cells.numbers(n) for n in names]
    angles = tuple(
        name in layout.joints or _wraps(c) for name, c in zip(names, columns, strict=True)
    )
    values = np.column_stack(columns)
    if not (timed := np.isfinite(times)).all():
        if (untimed := ~timed & np.isfinite(values).any(axis=1)).any() or not timed.any():
            line = cells.data.index[untimed.argmax()]
            raise InputError(f"{cells.path}, line {line}: the time is missing.")
        times, values = times[timed], values[timed]
    if (np.diff(times) <= 0).any():
        # Rows of one time are one sample, as where each topic has a row of its own.
        merged = pd.DataFrame(values).groupby(times).last()
        times, values = merged.index.to_numpy(), merged.to_numpy(float)
    return Stream(tuple(names), times, values, angles)


def _wraps(values: Floats) -> bool:
    """Whether a column spans just one turn, as an angle that wraps does."""
    known = values[np.isfinite(values)]
    return len(known) > 0 and 1.8 * np.pi < float(np.ptp(known)) <= 2.01 * np.pi
