"""What users wait for: each command as a whole process, on small inputs and large ones."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from ff_model.arrays import Floats

_RATE = 10
# The channels, the recordings and the seconds of each.
_INPUTS = {
    "2 channels, 10 s": (2, 1, 10),
    "8 channels, 7 x 10 s": (8, 7, 10),
    "128 channels, 7 x 10 s": (128, 7, 10),
    "8 channels, 6 min": (8, 1, 360),
    "8 channels, 1 h": (8, 1, 3600),
    "8 channels, 500 x 7 s": (8, 500, 7),
}
_COLD = "8 channels, 7 x 10 s"


def run() -> dict[str, Any]:
    """Wall seconds, and the peak memory, with both cores free."""
    rows = [_time("help", "", ["--help"])]
    for name, (channels, count, seconds) in _INPUTS.items():
        with tempfile.TemporaryDirectory() as folder:
            rng, model = np.random.default_rng(0), Path(folder) / "model.npz"
            stops = rng.uniform(-1, 1, (5, 6)) @ rng.normal(size=(6, channels))
            paths = [Path(folder) / f"take{index}.csv" for index in range(count + 1)]
            for path, length in zip(paths, [seconds] * count + [10], strict=True):
                _write(path, _tour(stops, length * _RATE, rng))
            *lessons, new = paths
            lines: dict[str, list[Any]] = {
                "train": [*lessons, "-o", model],
                "export": [lessons[0]],
                "segment": [model, lessons[0]],
                "recognize": [model, lessons[0]],
                "generate": [model, "take0"],
                "inspect": [model],
                "learn": [model, new, "-o", Path(folder) / "more.npz"],
            }
            rows += [_time(command, name, [command, *words]) for command, words in lines.items()]
            if name == _COLD:
                words = ["train", *lines["train"]]
                rows.append(_time("train, first run", name, words, NUMBA_CACHE_DIR=folder))
    return {"rows": rows}


def _tour(stops: Floats, steps: int, rng: np.random.Generator) -> Floats:
    """Smooth moves among a few poses, in any order."""
    path, at = [stops[:1]], 0
    while sum(map(len, path)) < steps:
        at = (at + int(rng.choice([1, 2]))) % len(stops)
        share = (1 - np.cos(np.linspace(0, np.pi, rng.integers(15, 25))[1:, None])) / 2
        path.append(path[-1][-1] + share * (stops[at] - path[-1][-1]))
    values = np.vstack(path)
    return values + rng.normal(0, 0.003, values.shape)


def _write(path: Path, values: Floats) -> None:
    header = ",".join(["time", *(f"c{index}" for index in range(values.shape[1]))])
    table = np.column_stack([np.arange(len(values)) / _RATE, values])
    np.savetxt(path, table, "%.5f", ",", header=header, comments="")


def _time(command: str, given: str, words: list[Any], **variables: str) -> dict[str, Any]:
    environment = {k: v for k, v in os.environ.items() if not k.endswith("_NUM_THREADS")}
    line = [Path(sys.executable).with_name("ffmodel"), *words]
    quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    began = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(line, env=environment | variables, **quiet).pid, 0)
    if status:
        raise RuntimeError(f"ffmodel {command} failed on {given}.")
    return {
        "command": command,
        "input": given,
        "seconds": round(time.perf_counter() - began, 2),
        "processor_seconds": round(usage.ru_utime + usage.ru_stime, 2),
        "mb": usage.ru_maxrss // 1024,
    }
