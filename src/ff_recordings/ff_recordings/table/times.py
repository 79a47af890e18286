"""Finding a table's time columns, and reading them as seconds."""

import re

import numpy as np
import pandas as pd

from ff_model.arrays import Floats
from ff_model.errors import InputError
from ff_recordings.options import ReadOptions
from ff_recordings.table.table import Table
from ff_recordings.units import SECONDS, unit_of

_UNIT = (
    r"(?:[ _/]*(?:in )?[\[(]?"
    r"(?P<unit>[mnuµμ]?s(?:ecs?)?|[a-z]*?seconds?|millis|micros|nanos|min(?:utes)?)[\])]?)?"
)
_TIME = re.compile(
    r"(?:(?:[%_]*|.* |(?:elapsed|sim|ros|wall|unix)_?)(?:time|time_?stamp|stamp)s?"
    rf"|t|ts|elapsed|date_?time|zeit|temps|tiempo){_UNIT}|(?P<bare>seconds|secs?|millis|micros|ms)",
    re.IGNORECASE,
)
# A name such as cycle_time is a clock only if its column rises.
_MAYBE_TIME = re.compile(
    rf".*(?:time|stamp|clock|date|epoch)s?{_UNIT}|time([\W_].*|steps?)", re.IGNORECASE
)
_WHOLE = re.compile(r"(?P<stem>(?:.*[\W_])?)sec(?:ond)?s?", re.IGNORECASE)
_CLOCK = re.compile(r"\s*(?:[\d./-]+[ T_]+)?(\d+:\d\d(?::\d\d)?(?:[.,]\d+)?)\s*(?:[AP]M)?")
_DATE = re.compile(r"\s*\d{4}-\d\d-\d\d[T ]\d\d:")
# A date in seconds since 1970 is near this; one in milliseconds is a thousand times more.
_EPOCH_SECONDS = 1e9
_FEWEST_ROWS_TO_GUESS = 10
# Rows that are this far apart, and have no unit, may as well be in milliseconds.
_UNLIKELY_STEP_SECONDS = 0.9
# A clock starts again after this many seconds, or twice as many.
_HALF_DAY = 43_200


def join_stamps(table: Table) -> None:
    """Make one column of each pair such as sec and nanosec."""
    for whole in filter(None, map(_WHOLE.fullmatch, list(table.columns))):
        stem = whole["stem"]
        parts = {n: unit_of(n.removeprefix(stem)) for n in table.columns if n.startswith(stem)}
        for part, unit in parts.items():
            if unit in ("ms", "us", "ns") and np.nanmax(table.numbers(part)) * SECONDS[unit] < 1:
                joined = stem[:-1] if stem.endswith("header/stamp/") else f"{stem}time_s"
                seconds = table.numbers(whole.string) + SECONDS[unit] * table.numbers(part)
                table.columns = {
                    joined if name == whole.string else name: seconds if name == whole.string else c
                    for name, c in table.columns.items()
                    if name != part
                }
                break


def find_clocks(table: Table, options: ReadOptions) -> list[str]:
    """The columns that hold times."""
    names = [name for name in table.columns if name not in table.spare]
    if names[:1] == ["channel1"] and not any(map(_TIME.fullmatch, names)):
        if not _first_column_is_time(table, options):
            return []
        table.faults.append("Its first column has no name. It rises evenly, and is taken as time.")
        return names[:1]
    sure = [
        n for n in names if _TIME.fullmatch(n) and (_is_clock(table, n) or not table.is_text(n))
    ]
    others = [name for name in names if name not in sure]
    maybe = [
        n for n in others if _is_clock(table, n) or (_MAYBE_TIME.fullmatch(n) and _rises(table, n))
    ]
    if sure:
        table.leave_out(maybe, "they are other clocks")
    elif maybe:
        table.faults.append(f"Its column {maybe[0]} is taken as the time.")
        table.leave_out(maybe[1:], "they are other clocks")
    return sure or maybe[:1]


def read_times(table: Table, name: str, options: ReadOptions) -> Floats:
    """A column in seconds from its origin, NaN where it is empty."""
    if _is_clock(table, name):
        return _read_clock(table, name)
    times = table.numbers(name)
    match = _TIME.fullmatch(name) or _MAYBE_TIME.fullmatch(name)
    own = match and (match["unit"] or match.groupdict().get("bare"))
    # `rostopic echo -p` writes %time.
    unit = "ns" if name == "%time" else unit_of(own or "") or table.units.get(name)
    if (unit := unit if unit in SECONDS else options.time_unit) is not None:
        return times * SECONDS[unit]
    known = times if (finite := np.isfinite(times)).all() else times[finite]
    if (unit := _unit_of_date(float(known.max(initial=0)))) is not None:
        return times * SECONDS[unit]
    steps = np.abs(np.diff(known[:10_000]))
    if steps.any() and (step := np.median(steps[steps > 0])) >= _UNLIKELY_STEP_SECONDS:
        if rate := options.row_rate or table.rate:
            return times / step / rate
        raise InputError(
            f"The times of {table.path} are {step:g} apart, which is slow for a motion in seconds. "
            "Give their unit with --time-unit, or in the header, as in time_ms. "
            "If they count rows, give --row-rate."
        )
    return times


def counts_rows(values: Floats, by: float = 1) -> bool:
    """Whether a column goes 0, 1, 2, or `by` more each row. It may skip some, and start again."""
    steps = np.diff(values[:10_000])
    return len(values) > 2 and values[0] % 1 == 0 and bool(np.mean(steps == by) > 0.8)


def _unit_of_date(size: float) -> str | None:
    return next((u for u in ("ns", "us", "ms", "s") if size * SECONDS[u] > _EPOCH_SECONDS), None)


def _is_clock(table: Table, name: str) -> bool:
    """Whether a column holds dates, or times of day."""
    kind = table.columns[name].dtype.kind
    if kind != "O":
        return kind in "mM"
    return bool(_CLOCK.fullmatch(first := table.first(name)) or _DATE.match(first))


def _rises(table: Table, name: str) -> bool:
    if table.is_text(name):
        return False
    steps = np.diff(table.numbers(name))
    return bool(np.sum(steps > 0) > 20 * np.sum(steps < 0))


def _first_column_is_time(table: Table, options: ReadOptions) -> bool:
    """Guess it for a column without a name. Raises InputError if the given rate contradicts it."""
    if table.columns["channel1"].dtype.kind not in "iuf":
        return _is_clock(table, "channel1")
    values = table.numbers("channel1")
    row_rate = options.row_rate or table.rate or options.step_rate
    dated = _unit_of_date(values[0])
    steps = np.diff(values) * SECONDS[dated or options.time_unit or "s"]
    if len(values) < _FEWEST_ROWS_TO_GUESS or not np.mean(steps > 0) > 0.98:
        return False
    # A clock rises evenly from the first row to the last, which no motion does.
    usual = float(np.median(steps))
    if np.mean(np.abs(steps / usual - 1) < 0.35) < 0.8:
        return False
    if dated or options.time_unit or (row_rate and abs(usual * row_rate - 1) < 0.05):
        return True
    if row_rate is None or counts_rows(values):
        return not counts_rows(values)
    raise InputError(
        f"The first column of {table.path} has no name, and rises by {usual:.3g} a row, as times "
        f"would, but not at {row_rate:g} Hz. If it is time, give --time-unit. Add a header if not."
    )


def _read_clock(table: Table, name: str) -> Floats:
    column = pd.Series(table.columns[name])
    if column.dtype.kind in "mM":
        return np.asarray((column - column.min()).dt.total_seconds(), float)
    text = column.astype("string").str.strip().str.replace(",", ".")
    if dated := _DATE.match(table.first(name)):
        dates = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")
        spans = dates - dates.min()
    else:
        # Day and month may be in either order, and the time of day is all that is needed.
        clock = text.str.extract(f"^{_CLOCK.pattern}$")[0]
        # A spreadsheet shows a short time as minutes and seconds.
        whole = clock.where(clock.str.count(":") == 2, "0:" + clock)
        spans = pd.to_timedelta(whole, errors="coerce")
    if (bad := spans.isna() & (text.fillna("") != "")).any():
        raise table.error(bad.idxmax(), f"{text[bad.idxmax()]!r} is not a time")
    times = np.array(spans.dt.total_seconds(), float)
    if not dated:
        times[np.isfinite(times)] = np.unwrap(times[np.isfinite(times)], period=_HALF_DAY)
    return times
