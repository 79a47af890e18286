import numpy as np
import pytest

from arm_driver.safety.layer import Mode
from arm_driver.safety.readings import Reading
from fake_arm import DT, FakeArm
from ff_model.errors import InputError


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (None, "commands of test"),
        (lambda arm: setattr(arm, "measuring", False), "joint states"),
        (lambda arm: arm.peers.remove("tracker"), "node tracker"),
        (lambda arm: setattr(arm, "clock_offset", 50), "clock jumped"),
        (lambda arm: setattr(arm, "clock_offset", 101), "clock jumped"),
        (lambda arm: arm.safety.stop("asked"), "asked"),
    ],
)
def test_the_arm_holds_within_200_ms_of_a_fault(fault, reason):
    arm = FakeArm().claim("tracker", "planner")
    target = arm.race()
    if fault:
        fault(arm)
    arm.run(2, target if fault else None)
    assert arm.speeds[-100 + round(0.2 / DT) - 1 :].max() == 0
    assert arm.accelerations.max() == pytest.approx(16)
    assert arm.safety.owner is None
    assert reason in arm.safety.reason


def test_a_brief_silence_only_pauses_the_motion():
    arm = FakeArm().claim()
    target = arm.race()
    arm.run(0.5)
    arm.run(0.5, target)
    assert arm.speeds[-1].max() == pytest.approx(1)


def test_a_late_message_is_no_clock_jump():
    safety = FakeArm().claim().safety
    stamp, pose, now = safety.reading.stamp, safety.reading.positions, safety.reading.received
    safety.observe(Reading(stamp + 0.01, pose, now + 0.5))
    safety.observe(Reading(stamp + 0.5, pose, now + 0.5))
    assert safety.owner is not None


def test_a_stop_latches_until_resume_and_then_nothing_moves():
    arm = FakeArm().claim()
    arm.race()
    arm.safety.stop("asked")
    arm.run(5)
    with pytest.raises(InputError, match="stopped: asked"):
        arm.claim()
    arm.safety.resume()
    with pytest.raises(InputError, match="does not own"):
        arm.send(np.zeros(5))
    assert arm.claim().safety.mode == Mode.APPROACHING


def test_a_blocked_arm_stops_after_3_s_and_no_longer_pushes():
    arm = FakeArm().claim()
    target = arm.race()
    arm.stuck = [0]
    arm.run(2.9, target)
    assert arm.safety.mode == Mode.FOLLOWING
    assert 0.1 < arm.safety.limiter.position[0] - arm.path[-1][0] < 0.19
    arm.run(1.5, target)
    assert (arm.safety.mode, arm.safety.reason) == (Mode.STOPPED, "joint1 was blocked for 3 s")
    assert arm.safety.limiter.position == pytest.approx(arm.path[-1], abs=2e-3)


def test_a_gripper_that_grips_is_not_blocked():
    arm = FakeArm().claim()
    arm.stuck = [4]
    arm.run(10, [0, 0, 0, 0, 1])
    assert (arm.safety.mode, arm.safety.reference.lagging) == (Mode.FOLLOWING, False)
    assert arm.safety.limiter.position[4] == pytest.approx(1)


def test_after_teaching_the_arm_holds_where_it_was_left():
    arm = FakeArm()
    arm.safety.set_teaching(True)
    left = np.array([0.5, 0.2, 0.1, 0, 0])
    for pose in np.linspace(arm.path[0], left, 8):
        arm.now += DT
        arm.safety.observe(Reading(100 + arm.now, pose, arm.now))
    arm.safety.set_teaching(False)
    arm.run(1)
    assert arm.path[-1] == pytest.approx(left)


def test_after_a_lost_link_the_motion_goes_on_from_where_the_arm_is():
    arm = FakeArm().claim()
    target = arm.race()
    arm.stuck, arm.measuring = [0], False
    arm.run(0.6, target)
    arm.measuring = True
    arm.run(DT, target)
    arm.stuck = []
    arm.run(1, target)
    assert (arm.speeds.max(), arm.speeds[-1].max()) == pytest.approx((1, 1))
