"""CSV files and other delimited text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import TextIO

import chardet
import pandas as pd

from ff_model.errors import InputError
from ff_recordings import limits
from ff_recordings.notes import left_out
from ff_recordings.options import ReadOptions
from ff_recordings.raw import RawRecording
from ff_recordings.table.header import HEAD_ROWS, find_header, first_row_of_numbers
from ff_recordings.table.mocap import VICON_SECTIONS, mocap_header, vicon_section
from ff_recordings.table.reader import recordings_of
from ff_recordings.table.table import Table

# Rows of numbers hold too little text to choose among all encodings.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
# In order of preference: a comma may be a decimal mark, and a space may be padding.
_SEPARATORS = "\t;|, "
# No more than this is read at once, since a file may have gigabytes.
_BLOCK = 2**20
# An array in a cell, as Python prints it. NumPy breaks a long one over several lines.
_ARRAY = re.compile(
    r'"[\[(]+\s*(?:[-+.]?\d|nan)[^"]*(?:"|\Z)'
    r"|(?<![^\s,;|])[\[(]\s*(?:[-+.\de]+|nan)[\s,]+(?:[-+.\d]|nan)[-+.\dena\s,]*(?:[\])]|\Z)"
)


def read_text(path: Path, options: ReadOptions) -> Iterator[RawRecording]:
    """The episodes in a file of delimited text."""
    limits.require(path.stat().st_size, limits.CSV_BYTES, "bytes", path)
    with path.open("rb") as raw:
        encoding = chardet.detect(raw.read(_BLOCK), include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError(
            f"{path} is of no known format, nor text in UTF-8, UTF-16 or Windows-1252."
        )
    with path.open(encoding=encoding) as file:
        sectioned = file.readline(_BLOCK).strip(",;\t\n") in VICON_SECTIONS
        file.seek(0)
        table = _section(path, file.read()) if sectioned else _table(path, file)
    return recordings_of(table, options)


def _section(path: Path, text: str) -> Table:
    text, above, others = vicon_section(text)
    table = _table(path, io.StringIO(text))
    table.lines = None if table.lines is None else table.lines + above
    table.faults += [left_out(others, "they are other sections of the export")] * bool(others)
    return table


def _table(path: Path, file: TextIO) -> Table:
    text = "".join(file.readline(_BLOCK) for _ in range(HEAD_ROWS))
    head = _ARRAY.sub("0", text).removesuffix("\n").split("\n")
    separator = _separator(head)
    rows = [_split(line, separator) for line in head]
    if (header := mocap_header(rows)) is None:
        if (first := first_row_of_numbers(rows)) is None:
            raise InputError(f"{path} has no row of numbers in its first {HEAD_ROWS} lines.")
        header = find_header(path, rows, first)
    width = max(map(len, rows[header.first_row :]), default=0)
    limits.require(max(width, len(header.names)), limits.COLUMNS, "columns", path)
    width = len(header.names) or width
    rest = iter(lambda: file.read(_BLOCK) + file.readline(_BLOCK), "")
    arrays = _ARRAY.findall(text)
    bare = any(not array.startswith('"') for array in arrays)
    texts = chain(["\n".join(head[header.first_row :])], rest)
    decimal = "." if arrays else _decimal_mark(texts, separator)
    file.seek(0)
    # `skiprows` would follow a title's stray quote into the rows below.
    for _ in range(header.first_row):
        file.readline()
    data = pd.read_csv(
        io.StringIO(_ARRAY.sub(_quoted, file.read())) if bare else file,
        sep=r"\s+" if separator == " " else separator,
        names=range(width + 1),
        index_col=False,
        decimal=decimal,
        skip_blank_lines=False,
        # It makes parsing half as slow again, so only a padded file gets it.
        skipinitialspace=f"{separator} " in text,
        low_memory=False,
        nrows=limits.ROWS + 1,
    )
    if (extra := data.pop(width).notna()).any():
        line = extra.idxmax() + header.first_row + 1
        raise InputError(f"{path}, line {line}: there are more cells than columns.")
    return header.table(path, data, decimal)


def _quoted(array: re.Match[str]) -> str:
    return '"' + array[0].strip('"') + '"'


def _separator(head: list[str]) -> str:
    """Judged by the last row of numbers, since titles and ragged rows defeat the sniffer."""
    row = next((line.strip() for line in reversed(head) if re.search(r"\d[^\d]+\d", line)), "")
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    try:
        # The sniffer would take an apostrophe in a note for a quote.
        return sniffer.sniff(row.replace("'", ""), _SEPARATORS).delimiter
    except csv.Error:  # The file has a single column.
        return ","


def _split(line: str, separator: str) -> list[str]:
    cells = line.split() if separator == " " else next(csv.reader([line], delimiter=separator), [])
    return [cell.strip().strip('"') for cell in cells]


def _decimal_mark(texts: Iterable[str], separator: str) -> str:
    """That of the first text which has one. A comma that separates is none."""
    # Where commas separate, a decimal comma is in quotes. Before three digits it may group them.
    pattern = r'"[-+]?\d+,(\d\d?|\d{4,})"' if separator == "," else r",(?<=\d,)\d"
    for text in texts:
        if re.search(pattern, text) or re.search(r"\d\.\d+(?![\d.:/-])", text):
            return "," if re.search(pattern, text) else "."
    return "."
