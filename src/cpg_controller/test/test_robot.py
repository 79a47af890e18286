"""Babbling, training and playing without ROS. The URDF is the judge."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest

from cpg_controller import archive
from cpg_controller.program import load, save
from cpg_controller.robot.babbling import Babbler
from cpg_controller.robot.checks import check_program, shift_grid
from cpg_controller.robot.hand_map import HandMap
from cpg_controller.robot.map_fitting import fit_map
from cpg_controller.robot.player import Player
from cpg_controller.robot.surface import Surface
from cpg_controller.robot.training import train
from ff_model.errors import InputError


# The SO-101 cannot reach the scene's home pose, so it starts with its gripper pointing down.
@pytest.mark.parametrize("arm", [["arm"], ["planar5"], ["so101", (0, 0, 0.3, 1.0, 0)]])
def test_any_arm_babbles_slowly_and_then_presses_its_buttons(babble, task, arm):
    joints, _, hand_map = babble(*arm)
    chain, poses = hand_map.surface.chain, joints[:, 1:]
    assert np.abs(np.diff(poses, axis=0) / chain.radian).max() / 0.1 < 0.51
    assert chain.hand(poses)[:, 2] == pytest.approx(0.015, abs=1e-3)
    assert poses[-1] == pytest.approx(poses[0])
    program = train(task, hand_map)
    for shift in 0.02 * shift_grid(3):
        hands = chain.hand(program.poses(program.trajectory(shift), task.times))
        assert np.linalg.norm(hands[:, :2] - task.places - shift, axis=1).max() < 0.004
        assert hands[:, 2] == pytest.approx(0.015, abs=1e-4)


def test_a_parked_arm_babbles_over_its_whole_reach(babble):
    hand_map = babble("arm", start=(0, -1, 1.3, 0.55))[2]
    assert hand_map.locate(np.array([0.23, 0]) + shift_grid(5) * [0.07, 0.1])[1].all()


def test_a_programs_cpg_oscillates_when_it_is_left_running(program):
    late = program.network.run(program.start, np.zeros(2), 1000)[-300:]
    assert np.ptp(late[:, len(program.span)]) > 0.8


def test_wild_changes_keep_the_presses_and_the_joints_speeds(program):
    rng, chain = np.random.default_rng(0), program.surface.chain
    player, poses, buttons = Player(program, np.ones(4), runs=3), [], []
    for now in np.arange(0, 60, 0.04):
        if rng.random() < 0.04:
            player.set_speed(rng.uniform(0.5, 4))
            player.set_shift(rng.uniform(-0.02, 0.02, 2))
        presses = player.advance(now)
        poses.append(player.poses(np.array([now]))[0])
        for press in presses:
            buttons.append(press.button)
            assert math.dist(chain.hand(poses[-1])[:2], press.place) < 0.005
        if player.clock == player.length:
            break
    assert buttons == list("abcd" * 3)
    assert 0.7 < np.abs(np.diff(poses, axis=0)).max() / 0.04 < 1.1


@pytest.mark.parametrize(
    ("places", "shift", "cause"),
    [
        ([[0.2, 0], [0.45, 0]], 0, r"Button b at \(0.45, 0\) is out of reach"),
        ([[0.05, 0], [0.2, 0]], 0, "Button a .* out of reach"),
        ([[0.08, -0.13], [0.11, 0.09]], 0, "straight way from button a"),
        ([[0.2, 0], [0.3, 0]], 0.08, r"Set shift to 0\.0[2-4]\d* or less"),
    ],
)
def test_what_is_out_of_reach_is_named(babble, task, places, shift, cause):
    pair = {"buttons": ("a", "b"), "places": np.array(places), "times": np.array([0, 6])}
    with pytest.raises(InputError, match=cause):
        train(replace(task, **pair, largest_shift=shift), babble("arm")[2])


def test_a_timing_that_the_arm_cannot_keep_is_refused(babble, program):
    hurried = replace(program.task, times=program.task.times / 100, duration=0.12)
    with pytest.raises(InputError, match="times as long"):
        check_program(replace(program, task=hurried), babble("arm")[2])


def test_sightings_that_make_no_map_are_refused(babble):
    joints, sightings, hand_map = babble("arm")
    bumped, still = sightings.copy(), sightings.copy()
    bumped[::2, 1] += 0.03
    still[:, 1:] = 0.2
    for seen, cause in (
        (sightings[:9], "9 times"),
        (still, "hardly moved"),
        (bumped, "stood still"),
    ):
        with pytest.raises(InputError, match=cause):
            fit_map(hand_map.surface, joints, seen)


def test_babbling_ends_when_the_camera_is_blind_or_the_height_is_impossible(program):
    babbler = Babbler(program.surface, program.start_pose, deadline=55, seed=0)
    babbler.advance(0)
    with pytest.raises(InputError, match="not seen the hand"):
        babbler.advance(9)
    with pytest.raises(InputError, match="height of 2 m"):
        Surface.near(program.surface.chain, program.start_pose, 2.0)


def test_a_program_survives_its_file_and_knows_its_arm(program, tmp_path):
    save(program, tmp_path / "p.npz")
    loaded, chain = load(tmp_path / "p.npz"), program.surface.chain
    assert (loaded.name, loaded.duration, loaded.joint_names) == ("four", 12, chain.names)
    assert (loaded.start_pose == program.start_pose).all()
    assert loaded.poses(loaded.trajectory(np.zeros(2)), np.array([12.0]))[0] == pytest.approx(
        loaded.start_pose
    )
    loaded.require_arm(chain)
    with pytest.raises(InputError, match="links differ"):
        loaded.require_arm(replace(chain, origins=1.01 * chain.origins))


def test_other_files_are_neither_run_nor_replaced(program, babble, tmp_path, monkeypatch):
    archive.save(babble("arm")[2], tmp_path / "map.npz")
    save(replace(program, span=np.ones(7)), tmp_path / "odd.npz")
    save(replace(program, task=replace(program.task, buttons=4)), tmp_path / "typed.npz")
    (tmp_path / "cut.npz").write_bytes((tmp_path / "odd.npz").read_bytes()[:2000])
    np.savez(tmp_path / "model.npz", weights=np.zeros(3))
    monkeypatch.setattr(archive, "FORMAT_VERSION", 2)
    save(program, tmp_path / "new.npz")
    monkeypatch.undo()
    causes = {"map": "is a map", "odd": "damaged", "cut": "damaged", "model": "not a motor program"}
    causes |= {"typed": "damaged", "new": "newer release", "absent": "No such file"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            load(tmp_path / f"{name}.npz")
    for path, cause in (("model.npz", "left as it is"), ("no/map.npz", "Cannot write")):
        with pytest.raises(InputError, match=cause):
            archive.require_room(tmp_path / path, HandMap)
    with pytest.raises(InputError, match="is not a motor program, so it is left"):
        save(program, tmp_path / "map.npz")
    archive.save(archive.load(HandMap, tmp_path / "map.npz"), tmp_path / "map.npz")


def test_a_program_is_read_from_its_bytes_once_its_file_is_gone(program, tmp_path):
    save(program, tmp_path / "p.npz")
    assert json.loads(np.load(tmp_path / "p.npz")["header"].item())["kind"] == "Program"
    content = (tmp_path / "p.npz").read_bytes()
    (tmp_path / "p.npz").unlink()
    np.testing.assert_array_equal(load("p.npz", content).start_pose, program.start_pose)


def test_programs_and_maps_have_a_short_repr(program, babble):
    assert max(len(repr(each)) for each in (program, babble("arm")[2])) < 400
