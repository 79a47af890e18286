from types import SimpleNamespace

import numpy as np
import pytest

from arm_driver.ros.reach import answer_reach
from arm_driver.safety.hand_check import HandCheck
from ff_description.home import home_pose
from ff_description.kinematics import InverseKinematics
from ff_description.robot import load_robot
from ff_description.scene import Scene
from ff_model.errors import InputError

CHAIN = load_robot("arm").chain
HOME = home_pose(CHAIN, Scene.load())


def worst_offset(sighting, start=HOME):
    """The base turns at 1 rad/s. `sighting` makes a stamp and a place from the true ones."""
    check, offsets = HandCheck(CHAIN, 0.015), []

    def pose(time):
        return start + np.array([time - 100, 0, 0, 0])

    for tick, time in enumerate(100 + np.arange(75) / 50):
        check.add_joints(time, pose(time))
        if tick % 5 == 0 and tick >= 15:
            stamp, place = sighting(time, lambda at: CHAIN.hand(pose(at))[:2])
            check.add_sighting(stamp, *place)
            offsets.append(check.offset)
    return max(offsets)


@pytest.mark.parametrize(
    "sighting",
    [
        lambda time, hand: (time, hand(time)),
        lambda time, hand: (time - 0.1, hand(time - 0.1)),
        lambda time, hand: (time, hand(time - 0.2)),
        lambda time, hand: (time, [np.nan, np.nan]),
        lambda time, hand: (time, hand(time) + 0.2 * (abs(time - 101) < 0.05)),
        lambda time, hand: (time + 1e9, [0, 0]),
    ],
    ids=["true", "late", "stamped late", "hidden", "one wrong frame", "another clock"],
)
def test_a_sound_camera_is_never_blamed(sighting):
    assert worst_offset(sighting) == 0


def test_a_bumped_camera_is_caught_but_parallax_is_not():
    def bumped(time, hand):
        return time, hand(time) * (1 + 0.03 / np.linalg.norm(hand(time)))

    assert worst_offset(bumped) == pytest.approx(0.03, abs=1e-3)
    assert worst_offset(bumped, InverseKinematics(CHAIN).reach(np.array([0.2, 0, 0.1]), HOME)) == 0


def test_reaching_shifts_the_hand_and_keeps_its_tilt():
    start, response = HOME + np.array([0, -0.2, 0, 0.5]), SimpleNamespace()
    answer_reach(CHAIN, SimpleNamespace(positions=start, shift=[0, 0.05, 0.04]), response)
    before, after = (CHAIN.frames(np.array(pose))[-1] for pose in (start, response.shifted))
    assert after[:3, 3] - response.hand == pytest.approx([0, 0.05, 0.04], abs=3e-3)
    assert after[2, :3] == pytest.approx(before[2, :3], abs=0.03)
    with pytest.raises(InputError, match="cannot reach"):
        answer_reach(CHAIN, SimpleNamespace(positions=start, shift=[1, 0, 0]), response)
