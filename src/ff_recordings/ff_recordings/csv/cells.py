"""Finding the header and the cells in a text table, as people and spreadsheets save one."""

import csv
import mmap
import re
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from ff_model.arrays import Floats
from ff_model.data.recording import unnamed_channels
from ff_model.errors import InputError
from ff_recordings import limits

_LONGEST_LINE = 2**20
_PREAMBLE_LINES = 50
_NUMBER = re.compile(r"[-+−]?[\d.,]*\d[\d.,]*([eE][-+]?\d+)?")
_MISSING = [
    "",
    "-",
    "–",
    "?",
    "NA",
    "N/A",
    "#N/A",
    "n/a",
    "nan",
    "NaN",
    "NAN",
    "null",
    "NULL",
    "None",
]


@dataclass(frozen=True)
class Cells:
    """A table's rows, indexed by their line in the file."""

    path: Path
    frame: pd.DataFrame
    decimal: str
    has_header: bool

    def is_text(self, name: str) -> bool:
        """Whether a column has words and no number, as a column of labels has."""
        column = self.frame[name]
        return (
            not pd.api.types.is_numeric_dtype(column)
            and not column.dropna().astype(str).str.match(_NUMBER).any()
        )

    def numbers(self, name: str) -> Floats:
        """A column, NaN where it is empty. Raises InputError at a cell that is not a number."""
        column = self.frame[name]
        if not pd.api.types.is_numeric_dtype(column):
            text = column.str.strip().str.replace("−", "-")
            # A point among decimal commas groups thousands or is a slip, so it must not parse.
            plain = text.str.translate(str.maketrans(",.", ".,")) if self.decimal == "," else text
            column = pd.to_numeric(plain, errors="coerce")
            if (bad := column.isna() & text.notna() & ~text.isin(_MISSING)).any():
                line = bad.idxmax()
                raise InputError(
                    f"{self.path}, line {line}: {text[line]!r} in the column {name} "
                    "is not a number."
                )
        return np.asarray(column, dtype=float)


def read_cells(path: Path) -> Cells:
    """Skip any title, and name the columns by the header or else `channel1` and so on."""
    try:
        limits.require(path.stat().st_size, limits.TABLE_BYTES, "bytes", path)
        with path.open(encoding="utf-8-sig") as file:
            head = list(islice(iter(partial(file.readline, _LONGEST_LINE), ""), _PREAMBLE_LINES))
            separator, rows, first = _first_data_row(path, head)
            header = _header(path, rows[:first], len(rows[first]))
            names = header or list(unnamed_channels(max(map(len, rows[first:]))))
            limits.require(len(names), limits.COLUMNS, "columns", path)
            decimal = _decimal_mark(path, separator, len("".join(head[:first]).encode()))
            file.seek(0)
            for _ in range(first):
                file.readline()
            frame = pd.read_csv(
                file,
                sep=r"\s+" if separator == " " else separator,
                names=range(len(names) + 1),
                index_col=False,
                decimal=decimal,
                na_values=_MISSING,
                skip_blank_lines=False,
                skipinitialspace=True,
                low_memory=False,
                nrows=limits.ROWS + 1,
            )
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not a bag, nor a table in UTF-8 text.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (csv.Error, pd.errors.ParserError) as error:
        raise InputError(f"The table {path} is damaged: {str(error).strip()}") from error
    frame = frame.set_axis(frame.index + first + 1).dropna(how="all")
    limits.require_rows(path, len(frame))
    if (extra := frame.pop(len(names)).notna()).any():
        raise InputError(f"{path}, line {extra.idxmax()}: there are more cells than columns.")
    named = {i: name for i, name in enumerate(names) if name}
    return Cells(path, frame[list(named)].rename(columns=named), decimal, bool(header))


def _decimal_mark(path: Path, separator: str, start: int) -> str:
    """A comma, if one stands between digits from the byte `start` on and is no separator."""
    # Between commas, only quotes can hold one. Before just three digits it may group thousands.
    pattern = rb'"[-+]?\d+,(\d\d?|\d{4,})"' if separator == "," else rb",(?<=\d,)\d"
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return "," if re.compile(pattern).search(content, start) else "."


def _first_data_row(path: Path, head: list[str]) -> tuple[str, list[list[str]], int]:
    """The separator, the head's rows, and the first of them that is mostly numbers."""
    last = next((line.strip() for line in reversed(head) if re.search(r"\d[^\d]+\d", line)), "")
    separator = next((mark for mark in "\t;|," if mark in last), " " if " " in last else ",")
    rows = [
        line.split() if separator == " " else next(csv.reader([line], delimiter=separator), [])
        for line in head
    ]
    rows = [[cell.strip().strip('"') for cell in row] for row in rows]
    widest = max(map(len, rows), default=0)
    filled = [[cell for cell in row if cell not in _MISSING] for row in rows]
    numeric = [2 * sum(map(bool, map(_NUMBER.fullmatch, row))) > len(row) for row in filled]
    full = [2 * len(row) > widest for row in filled]
    # A date or a number that stands alone above the header is a title.
    first_full = full.index(True) if any(full) else 0
    start = first_full if any(full) and not numeric[first_full] else 0
    for index in range(start, len(rows)):
        if numeric[index] and 2 * len(rows[index]) > widest:
            return separator, rows, index
    raise InputError(f"The table {path} has no row of numbers in its first {len(head)} lines.")


def _header(path: Path, above: list[list[str]], width: int) -> list[str]:
    """The fullest row above the numbers is the header, unless it is a mere title."""
    header = max(above, key=lambda row: sum(map(bool, row)), default=[])
    if 2 * sum(map(bool, header)) <= width:
        return []
    # `export` puts a quote before a name that a spreadsheet would run as a formula.
    names = [re.sub("^'(?=[-+=@])", "", name) for name in [header[0].lstrip("# "), *header[1:]]]
    if repeated := next((name for name in names if name and names.count(name) > 1), None):
        raise InputError(f"The table {path} has two columns named {repeated}.")
    return names
