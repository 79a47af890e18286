"""What the first rows of a text file or a sheet say: where the numbers start, and their names."""

import re
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path

import numpy as np
import pandas as pd

from ff_model.arrays import Flags
from ff_model.data.recording import unnamed_channels
from ff_model.errors import InputError
from ff_recordings import limits
from ff_recordings.notes import left_out
from ff_recordings.table.table import MISSING, NUMBER, Column, Table
from ff_recordings.units import unit_of

HEAD_ROWS = 100

Rows = list[list[str]]

_DATE_OR_CLOCK = re.compile(r"[\d./T -]*\d+:\d\d\S*( [AP]M)?")


@dataclass(frozen=True)
class Header:
    """`first_row` counts from 0. `names` is empty if the file has none; the rest is as in Table."""

    first_row: int
    names: list[str]
    units: dict[str, str] = field(default_factory=dict)
    rate: float | None = None
    spare: list[str] = field(default_factory=list)

    def table(self, path: Path, data: pd.DataFrame, decimal: str = ".") -> Table:
        """The table of the rows from `first_row` on, whose index counts from 0."""
        limits.require_rows(path, len(data))
        # Given to the parser, more words for "missing" would slow it on every file.
        cells = [
            (each.mask(each.isin(MISSING)) if each.dtype.kind == "O" else each).to_numpy()
            for _, each in data.items()
        ]
        empty = [pd.isna(column) for column in cells]
        filled = ~np.all(empty, axis=0)
        asides = _asides(cells[0], next(iter(self.names), "")) & filled
        filled &= ~asides
        rows = slice(None) if filled.all() else filled
        own = [*self.names, *[""] * len(cells)]
        columns = {
            own[i] or unnamed: cells[i][rows]
            for i, unnamed in enumerate(unnamed_channels(len(cells)))
            if own[i] or not empty[i].all()
        }
        lines = data.index.to_numpy()[rows] + self.first_row + 1
        table = Table(path, columns, lines, decimal, any(own), dict(self.units), self.rate)
        if asides.any():
            reason = "they are comments or repeat the header"
            lines = data.index[asides] + self.first_row + 1
            table.faults.append(left_out((f"line {line}" for line in lines), reason))
        table.leave_out(self.spare, "they add nothing to the bodies' poses and named markers")
        return table


def first_row_of_numbers(rows: Rows) -> int | None:
    """The first row that is filled with numbers as the last rows are, if there is one."""
    filled = [[cell for cell in row if cell not in MISSING] for row in rows]
    counts = [sum(map(_is_value, row)) for row in filled]
    usual = max(1, *counts[-3:], 0)
    numeric = [2 * n > len(row) or n >= usual for n, row in zip(counts, filled, strict=True)]
    width = max((len(row) for row, n in zip(rows, numeric, strict=True) if n), default=0)
    full = [2 * len(row) > width for row in filled]
    # A date or a number that stands alone above the header is a title.
    start = next((i for i, each in enumerate(full) if each), 0)
    start = 0 if not rows or numeric[start] else start
    for index in range(start, len(rows)):
        if numeric[index] and 2 * len(rows[index]) > width and not rows[index][0].startswith("#"):
            # Without its first, empty cell, such a header could be a row of whole numbers.
            sure = rows[0][:1] == [""] or any("." in c for r in rows[1:2] for c in r)
            return index + (index == 0 and sure and _numbers_its_columns(rows[0]))
    return None


def find_header(path: Path, rows: Rows, first: int) -> Header:
    """The header among the rows above the `first` row of numbers."""
    width = sum(map(bool, rows[min(first, len(rows) - 1)]))
    # Below a row of names alone, one that has a number is data, even if it has more words.
    wide = [i for i, row in enumerate(rows[:first]) if sum(map(bool, row)) >= width]
    last = max((i for i in wide if not any(map(_is_value, rows[i]))), default=None)
    if last is not None and not "".join(rows[last]).startswith("#"):
        first = next((i for i in wide if i > last and not _holds_units(rows[i])), first)
    above = [row for row in rows[:first] if any(row) and not _numbers_its_columns(row)]
    units = above.pop() if above[1:] and _holds_units(above[-1]) else []
    full = [i for i, row in enumerate(above) if 2 * sum(map(bool, row)) > width]
    plain = [i for i in full if not above[i][0].startswith("#")]
    if not full:
        return Header(first, [])
    # The fullest is the header, and of several the last, but a comment only if nothing else is.
    at = max(reversed(plain or full), key=lambda i: min(width, sum(map(bool, above[i]))))
    names = [above[at][0].lstrip("# "), *above[at][1:]]
    if above[at][0] == "#" and len(names) > len(rows[min(first, len(rows) - 1)]):
        names = names[1:]
    # `export` puts a quote before a name that a spreadsheet would run as a formula.
    names = [re.sub("^'(?=[-+=@])", "", name) for name in names]
    if _repeated(names) and at:
        names = _grouped(names, above[at - 1])
    if repeated := _repeated(names):
        raise InputError(f"{path} has two columns named {repeated}.")
    return Header(first, names, units_by_name(names, units))


def carried_on(row: list[str], width: int) -> list[str]:
    """A row in which each empty cell has the text to its left, as merged cells mean."""
    cells: list[str] = [*row, *[""] * width][:width]
    return list(accumulate(cells, lambda left, own: own or left, initial=""))[1:]


def units_by_name(names: list[str], row: list[str]) -> dict[str, str]:
    """The units in a row that lies below these names."""
    return {name: unit for name, unit in zip(names, map(unit_of, row), strict=False) if unit}


def _asides(first_column: Column, name: str) -> Flags:
    """Whether each row is a comment, or the header again, as where two logs were joined."""
    if first_column.dtype.kind != "O":
        return np.zeros(len(first_column), bool)
    return np.array(
        [isinstance(c, str) and (c == name or c[:1] == "#") for c in first_column], bool
    )


def _grouped(names: list[str], above: list[str]) -> list[str]:
    """Names such as x, y, x, y after those of their groups, if that tells them apart."""
    groups = carried_on(above, len(names))
    # A first column of its own, such as the time, belongs to no group.
    groups[0] *= names.count(names[0]) > 1
    longer = [f"{g}_{n}" if g and n else n for g, n in zip(groups, names, strict=True)]
    return names if _repeated(longer) else longer


def _is_value(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell) or _DATE_OR_CLOCK.fullmatch(cell))


def _numbers_its_columns(row: list[str]) -> bool:
    """Whether a row is the header that pandas writes for columns without names."""
    cells = row[row[:1] == [""] :]
    return len(row) > 2 and cells == [*map(str, range(len(cells)))]


def _holds_units(row: list[str]) -> bool:
    cells = [cell for cell in row if cell]
    return 2 * sum(bool(unit_of(cell)) for cell in cells) > len(cells)


def _repeated(names: list[str]) -> str:
    index = pd.Index([name for name in names if name])
    return str(next(iter(index[index.duplicated()]), ""))
