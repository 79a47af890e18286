from dataclasses import replace

import numpy as np
import pytest

from arm_driver.safety.layer import Mode
from arm_driver.safety.targets import TimedTargets
from fake_arm import CHAIN, DT, LIMITS, NAMES, FakeArm, assert_within_limits
from ff_model.errors import InputError


def test_nothing_moves_until_a_command_even_from_outside_the_limits():
    arm = FakeArm(start=(0, 1.6, 0, 0, 0)).claim()
    arm.run(1)
    assert arm.speeds.max() == 0


def test_a_new_owner_approaches_slowly_without_overshoot():
    arm = FakeArm().claim()
    arm.run(1, [1, 0, 0, 0, 0])
    assert arm.safety.mode == Mode.APPROACHING
    arm.run(4, [1, 0, 0, 0, 0])
    assert arm.safety.mode == Mode.FOLLOWING
    assert arm.speeds.max() == pytest.approx(0.3)
    assert np.max(arm.path) == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_wild_targets_never_pass_a_limit_or_the_table(seed):
    rng, arm = np.random.default_rng(seed), FakeArm().claim()
    arm.run(0.1, np.zeros(5))
    for _ in range(40):
        arm.run(rng.choice([0.02, 0.2, 3]), rng.uniform(-4, 4, 5))
    assert_within_limits(arm)
    assert (arm.speeds.max(), arm.accelerations.max()) == pytest.approx((1, 16))
    assert arm.lowest < 0.02


def test_an_approach_slides_over_the_table_where_a_straight_one_would_hit_it():
    start, end = np.array([0, 0.8, -0.9, 1.9, 0]), np.array([0, 0.8, -0.2, -0.3, 0])
    heights = [CHAIN.hand(pose[:4])[2] for pose in np.linspace(start, end, 21)]
    assert min(heights) < 0 < 0.01 < min(heights[0], heights[-1])
    arm = FakeArm(start).claim()
    arm.run(15, end)
    assert arm.path[-1] == pytest.approx(end, abs=1e-3)
    assert min(CHAIN.hand(pose[:4])[2] for pose in arm.path) > 0.0095


def test_sparse_targets_are_interpolated_to_the_drivers_rate():
    arm = FakeArm().claim()
    arm.run(0.1, np.zeros(5))
    stamp = arm.safety.reading.stamp
    ramp = TimedTargets.checked(NAMES, stamp, [0, 2], [0] * 5 + [1, 0, 0, 0, 0])
    for _ in range(50):
        arm.safety.command(arm.lease, stamp, ramp, arm.now)
        arm.run(DT)
    assert arm.speeds[-25:, 0] == pytest.approx(0.5, abs=0.01)
    assert arm.path[-1][0] == pytest.approx(0.5, abs=0.002)


def test_a_lower_speed_limit_in_the_urdf_holds():
    arm = FakeArm(limits=replace(LIMITS, speed=np.array([0.2, 1, 1, 1, 1]))).claim()
    arm.run(0.1, np.zeros(5))
    arm.run(2, [1, -1, 0, 0, 0])
    assert arm.speeds[:, 0].max() == pytest.approx(0.2)


def test_the_arms_own_speed_scaling_slows_the_reference_and_at_0_holds_it():
    arm = FakeArm().claim()
    target = arm.race()
    for scale in (0.2, 0):
        arm.safety.reference.speed_scale = scale
        arm.run(1, target)
        assert (arm.speeds[-1].max(), arm.safety.reference.lagging) == (pytest.approx(scale), True)
    arm.run(4, target)
    assert arm.safety.mode == Mode.FOLLOWING
    arm.safety.release(arm.lease)
    with pytest.raises(InputError, match="speed scaling is at 0"):
        arm.claim()


def test_a_step_that_the_limiter_lets_through_becomes_a_stop(monkeypatch):
    arm = FakeArm().claim()
    target = arm.race()
    limiter = arm.safety.limiter
    monkeypatch.setattr(limiter, "follow", lambda target, *_: limiter.reset(target))
    arm.run(1, target)
    assert_within_limits(arm)
    assert (arm.safety.mode, "limits of speed" in arm.safety.reason) == (Mode.STOPPED, True)


def test_a_joint_outside_its_limits_stays_there_unless_it_is_sent_back():
    arm = FakeArm(start=(0, 0, 0, 0, -2)).claim()
    arm.run(3, [0.5, 0, 0, 0, -3])
    assert arm.path[-1] == pytest.approx([0.5, 0, 0, 0, -2])
