"""Excel and OpenDocument workbooks. Each sheet of numbers is an episode."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from ff_model.errors import InputError
from ff_recordings import limits
from ff_recordings.notes import left_out
from ff_recordings.options import ReadOptions
from ff_recordings.raw import RawRecording
from ff_recordings.table.header import HEAD_ROWS, find_header, first_row_of_numbers
from ff_recordings.table.mocap import mocap_header
from ff_recordings.table.reader import recordings_of
from ff_recordings.table.table import Table

# A sheet with fewer rows of numbers holds notes or settings.
_FEWEST_ROWS = 4


def read_excel(path: Path, options: ReadOptions) -> Iterator[RawRecording]:
    """The episodes in a workbook's sheets."""
    limits.require(path.stat().st_size, limits.WORKBOOK_BYTES, "bytes", path)
    sheets = pd.read_excel(path, None, header=None, engine="calamine")
    found = {name: _table(path, cells) for name, cells in sheets.items() if cells.size}
    tables = {name: each for name, each in found.items() if each and len(each) >= _FEWEST_ROWS}
    if not tables:
        raise InputError(f"{path} has no sheet with rows of numbers.")
    for name, table in tables.items():
        if others := [other for other in found if other not in tables]:
            table.faults.append(left_out(others, "they are sheets without rows of numbers"))
        table.episode = name if len(tables) > 1 else ""
        if not table.episode or options.wants(name):
            yield from recordings_of(table, options)


def _table(path: Path, cells: pd.DataFrame) -> Table | None:
    limits.require(cells.shape[1], limits.COLUMNS, "columns", path)
    head = cells[:HEAD_ROWS].to_numpy(object, na_value="")
    rows = [[str(cell).strip() for cell in row] for row in head]
    if (header := mocap_header(rows)) is None:
        if (first := first_row_of_numbers(rows)) is None:
            return None
        header = find_header(path, rows, first)
    return header.table(path, cells[header.first_row :].reset_index(drop=True).infer_objects())
