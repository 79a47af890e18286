"""Finding the header and the cells in a text table, as people and spreadsheets save one."""

import csv
import io
import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from ff_model.arrays import Floats
from ff_model.errors import InputError
from ff_model.recording import unnamed_channels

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

    def is_text(self, name: str) -> bool:
        """Whether a column has words and no number, as a column of labels has."""
        column = self.frame[name].dropna()
        return (
            not pd.api.types.is_numeric_dtype(column)
            and not column.astype(str).str.match(_NUMBER).any()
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
        text = path.read_text("utf-8-sig")
        head = list(islice(io.StringIO(text), _PREAMBLE_LINES))
        separator, rows, first = _first_data_row(path, head)
        names = _names(path, rows[:first], len(rows[first]))
        body = text[sum(map(len, head[:first])) :]
        decimal = "," if separator != "," and re.search(r"\d,\d", body) else "."
        frame = pd.read_csv(
            io.StringIO("\n" * first + body),
            sep=r"\s+" if separator == " " else separator,
            names=range(len(names) + 1),
            index_col=False,
            decimal=decimal,
            na_values=_MISSING,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
        )
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not a bag, nor a table in UTF-8 text.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (csv.Error, pd.errors.ParserError) as error:
        raise InputError(f"The table {path} is damaged: {str(error).strip()}") from error
    frame = frame.set_axis(frame.index + 1).dropna(how="all")
    if (extra := frame.pop(len(names)).notna()).any():
        raise InputError(f"{path}, line {extra.idxmax()}: there are more cells than columns.")
    named = {i: name for i, name in enumerate(names) if name}
    return Cells(path, frame[list(named)].rename(columns=named), decimal)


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
    for index, row in enumerate(rows):
        filled = [cell for cell in row if cell not in _MISSING]
        numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in filled)
        if 2 * numbers > len(filled) and 2 * len(row) > widest:
            return separator, rows, index
    raise InputError(f"The table {path} has no row of numbers in its first {len(head)} lines.")


def _names(path: Path, above: list[list[str]], width: int) -> list[str]:
    """The fullest row above the numbers is the header, unless it is a mere title."""
    header = max(above, key=lambda row: sum(map(bool, row)), default=[])
    if 2 * sum(map(bool, header)) <= width:
        return list(unnamed_channels(width))
    names = [header[0].lstrip("# "), *header[1:]]
    if repeated := next((name for name in names if name and names.count(name) > 1), None):
        raise InputError(f"The table {path} has two columns named {repeated}.")
    return names
