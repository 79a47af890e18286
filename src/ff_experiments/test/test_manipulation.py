"""Picking and placing on a whole arm, in physics and through the camera."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import ff_model
from ff_description.robot import load_robot
from ff_description.scene import Scene, upright
from ff_experiments.manipulation import evaluation, trials
from ff_experiments.manipulation.teaching import INTO_BOWL, lessons
from ff_experiments.reproductions.pick_and_place import panda_path
from ff_experiments.tasks.offline_arm import OfflineArm
from ff_model.errors import InputError
from ff_model.learning.retargeting import retarget
from ff_sim.imperfections import CHEAP, PERFECT

SCENE = Scene.load("bowl")


@cache
def taught():
    arm = OfflineArm(robot="so101")
    return ff_model.train([next(lessons(arm, INTO_BOWL, "put", np.random.default_rng(50))).take])


def outcome(arm, model, seed, disturbance=None):
    trial = trials.attempt(arm, model, "put", seed, disturbance)
    return INTO_BOWL.is_done(SCENE, trial.last), trial.failure


@pytest.mark.parametrize(
    ("imperfections", "disturbance"),
    [
        (CHEAP, None),
        pytest.param(PERFECT, trials.moved, marks=pytest.mark.slow),
        pytest.param(PERFECT, trials.knocked, marks=pytest.mark.slow),
    ],
)
def test_one_take_puts_the_cube_into_the_bowl_elsewhere(imperfections, disturbance):
    arm = OfflineArm(imperfections, robot="so101")
    assert outcome(arm, taught(), 1, disturbance) == (True, "")


@pytest.mark.slow
def test_the_panda_performs_what_the_so101_was_taught():
    arm = OfflineArm(robot=panda_path(), scene="far_bowl")
    assert outcome(arm, retarget(taught(), arm.chain, (0.24, 0, 0)), 2) == (True, "")


def test_a_robot_that_cannot_do_the_lesson_is_refused():
    with pytest.raises(InputError, match="must have a gripper"):
        retarget(taught(), load_robot("arm").chain)
    chain = load_robot("so101").chain
    origins = chain.origins.copy()
    origins[:, :3, 3] /= 3
    with pytest.raises(InputError, match=r"cube is \d+ mm out of the robot's reach"):
        retarget(taught(), replace(chain, origins=origins))


@pytest.mark.parametrize(
    ("aside", "up", "done"), [(0.02, 0, True), (0.08, 0, False), (0, 0.05, False)]
)
def test_evaluate_judges_by_the_true_poses_and_not_by_the_claim(monkeypatch, aside, up, done):
    place = SCENE.thing("bowl").place + np.array([aside, 0, INTO_BOWL.height(SCENE) + up])
    claimed = trials.Trial(SCENE.poses, SCENE.poses | {"cube": upright(place)}, "", 1.0)
    monkeypatch.setattr(evaluation, "attempts", lambda *_: [claimed])
    found = evaluation.evaluate(taught(), "put", trials.Bench("so101", SCENE), [0])
    assert found.summary == {"trials": 1, "successes": done, "false_claims": not done}
    assert INTO_BOWL.is_done(SCENE, claimed.last) == done


def test_evaluate_names_the_things_that_a_scene_lacks():
    with pytest.raises(InputError, match=r"has cube_x.*scene cubes.*red_x"):
        evaluation.evaluate(taught(), "put", trials.Bench("so101", Scene.load("cubes")), [0])
