"""The cells of a CSV file, and their values as numbers."""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ff_model.arrays import Floats
from ff_model.errors import InputError
from ff_recordings import limits
from ff_recordings.csv.dialect import MISSING, NUMBER, find_dialect


@dataclass(frozen=True)
class Cells:
    """`data` has the columns by name, and the rows indexed by their line in the file."""

    path: Path
    data: pd.DataFrame
    decimal: str
    has_header: bool

    def is_text(self, name: str) -> bool:
        """Whether a column has words and no number, as a column of labels has."""
        column = self.data[name]
        return (
            not pd.api.types.is_numeric_dtype(column)
            and not column.dropna().astype(str).str.match(NUMBER).any()
        )

    def numbers(self, name: str) -> Floats:
        """A column, NaN where it is empty. Raises InputError at a cell that is not a number."""
        column = self.data[name]
        if not pd.api.types.is_numeric_dtype(column):
            text = column.str.strip().str.replace("−", "-")
            # Among decimal commas a point is ambiguous. Swapping the two makes it an error.
            plain = text.str.translate(str.maketrans(",.", ".,")) if self.decimal == "," else text
            column = pd.to_numeric(plain, errors="coerce")
            if (bad := column.isna() & text.notna() & ~text.isin(MISSING)).any():
                line = bad.idxmax()
                raise InputError(
                    f"{self.path}, line {line}: {text[line]!r} in the column {name} "
                    "is not a number."
                )
        return np.asarray(column, dtype=float)


def read_cells(path: Path) -> Cells:
    """The rows below any title and header. Raises InputError if they cannot be read."""
    try:
        limits.require(path.stat().st_size, limits.CSV_BYTES, "bytes", path)
        dialect = find_dialect(path)
        width = len(dialect.names)
        limits.require(width, limits.COLUMNS, "columns", path)
        with path.open(encoding=dialect.encoding) as file:
            # `skiprows` would follow a title's stray quote into the rows below.
            for _ in range(dialect.first_row):
                file.readline()
            data = pd.read_csv(
                file,
                sep=r"\s+" if dialect.separator == " " else dialect.separator,
                names=range(width + 1),
                index_col=False,
                decimal=dialect.decimal,
                na_values=MISSING,
                skip_blank_lines=False,
                skipinitialspace=True,
                low_memory=False,
                nrows=limits.ROWS + 1,
            )
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (csv.Error, pd.errors.ParserError, UnicodeDecodeError) as error:
        raise InputError(f"The CSV file {path} is damaged: {str(error).strip()}") from error
    data = data.set_axis(data.index + dialect.first_row + 1).dropna(how="all")
    limits.require_rows(path, len(data))
    if (extra := data.pop(width).notna()).any():
        raise InputError(f"{path}, line {extra.idxmax()}: there are more cells than columns.")
    named = {i: name for i, name in enumerate(dialect.names) if name}
    return Cells(path, data[list(named)].rename(columns=named), dialect.decimal, dialect.has_header)
