"""The demo's first act: the SO-101 is shown once how to put a cube into a bowl."""

import math
from pathlib import Path

import numpy as np

from ff_description.scene import upright
from ff_experiments.demo.sim_client import DemoError, SimClient
from ff_experiments.manipulation.teaching import INTO_BOWL, lessons
from ff_experiments.study import make_folder
from ff_experiments.tasks.offline_arm import OfflineArm
from ff_model.io import model_file
from ff_model.learning.training import train
from ff_recordings.reading import read_recordings
from ff_ros.client.graph_client import GraphClient
from ff_ros.topics.channels import track_poses
from ff_viz.report.page import write_report

ROBOT, SCENE, FOLDER = "so101", "bowl", "pick-and-place"
_NAME = "put"
# In metres. A finger that only just slips past the cube in the rehearsal may hit it in Gazebo.
_CLEARANCE = 0.006


def pick_and_place(client: GraphClient, out: Path, seed: int) -> list[str]:
    """Teach and perform on a graph of ROBOT and SCENE in lock step. Returns a summary's lines."""
    sim, folder, rng = SimClient(client, SCENE), out / FOLDER, np.random.default_rng(seed)
    make_folder(folder)
    # The teacher rehearses away from the graph, and then shows that motion on it.
    arm = OfflineArm(robot=ROBOT, scene=SCENE)
    lesson = next(lessons(arm, INTO_BOWL, _NAME, rng, _CLEARANCE))
    sim.wait_until_ready()
    sim.record(_NAME, folder / _NAME, lesson.path, lambda: sim.lay_out(lesson.poses))
    (take,) = read_recordings([folder / _NAME])
    model = train([take], seed=seed)
    model_file.save(model, folder / "model.npz")
    sim.load_model(folder / "model.npz")

    poses = arm.scene.scatter(rng)
    sim.lay_out(poses)
    sim.run_for(1.0)
    result = sim.finish_performing(sim.start_performing(_NAME))
    seen = {name: upright(pose[:3]) for name, pose in track_poses(client.latest["tracks"]).items()}
    cube, bowl = (1000 * math.dist(poses[n][:2, 3], lesson.poses[n][:2, 3]) for n in INTO_BOWL)
    summary = [
        f"Showed the SO-101 once, in {take.times[-1]:.0f} s, how to put a cube into a bowl. It did "
        f"so with the cube {cube:.0f} mm and the bowl {bowl:.0f} mm from where they were taught."
    ]
    done = result.success and seen.keys() >= {*INTO_BOWL} and INTO_BOWL.is_done(arm.scene, seen)
    run = sim.timeline(model, _NAME)
    write_report(folder / "report.html", model, {"Performed": [run]}, summary * done, run)
    if not done:
        raise DemoError(f"The arm did not put the cube into the bowl. {result.message}")
    return [*summary, f"Its report: {folder / 'report.html'}"]
