"""Naming the takes of a behaviour. No number is given twice, and no take is ever deleted."""

import re
from pathlib import Path

from ff_model.errors import InputError

_LONGEST_FILE_NAME = 60
# Hidden, so that `recordings/*` leaves it out.
_DISCARDED = ".discarded"


def next_take(folder: Path, name: str) -> Path:
    """Where the next take goes. The bag keeps the name as it was typed."""
    stem = re.sub(r"[^\w-]+", "_", name).strip("-_")[:_LONGEST_FILE_NAME] or "lesson"
    earlier = (path for place in (folder, folder / _DISCARDED) for path in place.glob(f"{stem}-*"))
    numbers = [path.name.removeprefix(f"{stem}-") for path in earlier]
    return folder / f"{stem}-{1 + max(map(int, filter(str.isdecimal, numbers)), default=0)}"


def discard(take: Path) -> Path:
    """Move a take out of the way, and return where it went."""
    try:
        (take.parent / _DISCARDED).mkdir(exist_ok=True)
        return take.rename(take.parent / _DISCARDED / take.name)
    except OSError as error:
        raise InputError(f"Cannot discard {take}: {error.strerror}.") from error
