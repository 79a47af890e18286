"""Planned routes in physics, among things that lie at random."""

import sysconfig
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from ff_description.collision import Route, Workspace, plan_path
from ff_description.home import home_grip
from ff_description.robot import load_robot
from ff_description.scene import Scene, upright
from ff_sim.simulator import PERIOD, Simulator

MAKERS = Path(sysconfig.get_path("purelib"), "cmeel.prefix/share/example-robot-data/robots")
UR5, PANDA = (
    MAKERS / "ur_description/urdf/ur5_robot.urdf",
    MAKERS / "panda_description/urdf/panda.urdf",
)


def cluttered(robot, scale):
    """A simulator with five boxes, whose sizes and places grow with `scale`."""
    scene, things = Scene.load("cubes"), {}
    region = scale * np.array([[0.12, -0.24], [0.3, 0.24]])
    for number in range(5):
        size = scale * np.array([0.03, 0.04, 0.03 + 0.01 * number])
        pose = upright([-0.8, 0.2 * number, size[2] / 2])
        own = {"name": f"box{number}", "size": size, "pose": pose, "region": region}
        things[own["name"]] = replace(scene.thing(), **own)
    home = (0.2 * scale, 0)
    return Simulator(
        robot, replace(scene, things=things, reach=(0, 9), home=home, home_is_given=True)
    )


def trial(simulator, scale, rng):
    """How far a thing is shoved on planned and on straight ways through low places."""
    chain, grip = simulator.chain, home_grip(simulator.chain)
    space = Workspace(chain, simulator.scene)
    space.grip(next(iter(grip), None))
    simulator.reset()
    goals = [simulator.positions[: len(chain.names)]]
    while True:
        poses = simulator.scene.scatter(rng, 0.02)
        space.see({name: (*pose[:3, 3], 0, 0, 0, 1) for name, pose in poses.items()})
        space.place(poses)
        if space.nearest(goals[0])[0] > 0:
            break
    while len(goals) < 3:
        place = scale * np.array(
            [rng.uniform(0.14, 0.24), (-1) ** len(goals) * rng.uniform(0.05, 0.2), 0.02]
        )
        if space.nearest(goal := space.solver.reach(place, goals[0]))[0] > 0.002:
            goals.append(goal)
    planned = np.vstack([plan_path(space, *goals[:2]), plan_path(space, *goals[1:])])
    shoves = []
    for stops in (planned, np.array(goals)):
        simulator.reset(poses)
        for posture in Route(chain, stops).sampled(1 / PERIOD):
            simulator.step(np.append(posture, grip))
        shoves.append(max(np.linalg.norm((simulator.poses[n] - poses[n])[:3, 3]) for n in poses))
    return shoves


@pytest.mark.parametrize(
    ("robot", "scale"),
    [
        ("so101", 1),
        *[
            pytest.param(*each, marks=pytest.mark.slow)
            for each in (("arm", 1), (UR5, 2), (PANDA, 2))
        ],
    ],
    ids=["so101", "arm", "ur5", "panda"],
)
def test_nothing_is_shoved_where_straight_lines_would(robot, scale):
    if isinstance(robot, Path) and not robot.exists():
        pytest.skip("example-robot-data is not installed")
    simulator, rng = cluttered(load_robot(str(robot)), scale), np.random.default_rng(0)
    planned, straight = np.transpose([trial(simulator, scale, rng) for _ in range(3)])
    assert planned.max() < 0.0005 < 0.01 < straight.max()
