import numpy as np
import pytest

from arm_driver.safety.layer import Mode
from arm_driver.safety.leading import Leading
from fake_arm import DT, FakeArm, assert_within_limits


def lead(arm, leading, pose, seconds):
    """Returns the highest speed in that time."""
    for _ in range(steps := round(seconds / DT)):
        leading.follow(np.array(pose, float), arm.now)
        arm.run(DT)
    return arm.speeds[-steps:].max()


def test_a_far_leader_is_met_slowly_at_the_start_and_after_a_silence():
    arm = FakeArm()
    leading = Leading(arm.safety, arm.now)
    assert lead(arm, leading, [0.5, 0, 0, 0, 0], 2.2) == pytest.approx(0.3)
    assert lead(arm, leading, [0, 0, 0, 0, 0], 1) == pytest.approx(1)
    arm.run(0.5)
    assert lead(arm, leading, [-0.5, 0, 0, 0, 0], 2.2) == pytest.approx(0.3)
    assert arm.safety.mode is Mode.FOLLOWING
    arm.run(2)
    assert not leading.active
    assert_within_limits(arm)


def test_an_arm_that_cannot_get_to_its_leader_stays_slow():
    arm = FakeArm((3.1, 0, 0, 0, 0))
    leading = Leading(arm.safety, arm.now)
    lead(arm, leading, [4, 0, 0, 0, 0], 1)
    assert arm.safety.mode is Mode.APPROACHING
    assert lead(arm, leading, [2, 0, 0, 0, 0], 0.5) == pytest.approx(0.3)
