"""Tables on standard output, and messages on standard error."""

import csv
import math
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ff_model.data.recording import Recording


def say(line: str) -> None:
    """Tell the user something, on standard error."""
    print(line, file=sys.stderr, flush=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[float | str]]) -> None:
    """Print CSV. A missing number is an empty cell."""
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(map(_cell, header))
    writer.writerows(map(_cell, row) for row in rows)
    sys.stdout.flush()


def print_recording(recording: "Recording") -> None:
    """Print `time`, then the channels."""
    rows = zip(recording.times.tolist(), recording.values.tolist(), strict=True)
    print_table(["time", *recording.channels], ([time, *values] for time, values in rows))


def _cell(value: float | str) -> str:
    if isinstance(value, str):
        # A spreadsheet would run such a name as a formula.
        return "'" + value if value.startswith(("=", "+", "-", "@")) else value
    return "" if math.isnan(value) else f"{value:.9g}"
