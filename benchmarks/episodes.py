"""500 episodes of an SO-101 as a LeRobot dataset: reading them, and `ffmodel train` on them."""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import race
from ff_experiments.manipulation.teaching import INTO_BOWL, lessons
from ff_experiments.tasks.offline_arm import OfflineArm
from ff_model.data.recording import rows_at
from ff_model.io import model_file
from ff_recordings.lerobot.channels import ACTION, ENVIRONMENT, STATE
from ff_recordings.options import ReadOptions
from ff_recordings.reading import read_episodes

_EPISODES, _TAKES, _FPS = 500, 10, 30
_TRAIN = """
import atexit, pathlib, sys
from ff_bringup.cli import main
atexit.register(lambda: print(pathlib.Path("/proc/self/status").read_text()))
main()
"""


def run() -> dict[str, float]:
    """`ratio` is pandas' time to read the data file into arrays by episode, over ours."""
    with tempfile.TemporaryDirectory() as folder:
        root, model = Path(folder, "dataset"), Path(folder, "model.npz")
        frames = _write(root)
        ours = partial(read_episodes, root, ReadOptions(), quiet=True)
        seconds = race({"ffmodel": ours, "pandas": partial(_by_episode, root)}, rounds=3)
        before = os.times()
        words = [sys.executable, "-c", _TRAIN, "train", str(root), "-o", str(model)]
        status = subprocess.run(words, capture_output=True, text=True, check=True).stdout
        user, system, elapsed = np.subtract(os.times(), before)[2:]
        takes = model_file.load(model).takes
    return {
        "frames": frames,
        **{f"read_{rival}_ms": round(1e3 * each) for rival, each in seconds.items()},
        "train_seconds": round(elapsed, 1),
        "train_cpu_seconds": round(user + system, 1),
        "peak_memory_mb": round(int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6),
        "takes_in_the_lesson": sum(not take.aside for take in takes),
        "ratio": round(seconds["pandas"] / seconds["ffmodel"], 2),
    }


def _by_episode(root: Path) -> list[list[np.ndarray]]:
    episodes = pd.read_parquet(root / "data", use_threads=False).groupby("episode_index")
    return [[np.stack(own[key]) for key in (STATE, ACTION, ENVIRONMENT)] for _, own in episodes]


def _write(root: Path) -> int:
    """Simulated takes, each repeated at other paces and with other noise. Returns the frames."""
    arm, rng, tables = OfflineArm(robot="so101"), np.random.default_rng(0), []
    takes = [each.take for each in islice(lessons(arm, INTO_BOWL, "put", rng), _TAKES)]
    for episode in range(_EPISODES):
        take, joints = takes[episode % _TAKES], len(arm.names)
        steps = np.arange(0, len(take.values) - 2, rng.uniform(0.8, 1.2) * take.rate / _FPS)
        now, then = (rows_at(take.values, steps + lead) for lead in (0, 1))
        # A cube's turn jumps between its like sides, so it cannot be interpolated.
        now[:, joints:] = take.values[np.rint(steps).astype(int), joints:]
        now = rng.normal(now, 3e-4).astype(np.float32)
        numbers = np.arange(len(steps))
        columns = {STATE: now[:, :joints], ACTION: then[:, :joints], ENVIRONMENT: now[:, joints:]}
        table = pd.DataFrame({key: list(own.astype(np.float32)) for key, own in columns.items()})
        counters = {"frame_index": numbers, "episode_index": episode, "task_index": 0}
        tables.append(table.assign(timestamp=numbers / _FPS, **counters))
    for name in ("data/chunk-000", "meta"):
        (root / name).mkdir(parents=True)
    pd.concat(tables).to_parquet(root / "data/chunk-000/file-000.parquet", index=False)
    pd.DataFrame({"task": ["put"], "task_index": [0]}).to_parquet(root / "meta/tasks.parquet")
    names = {STATE: arm.names, ACTION: arm.names, ENVIRONMENT: arm.channels[joints:]}
    features = {k: {"dtype": "float32", "shape": [len(n)], "names": n} for k, n in names.items()}
    info = {"codebase_version": "v3.0", "fps": _FPS, "robot_type": "so101", "features": features}
    (root / "meta/info.json").write_text(json.dumps(info))
    return sum(map(len, tables))
