from dataclasses import replace

import numpy as np
import pytest

from ff_description.errors import DescriptionError
from ff_description.resources import urdf_path
from ff_description.scene import upright
from ff_model.errors import InputError
from ff_sim.imperfections import CHEAP, PERFECT
from ff_sim.simulator import PERIOD, Simulator

AWAY = {"object": upright([-0.5, 0.5, 0.015])}


def sweep(sim, **reset):
    """Move the first joint by 0.6 rad, or its like for a slide, in 2 s, and rest for 1 s."""
    sim.reset(**reset)
    home = sim.positions
    turn = 0.6 * np.diag(sim.chain.radian)[0]
    return [sim.step(home + turn * min(1, step / 100)) for step in range(1, 151)]


def numbers(observations):
    return np.array([list(each.values()) for each in observations])


@pytest.mark.parametrize("robot", ["arm", "planar5"])
def test_an_arm_starts_at_home_and_follows_its_targets(robot):
    sim = Simulator(robot)
    first, last = sim.reset(), sweep(sim, poses=AWAY)[-1]
    assert (first["hand_x"], first["hand_y"]) == pytest.approx(sim.scene.home, abs=1e-3)
    assert list(last) == [*sim.names, "hand_x", "hand_y", "object_x", "object_y"]
    assert sim.time == pytest.approx(150 * PERIOD)
    joint = sim.names[0]
    assert last[joint] - first[joint] == pytest.approx(0.6 * sim.chain.radian[0], rel=0.01)


def test_the_hand_pushes_the_object_and_the_camera_shows_where_it_is():
    sim = Simulator()
    x, y = numbers(sweep(sim))[-1, -2:]
    assert y > 0.01
    image = sim.render().astype(int)
    rows, columns = np.nonzero(image[..., 0] - image[..., 1] > 100)
    expected = sim.scene.camera.project(np.array([x, y, sim.scene.thing().size[2]]))
    assert [columns.mean(), rows.mean()] == pytest.approx(expected, abs=3)


def test_a_reset_repeats_a_run_exactly_unless_the_seed_changes():
    sim = Simulator(imperfections=CHEAP)
    first = numbers(sweep(sim))
    sim.world.set_limp(True)
    assert (numbers(sweep(sim)) == first).all()
    assert (numbers(sweep(sim, seed=1)) != first).any()


def test_each_imperfection_has_the_size_that_it_is_given():
    def errors(**faults):
        return (
            numbers(sweep(Simulator(imperfections=replace(PERFECT, **faults)), poses=AWAY)) - exact
        )

    exact = numbers(sweep(Simulator(), poses=AWAY))
    assert errors(servo_lag=0.1)[80, 0] == pytest.approx(-0.3 * 0.1, abs=1e-3)
    assert errors(backlash=0.02)[-1, 0] == pytest.approx(-0.01, abs=1e-3)
    assert errors(sag=-0.03)[-1, 1] == pytest.approx(-0.03, abs=1e-3)
    assert errors(joint_noise=0.003)[:, :4].std() == pytest.approx(0.003, rel=0.2)
    assert errors(mark_noise=0.002)[:, 4:].std() == pytest.approx(0.002, rel=0.2)
    assert (errors(camera_frames_late=1) + exact)[10:, 4:] == pytest.approx(exact[5:-5, 4:])


@pytest.mark.parametrize("targets", [[0, 0], [0, 0, 0, np.nan], 0])
def test_bad_targets_are_refused_with_the_joints_names(targets):
    with pytest.raises(InputError, match="joint1, joint2, joint3, joint4"):
        Simulator().step(targets)


def test_a_urdf_whose_mesh_is_missing_is_refused_with_the_meshs_name(tmp_path):
    box, mesh = '<box size="0.05 0.04 0.036"/>', '<mesh filename="package://maker/base.stl"/>'
    (tmp_path / "arm.urdf").write_text(urdf_path("arm").read_text().replace(box, mesh))
    with pytest.raises(DescriptionError, match=r"cannot be simulated.*base\.stl"):
        Simulator(str(tmp_path / "arm.urdf"))


def test_an_arm_with_a_gripper_observes_whole_poses_and_takes_targets_by_name():
    sim = Simulator("so101")
    home, goal = sim.positions, sim.chain.gripper.position(0.02)
    sim.place("cube", (0.2, -0.1), yaw=0.5)
    for _ in range(50):
        seen = sim.step({"gripper": goal})
    assert sim.positions == pytest.approx([*home[:-1], goal], abs=1e-3)
    cube = [seen[f"cube_{axis}"] for axis in ("x", "y", "z", "qx", "qy", "qz", "qw")]
    assert cube == pytest.approx([0.2, -0.1, 0.015, 0, 0, np.sin(0.25), np.cos(0.25)], abs=1e-3)
    assert [name for name in seen if "bowl" in name] == ["bowl_x", "bowl_y", "bowl_z"]
    assert seen["hand_z"] == pytest.approx(sim.hand[2, 3])
    with pytest.raises(InputError, match="elbow has no servo"):
        sim.step({"elbow": 0})
    with pytest.raises(DescriptionError, match="It has: cube, bowl"):
        sim.place("cup", (0.2, 0))


def test_an_obstacle_stops_a_sliding_thing_and_does_not_move(tmp_path):
    (tmp_path / "s.yaml").write_text(
        "things: {cube: {at: [0.25, 0], friction: 0.02}}\n"
        "obstacles: {wall: {size: [0.1, 0.02, 0.04], at: [0.25, 0.1]}}"
    )
    sim = Simulator("so101", tmp_path / "s.yaml")
    sim.knock("cube", (0, 0.3, 0))
    furthest = max(sim.step()["cube_y"] for _ in range(50))
    assert furthest == pytest.approx(0.075, abs=0.002)
