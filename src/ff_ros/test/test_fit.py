import math
from dataclasses import replace

import numpy as np
import pytest

from ff_description.robot import load_robot
from ff_interfaces.srv import ClaimArm
from ff_model.errors import InputError
from ff_ros.joint_limits import MotionExtent, require_fit

CHAIN = load_robot("arm").chain
NAMES = (*CHAIN.names, "grip")
PATH = np.linspace([-0.6, 0.2, 0.4, 0.1, 0.0], [0.6, 0.3, 0.2, 0.1, 0.02], 40)


def check(path, chain=CHAIN):
    claim = ClaimArm.Request(**MotionExtent.of(NAMES, [path], 10.0).claim_fields())
    require_fit(MotionExtent.from_claim(claim), chain, {"grip": (-0.01, 0.02)})


def with_column(column, values):
    path = PATH.copy()
    path[:, column] = values
    return path


@pytest.mark.parametrize(
    ("path", "words"),
    [
        (np.degrees(PATH), r"joint1 goes to 34\.38, and its limits are -3\.14 to 3\.14.* degrees"),
        (np.degrees(4 * PATH), r"137\.5.* in degrees\. "),
        (2048 + 4096 / math.tau * PATH, r"joint1 goes to 2439.* servo ticks"),
        (with_column(2, -98), r"joint3 goes to -98.* be in LeRobot's -100 to 100"),
        (with_column(1, 1.7), r"joint2 goes to 1\.7.* other limits"),
        (with_column(4, 80), r"grip goes to 80, and its limits are -0\.01 to 0\.02.* 0 to 100"),
        (with_column(4, 1), "0 to 1,"),
        (with_column(3, [np.nan] * 39 + [50]), "joint4 goes to 50"),
    ],
)
def test_a_motion_in_another_unit_is_refused_with_the_joint_and_the_unit(path, words):
    with pytest.raises(InputError, match=words):
        check(path)


@pytest.mark.parametrize("column", [(1, 1.55), (4, -0.015), (0, np.nan), (4, np.nan)])
def test_a_little_past_a_limit_fits_and_so_does_what_is_not_known(column):
    check(with_column(*column))
    with pytest.raises(InputError):
        check(with_column(column[0], 4))


def test_a_slide_in_millimetres_is_refused():
    sliding = replace(CHAIN, sliding=np.array([True, False, False, False]))
    with pytest.raises(InputError, match=r"joint1 goes to 250.* millimetres"):
        check(with_column(0, 250), sliding)


def test_a_continuous_joint_may_make_many_turns_but_not_in_degrees():
    endless = replace(CHAIN, lower=np.full(4, -np.inf), upper=np.full(4, np.inf))
    check(np.linspace(PATH[0], PATH[0] + [30, 0, 0, 0, 0], 300), endless)
    with pytest.raises(InputError, match=r"joint1 goes from -34\.38 to 34\.38.* degrees"):
        check(with_column(0, np.degrees(PATH[:, 0])), endless)


def test_a_claim_whose_lists_do_not_match_is_refused():
    with pytest.raises(InputError, match="a value for each channel"):
        MotionExtent.from_claim(ClaimArm.Request(channels=NAMES, lowest=[0.0]))
