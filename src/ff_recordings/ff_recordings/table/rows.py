"""Putting a table's rows in order: episodes, times out of turn, and rows that share a time."""

import re
from itertools import pairwise

import numpy as np
import pandas as pd

from ff_model.arrays import Flags, Floats, Integers
from ff_recordings import limits
from ff_recordings.notes import brief
from ff_recordings.table.table import Table

Rows = slice | Integers

_EPISODE = re.compile(
    r"(episode|ep|demo|demonstration|trial|take|run|traj|trajectory|rollout|rep|repetition)"
    r"[ _.]?(index|idx|id|no|num|number)?",
    re.IGNORECASE,
)
_LAST = re.compile(r"(next[._])?dones?|is_last|terminals?|terminated|truncated|timeouts")
_LABEL = re.compile(r"(.*[ _.])?(id|joint|marker|servo|motor)", re.IGNORECASE)
# Times that go back by more than these seconds, or by most of what has passed, start again.
_RESTART_SECONDS, _FEWEST_STEPS_BACK = 1.0, 5
# If more rows than this share repeat a time, the clock is coarser than the rows.
_COARSE_SHARE = 0.3


def episodes_by_column(table: Table) -> dict[str, Rows]:
    """The rows of each episode that a column such as episode_index names, or such as done ends."""
    for name in filter(_EPISODE.fullmatch, table.columns):
        # An episode may be named in its first row only.
        column = pd.Series(table.columns[name]).ffill().bfill()
        codes, labels = pd.factorize(column)
        whole = labels.dtype.kind != "f" or not (labels % 1).any()
        if whole and 0 < 2 * len(labels) <= len(table):
            table.spare.add(name)
            rows = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
            return {
                str(label).removesuffix(".0"): _as_slice(own)
                for label, own in zip(labels, rows, strict=True)
            }
    flags = [n for n in filter(_LAST.fullmatch, table.columns) if not table.is_text(n)]
    if flags and not table.episode and table.spare.isdisjoint(flags):
        last = np.any([table.numbers(name) == 1 for name in flags], axis=0)
        if len(ends := (1 + np.flatnonzero(last[:-1] & ~last[1:])).tolist()):
            return {str(i): slice(*own) for i, own in enumerate(pairwise([0, *ends, len(table)]))}
    return {table.episode: slice(0, len(table))}


def restarts(times: Floats) -> list[slice]:
    """The stretches of rows between the places at which the time starts again."""
    if (times[1:] >= times[:-1]).all():
        return [slice(0, len(times))]
    known = np.flatnonzero(np.isfinite(times))
    steps = np.diff(times[known])
    back, cuts = np.flatnonzero(steps < 0), []
    if 0 < len(back) < len(steps) / 4:
        usual = _FEWEST_STEPS_BACK * np.median(steps)
        for i in back:
            before, after = times[known[max(0, i - 1) : i + 1]], times[known[i + 1 : i + 3]]
            # One wrong time is no new start.
            fall, passed = before.min() - after.max(), before[-1] - np.nanmin(times)
            if fall > max(usual, min(_RESTART_SECONDS, passed / 2)):
                cuts.append(int(known[i + 1]))
    return [slice(*ends) for ends in pairwise([0, *cuts, len(times)])]


def widen(table: Table, names: list[str]) -> None:
    """Where rows take turns among joints or things, give each its own copy of these columns."""
    for label in (n for n in table.columns if n not in table.spare):
        column = table.columns[label]
        if not (table.is_text(label) or (_LABEL.fullmatch(label) and column.dtype.kind in "iu")):
            continue
        codes, parts = pd.factorize(column)
        if not 1 < len(parts) < len(codes) / 3 or np.mean(codes[1:] != codes[:-1]) < 0.9:
            continue
        values, wide = {name: table.numbers(name) for name in names if name != label}, {}
        limits.require_channel_count(table.path, len(parts) * len(values), len(codes))
        for code, part in enumerate(parts):
            own = part if table.is_text(label) else f"{label}{part}"
            for name, each in values.items():
                bare = len(values) == 1 or name.lower() in ("position", "pos", "angle")
                wide[own if bare else f"{own}_{name}"] = np.where(codes == code, each, np.nan)
        table.columns |= wide
        table.spare |= {label, *values}
        table.faults.append(
            f"Its rows take turns by {label}, so each has its channels: {brief(wide)}."
        )
        return


def in_order(times: Floats, values: Floats, faults: list[str]) -> tuple[Floats, Floats, Rows]:
    """Rising times, their (rows, channels) values, and the row that each came from."""
    if (times[1:] > times[:-1]).all():
        return times, values, slice(None)
    rows = np.arange(len(times))
    if (np.diff(times) < 0).any():
        if (stray := _stray(times)).any():
            faults.append(
                f"Rows whose time is far from their neighbours' are left out: {stray.sum()}."
            )
            rows = rows[~stray]
        if (np.diff(times[rows]) < 0).any():
            faults.append("Its times go backwards in places, so its rows are sorted.")
            rows = rows[np.argsort(times[rows], kind="stable")]
        times, values = times[rows], values[rows]
    if not (repeats := np.diff(times) == 0).any():
        return times, values, rows
    groups = pd.DataFrame(values).groupby(times)
    merged = groups.last()
    if ((groups.first() != merged) & merged.notna()).any(axis=None):
        if (groups.count().max(axis=1) - 1).clip(0).sum() > _COARSE_SHARE * len(times):
            faults.append("Its clock is coarser than its rows, which are spread over each tick.")
            return _spread(times), values, rows
        faults.append(f"{repeats.sum()} rows repeat a time with other values. The last one holds.")
    # Rows of one time are one sample, as where each topic has a row of its own.
    return (
        merged.index.to_numpy(),
        merged.to_numpy(float, copy=True),
        rows[np.append(~repeats, True)],
    )


def _stray(times: Floats) -> Flags:
    """Whether each time is far from the two beside it, which are near each other."""
    before, own, after = times[:-2], times[1:-1], times[2:]
    away = np.minimum(np.abs(own - before), np.abs(own - after))
    return np.pad(away > np.maximum(_RESTART_SECONDS, 3 * np.abs(after - before)), 1)


def _spread(times: Floats) -> Floats:
    ticks, starts, counts = np.unique(times, return_index=True, return_counts=True)
    tick = np.median(np.diff(ticks))
    # The first tick and the last are seen only in part.
    full = counts.astype(float)
    full[[0, -1]] = np.maximum(
        counts[[0, -1]], np.median(counts[1:-1] if len(counts) > 2 else counts.max())
    )
    places = np.arange(len(times)) - np.repeat(starts, counts).astype(float)
    places[: counts[0]] += full[0] - counts[0]
    spans = np.minimum(np.diff(ticks, append=np.inf), tick)
    return times + places * np.repeat(spans / full, counts)


def _as_slice(rows: Integers) -> Rows:
    return slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] + 1 == len(rows) else rows
