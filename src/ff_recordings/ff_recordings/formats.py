"""The formats of recordings, and how each is recognised."""

import pkgutil
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from ff_model.errors import InputError
from ff_recordings.options import ReadOptions
from ff_recordings.raw import RawRecording


class Format(NamedTuple):
    """A kind of file or folder.

    Attributes:
        name: What messages call it.
        matches: Whether a path is of this format. It imports nothing and reads little.
        reader: "module:function", imported on first use, since each reader's library is slow to
            load. The function takes a path and `ReadOptions`, and yields each episode.
        extra: The extra of ffmodel that installs its library, if it needs one.
    """

    name: str
    matches: Callable[[Path], bool]
    reader: str
    extra: str = ""

    def read(self, path: Path, options: ReadOptions) -> Iterable[RawRecording]:
        """The episodes at a path, as they were stored."""
        try:
            yield from pkgutil.resolve_name(self.reader)(path, options)
        except ImportError as error:
            if not self.extra:
                raise
            raise InputError(
                f"Reading {self.name}, such as {path}, needs a library that is not installed. "
                f"Run: pip install 'ffmodel[{self.extra}]'"
            ) from error


def _ends_in(*suffixes: str) -> Callable[[Path], bool]:
    return lambda path: path.is_file() and path.suffix.lower() in suffixes


def _is_bag(path: Path) -> bool:
    return (
        path.is_dir()
        or path.name == "metadata.yaml"
        or _ends_in(".bag", ".mcap", ".db3", ".zstd")(path)
    )


BAG = Format("a bag", _is_bag, "ff_recordings.bag.reader:read_bag")
# The first that matches is taken. Any other folder is a bag, and any other file is text.
FORMATS = (
    Format(
        "a LeRobot dataset",
        lambda path: (path / "meta" / "info.json").is_file(),
        "ff_recordings.lerobot.reader:read_lerobot",
        "lerobot",
    ),
    BAG,
    Format("text", Path.exists, "ff_recordings.csv.reader:read_csv"),
)


def format_of(path: Path) -> Format:
    """Raises InputError if the path is absent or an empty file."""
    if not path.exists():
        raise InputError(f"The recording {path} does not exist.")
    if path.is_file() and path.stat().st_size == 0:
        raise InputError(f"The recording {path} is empty.")
    return next(each for each in FORMATS if each.matches(path))


def find_bag(path: Path) -> Path | None:
    """The bag at a path, or None for a recording of another format."""
    if format_of(path) is not BAG:
        return None
    return path.parent if path.name == "metadata.yaml" else path
