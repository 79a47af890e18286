"""A push that is taught once, sloppily, on the live graph, and asked for all over the table."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import ff_model
from benchmarks.live import idle_domain
from ff_bringup.choices import Choices
from ff_bringup.graph import describe
from ff_bringup.supervisor import Supervisor
from ff_experiments.demo.sim_client import SimClient
from ff_experiments.tasks import pushing
from ff_recordings.reading import read_recordings

# The method was developed on seeds below these.
_SEEDS = range(1000, 1040)


def run() -> dict[str, Any]:
    """The real nodes, the camera and a lesson's bag, in lock step. The camera also scores."""
    graph = describe(Choices(lock_step=True, headless=True))
    with tempfile.TemporaryDirectory() as folder, idle_domain() as client, Supervisor(graph):
        sim, bag, model = SimClient(client), Path(folder) / "push", Path(folder) / "model.npz"
        sim.wait_until_ready()
        sim.teach("push", next(pushing.lessons(sim.scene, np.random.default_rng(_SEEDS[0]))), bag)
        ff_model.save(ff_model.train(read_recordings([bag])), model)
        sim.load_model(model)
        return {"rows": [_tally(sim, moved) for moved in (False, True)]}


def _tally(sim: SimClient, moved: bool) -> dict[str, Any]:
    trials = [_push(sim, pushing.placement(seed, moved), moved) for seed in _SEEDS]
    return {
        "object": "moved in mid-reach" if moved else "left alone",
        "trials": len(trials),
        "pushed": sum(pushed for pushed, _ in trials),
        "and_said_so": trials.count((True, True)),
        "false_claims": trials.count((False, True)),
    }


def _push(sim: SimClient, where: pushing.Placement, due: bool) -> tuple[bool, bool]:
    """Whether the object ended at its goal, and whether the arm said so. It begins where it is."""

    def move_when_due() -> None:
        nonlocal due
        if due and where.is_due(np.array(sim.seen("hand")), sim.scene):
            sim.place_object((where.last[0], where.last[1]))
            due = False

    sim.place_object((where.first[0], where.first[1]))
    sim.run_for(0.5)
    result = sim.finish_performing(sim.start_performing("push"), move_when_due)
    return where.miss(np.array(sim.seen("object")), sim.scene) < pushing.GOOD_PUSH, result.success
