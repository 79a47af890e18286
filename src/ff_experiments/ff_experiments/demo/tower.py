"""The demo's act of planning: the SO-101 is played with, and is then asked for a tower."""

from pathlib import Path

import numpy as np

from ff_experiments.demo.sim_client import DemoError, SimClient
from ff_experiments.manipulation import towers
from ff_experiments.study import make_folder
from ff_experiments.tasks.offline_arm import OfflineArm
from ff_model.io import model_file
from ff_model.learning.training import train
from ff_model.relations.repertoire import NO_KIND
from ff_ros.client.graph_client import GraphClient

SCENE, FOLDER = towers.SCENE, "tower"

# Enough for a few moves, which keeps the demo short.
_PLAY_SECONDS = 60.0


def build_tower(client: GraphClient, out: Path, seed: int) -> list[str]:
    """Plan and build on a graph of the SO-101 and SCENE in lock step. Returns a summary's lines."""
    sim, path, rng = (
        SimClient(client, SCENE),
        out / FOLDER / "model.npz",
        np.random.default_rng(seed),
    )
    make_folder(path.parent)
    # The play runs beside the graph, in the same physics, as that is several times as quick.
    arm = OfflineArm(robot="so101", scene=SCENE)
    while True:
        take = towers.played(arm, rng, _PLAY_SECONDS).take
        model = train([take], seed=seed)
        if any(each.target != NO_KIND for each in model.moves.repertoire.operators):
            break
    model_file.save(model, path)
    sim.wait_until_ready()
    sim.load_model(path)

    while True:
        poses, goal = towers.draw(arm.scene, rng)
        # The arm does not look for a cube that it, or another cube, hides from the camera.
        if np.isfinite([*arm.simulator.reset(poses).values()]).all():
            break
    outcome = [f"{upper}={lower}" for upper, lower in goal.items()]
    sim.lay_out(poses)
    sim.run_for(1.0)
    result = sim.finish_performing(sim.start_performing("", outcome=outcome))
    if not (result.success and towers.stands(arm.scene, goal, sim.true_poses())):
        raise DemoError(f"The arm did not build the tower. {result.message}")
    moves = ", ".join(
        dict.fromkeys(bias.primitive for bias in sim.biases if bias.behaviour == " ".join(outcome))
    )
    return [
        f"Played with three cubes for {take.times[-1]:.0f} s, and asked for {' '.join(outcome)}. "
        f"The arm planned and made the moves: {moves}. Its model: {path}"
    ]
