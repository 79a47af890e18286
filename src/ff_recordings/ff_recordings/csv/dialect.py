"""How a CSV file is laid out: its encoding, separator, decimal mark, title rows and header."""

import csv
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import chardet

from ff_model.data.recording import unnamed_channels
from ff_model.errors import InputError

NUMBER = re.compile(r"[-+−]?[\d.,]*\d[\d.,]*([eE][-+]?\d+)?")
MISSING = {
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
}

# Rows of numbers hold too little text to choose among all encodings.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
# In order of preference: a comma may be a decimal mark, and a space may be padding.
_SEPARATORS = "\t;|, "
_HEAD_LINES = 50
# No more than this is read at once, since a file may have gigabytes.
_BLOCK = 2**20


@dataclass(frozen=True)
class Dialect:
    """`names` are the header's, or else `channel1` and so on. `first_row` counts lines from 0."""

    encoding: str
    separator: str
    decimal: str
    first_row: int
    names: list[str]
    has_header: bool


def find_dialect(path: Path) -> Dialect:
    """Raises InputError if the file is not text, or has no numbers near its start."""
    with path.open("rb") as raw:
        encoding = chardet.detect(raw.read(_BLOCK), include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError(f"{path} is not a bag, nor a CSV file in UTF-8, UTF-16 or Windows-1252.")
    with path.open(encoding=encoding) as file:
        head = [line for _ in range(_HEAD_LINES) if (line := file.readline(_BLOCK))]
        separator = _separator(head)
        rows = [_split(line, separator) for line in head]
        # DuckDB's sniffer would find the header too, but takes a title such as `Take 3,,` for it.
        first = _first_row_of_numbers(path, rows)
        rest = iter(lambda: file.read(_BLOCK) + file.readline(_BLOCK), "")
        decimal = _decimal_mark(chain(head[first:], rest), separator)
    header = _header(path, rows[:first], len(rows[first]))
    return Dialect(
        encoding=encoding,
        separator=separator,
        decimal=decimal,
        first_row=first,
        names=header or list(unnamed_channels(max(map(len, rows[first:])))),
        has_header=bool(header),
    )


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
    """A comma, if one stands between digits anywhere and is not a separator."""
    # Where commas separate, a decimal comma is in quotes. Before three digits it may group them.
    pattern = r'"[-+]?\d+,(\d\d?|\d{4,})"' if separator == "," else r",(?<=\d,)\d"
    return "," if any(re.search(pattern, text) for text in texts) else "."


def _first_row_of_numbers(path: Path, rows: list[list[str]]) -> int:
    widest = max(map(len, rows), default=0)
    filled = [[cell for cell in row if cell not in MISSING] for row in rows]
    numeric = [2 * sum(map(bool, map(NUMBER.fullmatch, row))) > len(row) for row in filled]
    # A date or a number that stands alone above the header is a title.
    first_full = next((i for i, row in enumerate(filled) if 2 * len(row) > widest), None)
    start = 0 if first_full is None or numeric[first_full] else first_full
    for index in range(start, len(rows)):
        if numeric[index] and 2 * len(rows[index]) > widest:
            return index
    raise InputError(f"The CSV file {path} has no row of numbers in its first {len(rows)} lines.")


def _header(path: Path, above: list[list[str]], width: int) -> list[str]:
    """The fullest row above the numbers, unless it is so empty that it must be a title."""
    header = max(above, key=lambda row: sum(map(bool, row)), default=[])
    if 2 * sum(map(bool, header)) <= width:
        return []
    # `export` puts a quote before a name that a spreadsheet would run as a formula.
    names = [re.sub("^'(?=[-+=@])", "", name) for name in [header[0].lstrip("# "), *header[1:]]]
    if repeated := next((name for name in names if name and names.count(name) > 1), None):
        raise InputError(f"The CSV file {path} has two columns named {repeated}.")
    return names
