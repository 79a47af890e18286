import math
import sysconfig
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from ff_description.robot import load_robot
from ff_description.scene import Scene
from ff_sim.guiding import hand_yaw
from ff_sim.imperfections import CHEAP, PERFECT
from ff_sim.simulator import PERIOD, Simulator

SHARE = Path(sysconfig.get_path("purelib"), "cmeel.prefix", "share")
MAKERS = {
    "maker's so101": "so_arm_description/urdf/so101.urdf",
    "panda": "panda_description/urdf/panda.urdf",
    "xarm7": "xarm_description/urdf/xarm7.urdf",
    "ur5": "ur_description/urdf/ur5_robot.urdf",
}
SHIPPED = ["so101", "open_manipulator_x"]
UP = np.array([0, 0, 0.055])


def maker(name):
    if not (path := SHARE / "example-robot-data" / "robots" / MAKERS[name]).exists():
        pytest.skip("example-robot-data is not installed")
    return path


@cache
def robot(name):
    return load_robot(maker(name) if name in MAKERS else name)


def xarm7_with_a_linkage(folder):
    """The maker's file has no gripper. This one has a parallelogram on each side."""

    def part(name, parent, at, axis, box, follows):
        shape = f'<origin xyz="0 0 0.025"/><geometry><box size="{box}"/></geometry>'
        mimic = f'<mimic joint="left_knuckle" multiplier="{follows}"/>' if follows else ""
        return f"""<link name="{name}"><collision>{shape}</collision></link>
            <joint name="{name}" type="revolute"><parent link="{parent}"/><child link="{name}"/>
            <origin xyz="{at}"/><axis xyz="{axis} 0 0"/>{mimic}
            <limit lower="0" upper="0.85" effort="50" velocity="2"/></joint>"""

    gripper = ""
    for side, sign in (("left", 1), ("right", -1)):
        knuckle, at = f"{side}_knuckle", f"0 {0.042 * sign} 0.03"
        gripper += part(knuckle, "link7", at, sign, "0.02 0.006 0.05", side == "right" and 1)
        gripper += part(f"{side}_finger", knuckle, "0 0 0.05", -sign, "0.02 0.008 0.05", 1)
    text = maker("xarm7").read_text().replace("package://", f"{SHARE}/")
    (folder / "xarm7.urdf").write_text(text.replace("</robot>", f"{gripper}</robot>"))
    return load_robot(folder / "xarm7.urdf")


def move(sim, place, yaw, seconds, gripper=None):
    start, start_yaw, steps = sim.hand[:3, 3], hand_yaw(sim.hand, yaw), round(seconds / PERIOD)
    for share in np.sin(np.pi / 2 * np.minimum(1, np.arange(1, steps + 10) / steps)) ** 2:
        sim.guide(start + share * (place - start), start_yaw + share * (yaw - start_yaw), gripper)
        sim.step()


def pick(sim, name):
    """Take a cube by the faces that need the least turn, and lift it."""
    gripper, pose = sim.chain.gripper, sim.poses[name]
    place, bearing = pose[:3, 3], math.atan2(pose[1, 3], pose[0, 3])
    yaw = bearing + math.remainder(math.atan2(pose[1, 0], pose[0, 0]) - bearing, math.pi / 2)
    move(sim, place + UP, yaw, 1.2, gripper.position(0.055))
    # A fixed jaw comes down 4 mm beside the cube.
    around = place - gripper.centre(0.038) * sim.hand[:3, 1]
    move(sim, around, yaw, 0.8)
    move(sim, around, yaw, 0.3, gripper.closed)
    move(sim, around + UP, yaw, 0.6)


def put(sim, name, onto):
    goal = sim.scene.rested(name, sim.poses[onto][:2, 3], 0, sim.poses)[:3, 3]
    yaw = math.atan2(goal[1], goal[0])
    move(sim, np.append(goal[:2], 0.07), yaw, 1.2)
    above = goal + sim.hand[:3, 3] - sim.poses[name][:3, 3] + [0, 0, 0.002]
    move(sim, above, yaw, 0.6)
    move(sim, above, yaw, 0.2, sim.chain.gripper.position(0.045))
    move(sim, above + 0.6 * UP, yaw, 0.5)
    return np.linalg.norm(sim.poses[name][:3, 3] - goal)


def misses(robot, placements):
    """The metres by which a cube ends from the bowl's middle, and from that of another's top."""
    found = []
    for scene, name, onto in (("bowl", "cube", "bowl"), ("cubes", "red", "blue")):
        sim, rng = Simulator(robot, scene), np.random.default_rng(0)
        for _ in range(placements):
            sim.reset(sim.scene.scatter(rng))
            pick(sim, name)
            found.append(put(sim, name, onto))
    return found


def in_hand(sim):
    return (np.linalg.inv(sim.hand) @ sim.poses["cube"])[:3, 3]


@pytest.mark.parametrize("name", SHIPPED)
def test_a_guided_hand_puts_a_cube_into_the_bowl_and_onto_another(name):
    assert max(misses(robot(name), 1)) < 0.005


@pytest.mark.slow
@pytest.mark.parametrize("name", [*SHIPPED, "maker's so101", "panda", "xarm7"])
def test_every_arm_picks_places_and_stacks_across_the_reach(name, tmp_path):
    arm = xarm7_with_a_linkage(tmp_path) if name == "xarm7" else robot(name)
    assert max(misses(arm, 5)) < 0.005


@pytest.fixture
def holding():
    sim = Simulator(robot("so101"))
    pick(sim, "cube")
    sim.let_go()
    return sim


def wait(sim, seconds, **targets):
    for _ in range(round(seconds / PERIOD)):
        sim.step(targets)


def test_a_held_cube_does_not_creep_and_falls_when_the_fingers_open(holding):
    before = in_hand(holding)
    wait(holding, 10)
    assert np.linalg.norm(in_hand(holding) - before) < 2e-4
    assert holding.poses["cube"][2, 3] > 0.06
    wait(holding, 1, gripper=holding.chain.gripper.open)
    assert holding.poses["cube"][2, 3] == pytest.approx(0.015, abs=1e-3)


def test_a_knocked_cube_leaves_the_fingers_and_can_be_picked_again(holding):
    before = holding.poses["cube"][:3, 3]
    holding.knock("cube", (0, -0.2, 0))
    wait(holding, 1)
    assert holding.poses["cube"][1:3, 3] == pytest.approx([before[1] - 0.025, 0.015], abs=0.008)
    pick(holding, "cube")
    assert holding.poses["cube"][2, 3] > 0.06


@pytest.mark.parametrize(("mass", "lifted"), [(0.2, True), (6.0, False)])
def test_the_grip_has_a_limited_force(mass, lifted):
    scene = Scene.load("bowl")
    sim = Simulator("so101", replace(scene, things={"cube": replace(scene.thing(), mass=mass)}))
    pick(sim, "cube")
    sim.let_go()
    wait(sim, 0.5)
    assert (sim.poses["cube"][2, 3] > 0.04) == lifted


@pytest.mark.parametrize("name", ["so101", "panda", pytest.param("ur5", marks=pytest.mark.slow)])
def test_light_and_heavy_arms_follow_alike_and_show_the_cheap_rigs_faults(name):
    def errors(imperfections):
        sim = Simulator(robot(name), "cubes", imperfections)
        home, joints = sim.positions, len(sim.chain.names)
        ramp = home - np.outer(np.minimum(1, np.arange(1, 101) / 50), 0.3 * np.eye(len(home))[0])
        return np.array([(sim.step(each), sim.positions - each)[1][:joints] for each in ramp])

    exact, cheap = errors(PERFECT), errors(replace(CHEAP, sag=-0.03))
    assert np.abs(exact[30:50]).max() < 0.006
    assert np.abs(exact[-1]).max() < 1e-3
    assert (cheap - exact)[45, 0] == pytest.approx(0.3 * 0.1 + 0.01, abs=2e-3)
    assert cheap[-1, 0] == pytest.approx(0.01, abs=2e-3)
    assert np.sort(np.abs(cheap[-1, 1:]))[-2:] == pytest.approx([0.015, 0.03], abs=2e-3)
