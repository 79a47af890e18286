"""Reading a table of times and channels."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ff_model.arrays import Floats
from ff_model.errors import InputError, listing
from ff_model.recording import require_channels
from ff_teaching.cells import Cells, read_cells
from ff_teaching.raw import RawRecording, Stream

_UNITS = {"s": 1.0, "sec": 1.0, "secs": 1.0, "seconds": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_TIME = re.compile(
    rf"([%_]*|.* )(?:time|timestamp|stamp)"
    rf"(?:[ _]*[\[(]?(?P<unit>{'|'.join(_UNITS)})[\])]?)?|t|seconds",
    re.IGNORECASE,
)
# A date in seconds since 1970 is near this; one in milliseconds is a thousand times more.
_EPOCH_SECONDS = 1e9


def read_table(path: Path, row_rate: float | None, channels: Sequence[str] | None) -> RawRecording:
    """The chosen channels or, by default, every column of numbers."""
    cells = read_cells(path)
    time_columns = [name for name in cells.frame if _TIME.fullmatch(name)]
    if len(time_columns) > 1:
        raise InputError(f"{path} has several time columns: {listing(time_columns)}. Keep one.")
    if time_columns:
        times = _times(cells, time_columns[0])
    elif row_rate is not None:
        times = np.arange(len(cells.frame)) / row_rate
    else:
        raise InputError(
            f"{path} has no time column. Add one, or give its rows a second with --rate."
        )

    columns = _echoed_joints(cells) or {
        name: name for name in cells.frame if name not in time_columns and not cells.is_text(name)
    }
    require_channels(str(path), list(columns), channels or ())
    names = tuple(channels or columns)
    if not names:
        raise InputError(f"{path} has no column of numbers beside its times.")
    values = np.column_stack([cells.numbers(columns[name]) for name in names])
    return RawRecording(
        path, path.stem, [Stream(names, times, values, tuple(map(_wraps, values.T)))]
    )


def _times(cells: Cells, name: str) -> Floats:
    times, lines = cells.numbers(name), cells.frame.index
    if not (known := np.isfinite(times)).all():
        raise InputError(f"{cells.path}, line {lines[known.argmin()]}: the time is missing.")
    if (back := np.diff(times) < 0).any():
        raise InputError(f"{cells.path}, line {lines[back.argmax() + 1]}: the time goes backwards.")
    match = _TIME.fullmatch(name)
    if match and match["unit"]:
        unit = _UNITS[match["unit"].lower()]
    else:
        unit = next((u for u in (1e-9, 1e-6, 1e-3) if times[0] * u > _EPOCH_SECONDS), 1.0)
    seconds: Floats = (times - times[0]) * unit
    return seconds


def _echoed_joints(cells: Cells) -> dict[str, str]:
    """For the layout of `rostopic echo -p`, the column of each joint's position."""
    joints = {}
    for column in cells.frame:
        position = column.replace("field.name", "field.position")
        if position != column and position in cells.frame:
            if cells.frame[column].nunique() != 1:
                raise InputError(
                    f"The joints of {cells.path} change their order. Give its bag instead."
                )
            joints[str(cells.frame[column].iloc[0])] = position
    return joints


def _wraps(values: Floats) -> bool:
    """Whether a column spans just one turn, as an angle that wraps does."""
    known = values[np.isfinite(values)]
    return len(known) > 0 and 1.8 * np.pi < float(np.ptp(known)) <= 2.001 * np.pi
