"""A policy among things that its lesson did not have, in physics."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from ff_description.collision.settings import PACE
from ff_description.kinematics import InverseKinematics
from ff_description.scene import Scene, upright
from ff_experiments.manipulation.teaching import Put, lessons
from ff_experiments.tasks.offline_arm import OfflineArm
from ff_model import Policy, Recording, train
from ff_model.policy import imagine
from ff_sim.simulator import PERIOD, Simulator

PUCK, BOWL = Scene.load("puck"), Scene.load("bowl")
POST = replace(BOWL.thing(), name="post", size=np.array([0.03, 0.03, 0.07]))


def perform(simulator, policy, watch=lambda step: None):
    """The (steps, joints) commands. The policy sees the things' true poses."""
    seen, commands = [simulator.step() for _ in range(6)][-1], []
    ticks = round(1 / policy.model.rate / PERIOD)
    last = simulator.positions
    while policy.status == "running":
        watch(len(commands))
        commands.append(list(map(policy.step(seen).get, simulator.names)))
        for target in np.linspace(last, commands[-1], ticks + 1)[1:]:
            seen, last = simulator.step(target), target
    return np.array(commands)


def shoved(simulator, name, place):
    return np.linalg.norm(simulator.poses[name][:2, 3] - place)


@pytest.fixture(scope="module")
def wave():
    """A lesson of joints alone, low on the far side of the table from the arm's home."""
    chain = Simulator("arm", PUCK).chain
    start = InverseKinematics(chain).reach(np.array([0.2, 0.14, 0.02]), np.zeros(4))
    swing = np.outer(1 - np.cos(np.linspace(0, 2 * np.pi, 30)), [0.25, 0, 0, 0])
    return train([Recording("wave", 10.0, chain.names, start + swing, chain.names, robot=chain)])


def waving(model, place, robot=None):
    simulator = Simulator("arm", PUCK)
    simulator.place("object", place)
    policy = Policy(model, scene=PUCK, robot=robot)
    policy.reset("wave")
    return simulator, policy


def test_the_approach_goes_over_a_thing_with_limited_jerk_as_the_dry_run_shows(wave):
    simulator, policy = waving(wave, place := (0.245, 0))
    start = simulator.positions
    commands = perform(simulator, policy)
    assert (policy.status, shoved(simulator, "object", place) < 1e-4) == ("succeeded", True)
    imagined = imagine(wave, "wave", start, PUCK, others={"object": place})
    approach = np.count_nonzero(imagined.taught_steps == 0) - 1
    assert imagined.values[1 : approach + 1] == pytest.approx(commands[:approach], abs=0.01)
    assert np.abs(np.diff(commands[:approach], 3, axis=0)).max() * 10**3 <= 1.01 * PACE.jerk

    simulator, policy = waving(wave, place, replace(wave.robot, shapes=()))
    perform(simulator, policy)
    assert shoved(simulator, "object", place) > 0.05


def test_a_thing_that_is_put_into_the_approach_is_gone_round_too(wave):
    simulator, policy = waving(wave, (0.4, 0))
    place = (0.245, 0.03)
    perform(simulator, policy, lambda step: step == 4 and simulator.place("object", place))
    assert (policy.status, shoved(simulator, "object", place) < 1e-4) == ("succeeded", True)


@pytest.mark.parametrize(("taken_away", "status"), [(False, "failed"), (True, "succeeded")])
def test_a_motion_that_is_the_task_itself_waits_for_a_thing_in_its_way(wave, taken_away, status):
    simulator, policy = waving(wave, place := (0.13, 0.21))

    def watch(step):
        assert step > 10 or shoved(simulator, "object", place) < 1e-4
        if taken_away and step == 10:
            simulator.place("object", (0.4, 0))

    commands = perform(simulator, policy, watch)
    assert (policy.status, np.ptp(commands[:10], axis=0).max()) == (status, 0)
    assert taken_away or "object is in the arm's way" in policy.reason


@pytest.fixture(scope="module")
def putting():
    arm = OfflineArm(robot="so101", scene=BOWL)
    return train([next(lessons(arm, Put("cube", "bowl"), "put", np.random.default_rng(0))).take])


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["things", "obstacles"])
def test_a_carried_cube_goes_round_a_post_that_the_lesson_did_not_have(putting, kind):
    post = replace(POST, size=np.array([0.03, 0.03, 0.12]), pose=upright([0.235, -0.03, 0.06]))
    scene = replace(BOWL, **{kind: getattr(BOWL, kind) | {"post": post}})
    simulator, policy = Simulator("so101", scene), Policy(putting, scene=scene)
    simulator.place("cube", (0.2, -0.13))
    simulator.place("bowl", (0.2, 0.12))
    policy.reset("put")
    perform(simulator, policy)
    assert (policy.status, Put("cube", "bowl").is_done(scene, simulator.poses)) == (
        "succeeded",
        True,
    )
    assert kind == "obstacles" or shoved(simulator, "post", post.start) < 1e-4


@pytest.mark.slow
def test_a_policy_for_a_hand_does_not_import_mujoco():
    code = """
import sys, numpy as np, ff_model
path = np.linspace([0, 0], [0.2, 0.1], 20)
take = ff_model.Recording.of("go", path, 10, ["hand_x", "hand_y"])
policy = ff_model.Policy(ff_model.train([take]))
policy.reset("go")
policy.step({"hand_x": 0, "hand_y": 0, "mug_x": 1, "mug_y": 1})
sys.exit("mujoco" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True, timeout=120)


@pytest.mark.slow
def test_the_hand_goes_straight_to_a_nearer_cube_and_lets_go_without_shoving_the_bowl():
    far = replace(
        BOWL.thing(), pose=upright([0.2, -0.18, 0.015]), region=np.tile([0.2, -0.18], (2, 1))
    )
    arm = OfflineArm(robot="so101", scene=replace(BOWL, things=BOWL.things | {"cube": far}))
    model = train([next(lessons(arm, Put("cube", "bowl"), "put", np.random.default_rng(1))).take])
    simulator, policy, away = Simulator("so101", BOWL), Policy(model, scene=BOWL), []
    simulator.place("cube", cube := (0.22, 0), 0.3)
    simulator.place("bowl", bowl := (0.2, 0.16))

    def watch(_):
        if shoved(simulator, "cube", cube) < 1e-3:
            away.append(np.linalg.norm(simulator.hand[:2, 3] - cube))

    policy.reset("put")
    perform(simulator, policy, watch)
    assert (policy.status, Put("cube", "bowl").is_done(BOWL, simulator.poses)) == (
        "succeeded",
        True,
    )
    assert max(away) < 0.03
    assert shoved(simulator, "bowl", bowl) < 0.002
