from functools import cache

import numpy as np
import pytest

from cpg_controller.robot.babbling import Babbler
from cpg_controller.robot.map_fitting import fit_map
from cpg_controller.robot.surface import Surface
from cpg_controller.robot.task import ButtonTask
from cpg_controller.robot.training import train
from ff_description.home import home_pose
from ff_description.robot import load_robot
from ff_description.scene import Scene


@cache
def _babble(urdf, start=None):
    """A perfect arm under a noisy camera with the simulator's view, whose stamps are 60 ms late."""
    chain, rng = load_robot(urdf).chain, np.random.default_rng(0)
    pose = home_pose(chain, Scene.load()) if start is None else np.array(start)
    surface = Surface.near(chain, pose, 0.015)
    babbler, joints, sightings = Babbler(surface, pose, deadline=55, seed=0), [], []
    for time in np.arange(0, 56, 0.1):
        babbler.advance(time)
        joints.append([time, *babbler.poses(np.array([time]))[0]])
        place = chain.hand(np.array(joints[-1][1:]))[:2] + rng.normal(0, 3e-4, 2)
        if (np.abs(place - [0.22, 0]) < [0.16, 0.215]).all():
            babbler.see(time, place)
            sightings.append([time + 0.06, *place])
    assert babbler.finished(55)
    joints, sightings = np.array(joints), np.array(sightings)
    return joints, sightings, fit_map(surface, joints, sightings)


@pytest.fixture(scope="session")
def babble():
    """The joints, the sightings and the map of an arm."""
    return _babble


@pytest.fixture(scope="session")
def task():
    places = np.array([[0.2, -0.06], [0.26, -0.05], [0.25, 0.04], [0.21, 0.0]])
    return ButtonTask("four", tuple("abcd"), places, np.array([1, 4, 6, 9]), 12, 0.02, places[0])


@pytest.fixture(scope="session")
def program(task):
    return train(task, _babble("arm")[2])
