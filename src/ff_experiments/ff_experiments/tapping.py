"""The demo's motor program, made as a user would make it: babble, write a task, and train."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import yaml

from cpg_controller import archive, program
from cpg_controller.goals import pursue
from cpg_controller.robot.hand_map import HandMap
from cpg_controller.robot.task_file import read_task
from ff_description.scene import Scene
from ff_interfaces.action import Babble
from ff_interfaces.msg import Tracks
from ff_interfaces.srv import PlaceObject
from ff_model.files import write_atomically
from ff_ros import qos
from ff_ros.client import Client, GraphError

if TYPE_CHECKING:
    from ff_experiments.stage import Stage

NAME = "tap_round"

_OUT_OF_THE_WAY = (-0.5, 0.5)
_BABBLING_SECONDS = 45.0
# From the object's centre, along the arm and across it. The paddle is 60 mm wide along it.
_ALONG, _ACROSS = 0.066, 0.05
_CORNERS = ((0, -1), (0.85, -0.75), (0.85, 0.75), (0, 1), (-0.85, 0.75), (-0.85, -0.75))


@contextmanager
def cleared_table(client: Client) -> Iterator[None]:
    """Take a simulator's object off the table for the block, and then put it back."""
    place, views = Scene.load().object_start, [client.latest.get("tracks")]
    watching = client.node.create_subscription(Tracks, "tracks", views.append, qos.STREAM)
    client.spin_until(lambda: views[-1], 1.0)
    client.node.destroy_subscription(watching)
    if (tracks := views[-1]) and "object" in tracks.names:
        mark = tracks.names.index("object")
        place = (tracks.x[mark], tracks.y[mark]) if tracks.seen[mark] else place
    client.call(PlaceObject, "sim/place", x=_OUT_OF_THE_WAY[0], y=_OUT_OF_THE_WAY[1])
    try:
        yield
    finally:
        client.tell(PlaceObject, "sim/place", x=place[0], y=place[1])


def learn_tapping(stage: "Stage", place: tuple[float, float], folder: Path, seed: int = 0) -> Path:
    """Learn to tap round an object at `place`, from its right side on, and return the program.

    The hand's mark must be in view, and comes back to where it was. The folder gets
    `hand-map.npz`, `tap_round.yaml` and `tap_round.npz`.
    """
    from cpg_controller.robot.training import train

    map_path, task_path, path = (
        folder.resolve() / name for name in ("hand-map.npz", f"{NAME}.yaml", f"{NAME}.npz")
    )
    goal = Babble.Goal(path=str(map_path), duration=_BABBLING_SECONDS, seed=seed)
    with cleared_table(stage.client):
        result = pursue(stage.client, goal, wait=stage.step)
    if not result.success:
        raise GraphError(result.message)
    write_atomically(task_path, _task_text(place).encode())
    program.save(train(read_task(task_path), archive.load(HandMap, map_path), seed), path)
    return path


def _task_text(place: tuple[float, float]) -> str:
    x, y = np.divide(place, math.hypot(*place))
    buttons = place + np.multiply(_CORNERS, [_ALONG, _ACROSS]) @ [[x, y], [-y, x]]
    task = {"buttons": buttons.round(4).tolist(), "interval": 2.0, "shift": 0.005}
    return yaml.safe_dump(task, default_flow_style=None, sort_keys=False)
