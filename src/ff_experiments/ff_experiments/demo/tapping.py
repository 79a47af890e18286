"""The demo's motor program, made as a user would make it: babble, write a task, and train."""

import math
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import yaml

from cpg_controller import archive, program
from cpg_controller.robot.hand_map import HandMap
from cpg_controller.robot.task_file import read_task
from cpg_controller.robot.training import train
from ff_interfaces.action import Babble
from ff_model.io import files
from ff_ros.client.goals import run_goal
from ff_ros.client.graph_client import GraphError
from ff_teaching.sim_object import cleared_table

if TYPE_CHECKING:
    from ff_experiments.demo.sim_client import SimClient

NAME = "tap_round"

# From the object's centre, along the arm and across it. The paddle is 60 mm wide along it.
_ALONG, _ACROSS = 0.066, 0.05
_CORNERS = ((0, -1), (0.85, -0.75), (0.85, 0.75), (0, 1), (-0.85, 0.75), (-0.85, -0.75))


def learn_tapping(
    sim: "SimClient", place: tuple[float, float], folder: Path, seed: int = 0
) -> Path:
    """Learn to tap round an object at `place`, from its right side on, and return the program.

    The hand's mark must be in view, and comes back to where it was. The folder gets
    `hand-map.npz`, `tap_round.yaml` and `tap_round.npz`.
    """
    map_path, task_path, path = (
        folder.resolve() / name for name in ("hand-map.npz", f"{NAME}.yaml", f"{NAME}.npz")
    )
    goal = Babble.Goal(path=str(map_path), seed=seed)
    with cleared_table(sim.client):
        result = run_goal(sim.client, goal, wait=sim.step)
    if not result.success:
        raise GraphError(result.message)
    files.write(task_path, _task_text(place).encode(), files.Kind("a task", read_task))
    program.save(train(read_task(task_path), archive.load(HandMap, map_path), seed), path)
    return path


def _task_text(place: tuple[float, float]) -> str:
    x, y = np.divide(place, math.hypot(*place))
    buttons = place + np.multiply(_CORNERS, [_ALONG, _ACROSS]) @ [[x, y], [-y, x]]
    task = {"buttons": buttons.round(4).tolist(), "interval": 2.0, "shift": 0.005}
    return yaml.safe_dump(task, default_flow_style=None, sort_keys=False)
