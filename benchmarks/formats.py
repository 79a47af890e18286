"""Reading each format of tables and arrays, against its library merely loading the same numbers."""

import logging
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import scipy.io

from benchmarks.timing import race
from ff_recordings.formats import format_of
from ff_recordings.options import ReadOptions
from ff_recordings.reading import read_episodes

_RATE, _JOINTS = 100, 14
# Rows, so that each library takes a time that can be measured.
_ROWS = {
    "csv": 60_000,
    "xlsx": 6000,
    "parquet": 360_000,
    "h5": 360_000,
    "npz": 360_000,
    "mat": 360_000,
}


def run() -> dict[str, float]:
    """Milliseconds for each format: the library's, the reader's, and with the search for faults.

    `ratio` is the least of the library's over the reader's; the target is 1 / 1.5.
    """
    logging.disable(logging.WARNING)
    results, ratios = dict[str, float](), []
    for suffix, rows in _ROWS.items():
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"log.{suffix}")
            rivals: dict[str, Callable[[], object]] = {
                "library": _write(path, rows),
                "reader": partial(_read, path),
                "checked": partial(read_episodes, path, ReadOptions()),
            }
            seconds = race(rivals, rounds=7)
        ratios.append(round(seconds["library"] / seconds["reader"], 2))
        results |= {f"{suffix}_{rival}_ms": round(1e3 * each, 1) for rival, each in seconds.items()}
        results[f"{suffix}_ratio"] = ratios[-1]
    return results | {"ratio": min(ratios)}


def _write(path: Path, rows: int) -> Callable[[], object]:
    """Write a noisy motion, and return the library's way of loading it as arrays."""
    rng, time = np.random.default_rng(0), np.arange(rows) / _RATE
    joints = np.sin(time[:, None] * rng.uniform(0.3, 2, _JOINTS))
    joints += rng.normal(0, 1e-3, joints.shape)
    table = pd.DataFrame({"time": time} | {f"joint{i + 1}": q for i, q in enumerate(joints.T)})
    match path.suffix:
        case ".csv":
            table.to_csv(path, index=False, float_format="%.6f")
            return lambda: pd.read_csv(path).to_numpy()
        case ".xlsx":
            table.to_excel(path, index=False)
            return lambda: pd.read_excel(path, engine="calamine").to_numpy()
        case ".parquet":
            table.to_parquet(path)
            return lambda: pd.read_parquet(path).to_numpy()
        case ".npz":
            np.savez(path, time=time, qpos=joints)
            return lambda: dict(np.load(path))
        case ".mat":
            scipy.io.savemat(path, {"time": time, "qpos": joints})
            return partial(scipy.io.loadmat, path)
    with h5py.File(path, "w") as file:
        file.update(time=time, qpos=joints)
    return partial(_load_hdf5, path)


def _load_hdf5(path: Path) -> object:
    with h5py.File(path) as file:
        return [array[()] for array in file.values()]


def _read(path: Path) -> object:
    return list(format_of(path).read(path, ReadOptions()))
