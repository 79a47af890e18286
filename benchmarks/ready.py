"""From `ffmodel up --model M` until `pb` and `tracks` have both arrived."""

import statistics
import subprocess
import time
from pathlib import Path

import psutil

from benchmarks.live import FFMODEL
from benchmarks.soak import finished_demo
from ff_interfaces.msg import ParametricBias, Tracks
from ff_ros.client.graph_client import GraphClient

_STARTS = 7
_PATIENCE = 60.0


def run() -> dict[str, float]:
    """With the demo's model and compiled kernels. `cpu` adds up all processes until then."""
    with finished_demo() as demo:
        waits, cpu = zip(*(start(demo / "model.npz") for _ in range(_STARTS)), strict=True)
    return {
        "median_s": round(statistics.median(waits), 2),
        "slowest_s": round(max(waits), 2),
        "median_cpu_s": round(statistics.median(cpu), 2),
    }


def start(model: Path) -> tuple[float, float]:
    """The seconds of one start, on the clock and of the processors."""
    with GraphClient() as client:
        client.watch(Tracks, "tracks")
        client.watch(ParametricBias, "pb")
        words = [FFMODEL, "up", "--model", str(model)]
        began = time.monotonic()
        with psutil.Popen(words, stderr=subprocess.DEVNULL) as up:
            try:
                client.wait_for(lambda: len(client.latest) == 2, "pb and tracks", _PATIENCE)
                waited = time.monotonic() - began
                return waited, sum(sum(each.cpu_times()[:2]) for each in [up, *up.children()])
            finally:
                up.terminate()
