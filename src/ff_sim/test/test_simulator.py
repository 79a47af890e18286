from dataclasses import replace

import numpy as np
import pytest

from ff_description.errors import DescriptionError
from ff_description.resources import urdf_path
from ff_model.errors import InputError
from ff_sim.imperfections import CHEAP, PERFECT
from ff_sim.simulator import PERIOD, Simulator


def sweep(sim, **reset):
    """Move the first joint by 0.6 rad, or its like for a slide, in 2 s, and rest for 1 s."""
    home = sim.reset(**reset).joints
    turn = 0.6 * np.diag(sim.chain.radian)[0]
    return [sim.step(home + turn * min(1, step / 100)) for step in range(1, 151)]


def numbers(observations):
    return np.array([[each.time, *each.joints, *each.marks.ravel()] for each in observations])


@pytest.mark.parametrize("robot", ["arm", "planar5"])
def test_an_arm_starts_at_home_and_follows_its_targets(robot):
    sim = Simulator(robot)
    first, last = sim.reset(), sweep(sim, object_place=(-0.5, 0.5))[-1]
    assert first.marks[0] == pytest.approx(sim.scene.home, abs=1e-3)
    assert (first.time, last.time) == pytest.approx((0, 150 * PERIOD))
    assert last.joints[0] - first.joints[0] == pytest.approx(0.6 * sim.chain.radian[0], rel=0.01)


def test_the_hand_pushes_the_object_and_the_camera_shows_where_it_is():
    sim = Simulator()
    x, y = sweep(sim)[-1].marks[1]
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
        return numbers(sweep(Simulator(imperfections=replace(PERFECT, **faults)), **away)) - exact

    away = {"object_place": (-0.5, 0.5)}
    exact = numbers(sweep(Simulator(), **away))
    assert errors(servo_lag=0.1)[80, 1] == pytest.approx(-0.3 * 0.1, abs=1e-3)
    assert errors(backlash=0.02)[-1, 1] == pytest.approx(-0.01, abs=1e-3)
    assert errors(sag=-0.03)[-1, 2] == pytest.approx(-0.03, abs=1e-3)
    assert errors(joint_noise=0.003)[:, 1:5].std() == pytest.approx(0.003, rel=0.2)
    assert errors(mark_noise=0.002)[:, 5:].std() == pytest.approx(0.002, rel=0.2)
    assert (errors(camera_frames_late=1) + exact)[10:, 5:] == pytest.approx(exact[5:-5, 5:])


@pytest.mark.parametrize("targets", [[0, 0], [0, 0, 0, np.nan], 0])
def test_bad_targets_are_refused_with_the_joints_names(targets):
    with pytest.raises(InputError, match="joint1, joint2, joint3, joint4"):
        Simulator().step(targets)


def test_a_urdf_whose_mesh_is_missing_is_refused_with_the_meshs_name(tmp_path):
    box, mesh = '<box size="0.05 0.04 0.036"/>', '<mesh filename="package://maker/base.stl"/>'
    (tmp_path / "arm.urdf").write_text(urdf_path("arm").read_text().replace(box, mesh))
    with pytest.raises(DescriptionError, match=r"cannot simulate .*base\.stl"):
        Simulator(str(tmp_path / "arm.urdf"))
