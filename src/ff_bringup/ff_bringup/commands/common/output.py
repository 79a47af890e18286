"""CSV on standard output, and messages on standard error."""

import csv
import errno
import io
import math
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ff_model.errors import InputError

if TYPE_CHECKING:
    from ff_model.data.recording import Recording

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def say(line: str) -> None:
    """Tell the user something, on standard error."""
    print(line, file=sys.stderr, flush=True)


def say_waiting(path: Path) -> None:
    """Tell why nothing happens for now."""
    say(f"Waiting for another command that is changing {path}.")


def say_written(path: Path, kept: Path | None) -> None:
    """Tell where a model went, and the one that it replaced."""
    say(f"Wrote {path}." + (f" The model that was there is kept as {kept}." if kept else ""))


@contextmanager
def checked_stdout() -> Iterator[None]:
    """Raise InputError if standard output, or any file that the block writes, finds no room."""
    try:
        yield
        sys.stdout.flush()
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        # Python would try again to write what is left as it exits, and report that too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        what = error.filename or "the output"
        raise InputError(f"Cannot write {what}: {error.strerror}.") from error


def print_csv(header: Sequence[str], rows: Iterable[Sequence[float | str]]) -> None:
    """Print CSV. A missing number is an empty cell."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(map(_cell, header))
    writer.writerows(map(_cell, row) for row in rows)
    sys.stdout.flush()


def print_recording(recording: "Recording") -> None:
    """Print `time`, then the channels."""
    rows = zip(recording.times.tolist(), recording.values.tolist(), strict=True)
    print_csv(["time", *recording.channels], ([time, *values] for time, values in rows))


def _cell(value: float | str) -> str:
    if isinstance(value, str):
        # A spreadsheet would run such a name as a formula.
        return "'" + value if value.startswith(("=", "+", "-", "@")) else value
    return "" if math.isnan(value) else f"{value:.9g}"
