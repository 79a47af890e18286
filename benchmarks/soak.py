"""An hour of simulated time on the real graph: missed steps, and growth in memory."""

import itertools
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from benchmarks.live import idle_domain
from ff_bringup.choices import Choices
from ff_bringup.graph import describe
from ff_bringup.supervisor import Supervisor
from ff_experiments.demo.acts import run_demo
from ff_experiments.demo.sim_client import SimClient
from ff_experiments.tasks.paper_task import LEFT, RIVALS, SEQUENCES
from ff_model.io import model_file
from ff_ros.client.graph_client import GraphClient

_HOUR = 3600.0


def run() -> dict[str, Any]:
    """It takes up to half an hour. The model is the demo's, so motor programs run too."""
    with finished_demo() as folder:
        return endure(folder / "model.npz", _HOUR)


@contextmanager
def finished_demo() -> Iterator[Path]:
    """A folder that the demo left, in a domain in which no arm runs."""
    with tempfile.TemporaryDirectory() as folder:
        with _in_lock_step() as (client, _):
            run_demo(client, Path(folder), seed=0)
        yield Path(folder)


def endure(model: Path, duration: float) -> dict[str, Any]:
    """Perform the behaviours of the demo's model in turn, for this many simulated seconds.

    Memory is resident memory. Its growth is over the last two thirds, when all has run once.
    """
    behaviours = itertools.cycle(model_file.load(model).behaviours)
    with _in_lock_step(model=str(model)) as (client, supervisor):
        sim = _CountingStage(client)
        sim.wait_until_ready()
        sim.steps = sim.missed = 0
        nodes = {name: psutil.Process(child.pid) for name, child in supervisor.children.items()}
        begun, start, failures = time.monotonic(), sim.time, []
        times, sizes = [], []
        while sim.time - start < duration:
            name = next(behaviours)
            through_centre = "CE" in (SEQUENCES | RIVALS).get(name, "")
            sim.place_object(LEFT if through_centre else sim.scene.thing().start)
            result = sim.finish_performing(sim.start_performing(name))
            failures += [] if result.success else [result.message]
            times.append(sim.time - start)
            sizes.append([node.memory_info().rss / 2**20 for node in nodes.values()])
        wall = time.monotonic() - begun
    warm, last = sizes[np.searchsorted(times, duration / 3)], sizes[-1]
    return {
        "simulated_seconds": round(times[-1]),
        "wall_seconds": round(wall),
        "steps": sim.steps,
        "missed_steps": sim.missed,
        "goals": len(times),
        "failed_goals": len(failures),
        "first_failure": failures[0] if failures else "",
        "rows": [
            {"node": name, "memory_mb": round(end), "growth_mb": round(end - before, 2)}
            for name, before, end in zip(nodes, warm, last, strict=True)
        ],
    }


class _CountingStage(SimClient):
    """A step is missed if the tracker or either level does not answer its frame."""

    steps = missed = 0

    def step(self) -> bool:
        answered = super().step()
        self.steps += 1
        self.missed += not answered
        return answered


@contextmanager
def _in_lock_step(model: str = "") -> Iterator[tuple[GraphClient, Supervisor]]:
    graph = describe(Choices(model=model, lock_step=True))
    with idle_domain() as client, Supervisor(graph) as supervisor:
        client.check = supervisor.check
        yield client, supervisor
