"""Named columns, as the reader of every format but bags hands them on."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ff_model.arrays import Floats, Integers
from ff_model.errors import InputError
from ff_recordings.notes import left_out

NUMBER = re.compile(r"[-+−]?[\d.,]*\d[\d.,]*([eE][-+]?\d+)?")
MISSING = frozenset(
    ["", "-", "–", "?", "NA", "N/A", "#N/A", "n/a", "nan", "NaN", "NAN", "null", "NULL", "None"]
)

Column = NDArray[Any]


@dataclass
class Table:
    """What a file holds. Each step from here to a recording changes it in place.

    Attributes:
        columns: Numbers or text, (rows,), or a vector of numbers in each row, (rows, width).
        lines: Each row's line in the file, for messages. By default they count from 1.
        named: Whether the file names its columns.
        units: Those that the file states, by column.
        rate: The rows a second, if the file states them.
        borrows_rate: As in `RawRecording`.
        episode: The name of the episode, if the file has a table for each.
        joints: The columns that are known to be joints.
        spare: The columns that are channels only if they are asked for.
        vectors: The (rows, width) arrays that were split into these columns.
        faults: A sentence for each thing that was left out or assumed.
    """

    path: Path
    columns: dict[str, Column]
    lines: Integers | None = None
    decimal: str = "."
    named: bool = True
    units: dict[str, str] = field(default_factory=dict)
    rate: float | None = None
    borrows_rate: bool = False
    episode: str = ""
    joints: list[str] = field(default_factory=list)
    spare: set[str] = field(default_factory=set)
    vectors: dict[tuple[str, ...], Column] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def error(self, row: int, cause: str) -> InputError:
        """An error that names a row's place in the file."""
        place = f"row {row + 1}" if self.lines is None else f"line {self.lines[row]}"
        return InputError(f"{self.path}, {place}: {cause}.")

    def leave_out(self, names: list[str], reason: str) -> None:
        """Make columns spare, and say so."""
        if names:
            self.spare.update(names)
            self.faults.append(left_out(names, reason))

    def first(self, name: str) -> str:
        """The text of a column's first cell that is not empty."""
        return str(next((cell for cell in self.columns[name] if not pd.isna(cell)), ""))

    def is_text(self, name: str) -> bool:
        """Whether a column has words and no number, as a column of labels has."""
        if (column := self.columns[name]).dtype.kind in "biuf":
            return False
        cells = [str(cell).strip() for cell in pd.unique(column) if not pd.isna(cell)]
        return bool(cells) and not any(map(NUMBER.fullmatch, cells))

    def matrix(self, names: list[str]) -> Floats:
        """(rows, names). Copying column by column is slower than loading, so vectors stay whole."""
        starts, parts, done = {own[0]: own for own in self.vectors}, [], 0
        while done < len(names):
            own = starts.get(names[done], ())
            whole = own and own == tuple(names[done : done + len(own)])
            parts.append(self.vectors[own] if whole else self.numbers(names[done])[:, None])
            done += parts[-1].shape[1]
        if len(parts) == len(names):
            return np.array([part[:, 0] for part in parts], float).T
        return np.asarray(parts[0], float) if len(parts) == 1 else np.hstack(parts, dtype=float)

    def numbers(self, name: str) -> Floats:
        """A column, NaN where it is empty. Raises InputError at a cell that is not a number."""
        if (column := self.columns[name]).dtype.kind in "biuf":
            return column.astype(float, copy=False)
        cells = pd.Series(column).fillna("").astype(str).str.strip()
        text = cells.str.replace("−", "-")
        # Among decimal commas a point is ambiguous. Swapping the two makes it an error.
        plain = text.str.translate(str.maketrans(",.", ".,")) if self.decimal == "," else text
        values = np.asarray(pd.to_numeric(plain, errors="coerce"), float)
        if (bad := np.isnan(values) & ~text.isin(MISSING).to_numpy()).any():
            row = int(bad.argmax())
            raise self.error(row, f"{cells[row]!r} in the column {name} is not a number")
        return values
