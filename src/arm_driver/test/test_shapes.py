"""The safety layer guards the links' shapes."""

from dataclasses import replace

import numpy as np
import pytest

from arm_driver.safety.hand_check import HandCheck
from arm_driver.safety.limiter import Limits
from fake_arm import FakeArm
from ff_description.collision import Workspace
from ff_description.robot import load_robot
from ff_description.scene import Scene, upright

CHAIN, SCENE = load_robot("so101").chain, Scene.load("bowl")
WALL = replace(
    SCENE.thing(), name="wall", size=np.array([0.2, 0.004, 0.1]), pose=upright([0.25, 0.08, 0.05])
)
SCENE = replace(SCENE, obstacles={"wall": WALL})
LIMITS, SPACE = Limits.of(CHAIN, SCENE), Workspace(CHAIN, SCENE)
OPEN = float(CHAIN.gripper.position(0.05))


def over(*place, grip=OPEN):
    return np.append(SPACE.solver.top_down(np.array(place), 0.0).joints, grip)


def started(pose):
    arm = FakeArm(pose, LIMITS).claim()
    arm.run(0.1, pose)
    return arm


def nearest(pose):
    SPACE.grip(pose[-1])
    return SPACE.nearest(pose[:-1])


def test_wild_targets_bring_no_shape_into_the_table_the_arm_or_an_obstacle():
    rng, arm = np.random.default_rng(2), started(over(0.2, 0, 0.05))
    for target in (
        over(0.2, 0.15, 0.03),
        [0, -0.6, 1.69, 1.65, 0, OPEN],
        [-0.5, 1.5, 0, 0, 1, OPEN],
    ):
        arm.run(3, target)
    for _ in range(10):
        arm.run(rng.choice([0.2, 1.5]), np.append(rng.uniform(-3, 3, 5), OPEN))
    met = [nearest(pose) for pose in arm.path]
    assert min(met)[0] > -3e-4
    assert {name for gap, name in met if gap < 0.002} == {"the table", "itself", "wall"}
    assert (arm.speeds <= LIMITS.speed + 1e-6).all()
    assert (arm.accelerations <= LIMITS.acceleration + 1e-6).all()


def test_fingers_get_down_to_a_25_mm_cube_and_close_there():
    arm, down = started(over(0.2, -0.05, 0.06)), over(0.2, -0.05, 0.0125)
    arm.run(1.5, down)
    arm.run(1, closed := np.append(down[:-1], CHAIN.gripper.position(0.02)))
    assert arm.path[-1] == pytest.approx(closed, abs=0.005)


def test_an_arm_that_starts_inside_an_obstacle_holds_there_and_can_leave():
    start, goal = over(0.22, 0.06, 0.05), over(0.22, 0.06, 0.16)
    assert nearest(start)[0] < -0.005
    arm = FakeArm(start, LIMITS).claim()
    arm.run(0.5, start)
    assert arm.speeds.max() < 1e-9
    arm.run(4, goal)
    assert arm.path[-1] == pytest.approx(goal, abs=1e-3)


@pytest.mark.parametrize(("beside", "blamed"), [(0.02, False), (0.08, True)])
def test_a_grippers_mark_may_be_anywhere_on_the_hand(beside, blamed):
    check, pose = HandCheck(CHAIN, 0.015), over(0.2, 0, 0.05)[:-1]
    for time in np.arange(0, 0.5, 0.1):
        check.add_joints(time, pose)
        check.add_sighting(time, 0.2 + beside, 0, 0.12)
    assert bool(check.offset) == blamed
