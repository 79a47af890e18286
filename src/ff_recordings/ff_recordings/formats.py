"""The formats of recordings, and how each is recognised."""

import os
import pkgutil
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from ff_description.errors import DescriptionError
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
        except (InputError, DescriptionError):
            raise
        except Exception as error:  # Damage surfaces as any error of the format's library.
            cause = str(error).strip() or type(error).__name__
            raise InputError(f"{path} is damaged, or is not {self.name}: {cause}") from error


def _ends_in(*suffixes: str) -> Callable[[Path], bool]:
    return lambda path: path.is_file() and path.suffix.lower() in suffixes


def _is_bag(path: Path) -> bool:
    return (
        path.is_dir()
        or path.name == "metadata.yaml"
        or _ends_in(".bag", ".mcap", ".db3", ".zstd")(path)
    )


def _is_hdf5(path: Path) -> bool:
    if _ends_in(".mat")(path):
        with path.open("rb") as file:
            return file.read(10) == b"MATLAB 7.3"
    return _ends_in(".hdf5", ".h5", ".hdf")(path)


_STORES = "ff_recordings.stores"
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PICKLES = (".pkl", ".pickle", ".p", ".pt", ".pth", ".joblib")
BAG = Format("a bag", _is_bag, "ff_recordings.bag.reader:read_bag")
LEROBOT = Format(
    "a LeRobot dataset",
    lambda path: (path / "meta" / "info.json").is_file(),
    "ff_recordings.lerobot.reader:read_lerobot",
    "lerobot",
)
# The first that matches is taken. Any other folder is a bag, and any other file is text.
FORMATS = (
    LEROBOT,
    BAG,
    Format("Parquet", _ends_in(".parquet", ".pq"), f"{_STORES}.parquet:read_parquet", "parquet"),
    Format("HDF5", _is_hdf5, f"{_STORES}.hdf5:read_hdf5", "hdf5"),
    Format("a workbook", _ends_in(*_WORKBOOKS), f"{_STORES}.excel:read_excel", "excel"),
    Format("NumPy's arrays", _ends_in(".npy", ".npz"), f"{_STORES}.numpy_files:read_numpy"),
    Format("MATLAB's arrays", _ends_in(".mat"), f"{_STORES}.matlab:read_matlab"),
    Format("C3D", _ends_in(".c3d"), f"{_STORES}.motion_capture:read_c3d", "c3d"),
    Format("BVH", _ends_in(".bvh"), f"{_STORES}.motion_capture:read_bvh"),
    Format("text", Path.exists, f"{_STORES}.text:read_text"),
)


def format_of(path: Path) -> Format:
    """Raises InputError if the path is absent or an empty file."""
    if not path.exists():
        raise InputError(f"The recording {path} does not exist.")
    if path.is_file() and path.stat().st_size == 0:
        raise InputError(f"The recording {path} is empty.")
    if path.is_file() and not os.access(path, os.R_OK):
        raise InputError(f"Cannot read {path}: Permission denied.")
    if _ends_in(*_PICKLES)(path):
        raise InputError(
            f"{path} is a pickle, and loading one could run any code. "
            "Save its arrays with numpy.savez, or as a table."
        )
    return next(each for each in FORMATS if each.matches(path))


def find_bag(path: Path) -> Path | None:
    """The bag at a path, or None for a recording of another format."""
    if format_of(path) is not BAG:
        return None
    return path.parent if path.name == "metadata.yaml" else path
