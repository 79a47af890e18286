"""Finding the times of a CSV file's rows."""

import re

import numpy as np
import pandas as pd

from ff_model.arrays import Floats
from ff_model.errors import InputError
from ff_recordings.csv.cells import Cells

_UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "millis", "milliseconds"), 1e-3),
    **dict.fromkeys(("us", "µs", "usec", "micros", "microseconds"), 1e-6),
    **dict.fromkeys(("ns", "nsec", "nanos", "nanoseconds"), 1e-9),
    **dict.fromkeys(("min", "minutes"), 60.0),
}
_TIME = re.compile(
    r"(?:(?:[%_]*|.* |(?:elapsed|sim|ros|wall|unix)_?)(?:time|time_?stamp|stamp)"
    r"|t|elapsed|datetime)"
    rf"(?:[ _/]*(?:in )?[\[(]?(?P<unit>{'|'.join(_UNITS)})[\])]?)?|seconds|secs?",
    re.IGNORECASE,
)
_CLOCK = re.compile(r"\s*\d+:\d\d(:\d\d)?([.,]\d+)?\s*")
_DATE = re.compile(r"\s*\d{4}-\d\d-\d\d[T ]\d\d:")
# A date in seconds since 1970 is near this; one in milliseconds is a thousand times more.
_EPOCH_SECONDS = 1e9
_FEWEST_ROWS_TO_GUESS = 10
_UNLIKELY_STEP_SECONDS = 2.0


def is_time(name: str) -> bool:
    """Whether a column's name says that it holds times."""
    return _TIME.fullmatch(name) is not None


def read_times(cells: Cells, name: str) -> Floats:
    """A column in seconds from its origin, NaN where it is empty. It must not go backwards."""
    column = cells.data[name]
    first = str(next(iter(column.dropna()), ""))
    if _CLOCK.fullmatch(first) or _DATE.match(first):
        times = _read_clock(cells, name, dated=bool(_DATE.match(first)))
    else:
        times = cells.numbers(name)
        times = times * _unit(name, float(np.nanmax(times, initial=0)))
        _require_likely_seconds(cells, name, times)
    known = np.flatnonzero(np.isfinite(times))
    if (back := np.diff(times[known]) < 0).any():
        line = cells.data.index[known[back.argmax() + 1]]
        raise InputError(f"{cells.path}, line {line}: the time goes backwards.")
    return times


def counts_rows(values: Floats) -> bool:
    """Whether a column goes 0, 1, 2 or the like."""
    return len(values) > 2 and values[0] % 1 == 0 and bool((np.diff(values) == 1).all())


def first_column_is_time(cells: Cells, row_rate: float | None) -> bool:
    """Guess it for a file without a header. Raises InputError if --rate contradicts the guess."""
    name = cells.data.columns[0]
    if cells.is_text(name) or not pd.api.types.is_numeric_dtype(cells.data[name]):
        return bool(_CLOCK.fullmatch(first := str(cells.data[name].iloc[0])) or _DATE.match(first))
    values = cells.numbers(name)
    steps = np.diff(values) * _unit(name, values[0])
    if len(values) < _FEWEST_ROWS_TO_GUESS or not (steps > 0).all():
        return False
    # A clock rises evenly from the first row to the last, which no motion does.
    usual = float(np.median(steps))
    if np.mean(np.abs(steps / usual - 1) < 0.35) < 0.8:
        return False
    if row_rate is None:
        return not counts_rows(values)
    if abs(usual * row_rate - 1) < 0.05 or values[0] > _EPOCH_SECONDS:
        return True
    if counts_rows(values):
        return False
    raise InputError(
        f"{cells.path} has no header, and its first column rises by {usual:.3g} a row, as times "
        f"would, but not at --rate {row_rate:g}. Add a header that says whether it is time."
    )


def _unit(name: str, size: float) -> float:
    if name == "%time":  # As `rostopic echo -p` writes it.
        return 1e-9
    if (match := _TIME.fullmatch(name)) and match["unit"]:
        return _UNITS.get(match["unit"].lower(), 1e-6)
    return next((unit for unit in (1e-9, 1e-6, 1e-3) if size * unit > _EPOCH_SECONDS), 1.0)


def _require_likely_seconds(cells: Cells, name: str, times: Floats) -> None:
    steps = np.diff(times[np.isfinite(times)])
    named = (match := _TIME.fullmatch(name)) and (match["unit"] or name.lower().startswith("sec"))
    if not named and len(steps) and (step := np.median(steps)) >= _UNLIKELY_STEP_SECONDS:
        raise InputError(
            f"The times of {cells.path} are {step:g} apart, which is too slow for a motion in "
            "seconds. Name their unit in the header, as in time_ms or time_s."
        )


def _read_clock(cells: Cells, name: str, dated: bool) -> Floats:
    text = cells.data[name].str.strip().str.replace(",", ".")
    if dated:
        dates = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")
        spans = dates - dates.min()
    else:
        # A spreadsheet shows a short time as minutes and seconds.
        whole = text.where(text.str.count(":") == 2, "0:" + text)
        spans = pd.to_timedelta(whole, errors="coerce")
    if (bad := spans.isna() & text.notna()).any():
        line = bad.idxmax()
        raise InputError(f"{cells.path}, line {line}: {text[line]!r} is not a time.")
    return np.asarray(spans.dt.total_seconds(), float)
