import numpy as np
import pytest

from arm_driver.safety.layer import Mode
from arm_driver.safety.targets import TimedTargets
from fake_arm import DT, NAMES, FakeArm, assert_within_limits


def send_line(arm, sender, start, velocity, names=NAMES):
    stamp = arm.safety.reading.stamp
    ends = np.array([start, np.add(start, velocity)])[:, : len(names)]
    targets = TimedTargets.checked(names, stamp, [0.0, 1.0], ends.ravel())
    arm.safety.command(arm.lease, stamp, targets, arm.now, sender)


def hand_over(second_sender, goal=(0.2, 0.1, 0, 0, 0)):
    """The first sender moves a joint. The second wants it elsewhere, and at rest."""
    arm = FakeArm().claim()
    arm.run(0.1, np.zeros(5))
    for tick in range(50):
        send_line(arm, "test", [0.3 * tick * DT, 0, 0, 0, 0], [0.3, 0, 0, 0, 0])
        arm.run(DT)
    del arm.path[:-3]
    for _ in range(100):
        send_line(arm, second_sender, goal, np.zeros(5))
        arm.run(DT)
    return arm


def test_a_new_sender_under_the_same_lease_is_blended_in():
    blended, abrupt = hand_over("next"), hand_over("test")
    assert blended.path[-1] == pytest.approx([0.2, 0.1, 0, 0, 0], abs=1e-4)
    assert (blended.safety.owner.name, blended.safety.mode) == ("next", Mode.FOLLOWING)
    assert blended.speeds.max() < 0.45
    assert blended.accelerations.max() < 6
    assert np.abs(np.diff(blended.path, n=3, axis=0)).max() / DT**3 < 65
    assert abrupt.accelerations.max() == pytest.approx(16)


@pytest.mark.parametrize("far", [1e5, 1e300])
def test_a_new_sender_with_an_absurd_target_keeps_the_limits(far):
    arm = hand_over("next", (far, 0, 0, 0, 0))
    assert_within_limits(arm)
    assert arm.path[-1][0] > 2


def test_the_last_senders_late_commands_do_not_take_the_arm_back():
    arm = hand_over("next")
    late = TimedTargets.checked(NAMES, arm.safety.owner.stamp - 0.1, [0.0], np.ones(5))
    arm.safety.command(arm.lease, late.times[0], late, arm.now, "test")
    arm.run(2)
    assert arm.path[-1] == pytest.approx([0.2, 0.1, 0, 0, 0], abs=1e-4)
    assert arm.safety.reason == "the commands of next fell silent"


def test_a_gripper_that_a_command_leaves_out_keeps_its_grip():
    arm = FakeArm().claim()
    arm.run(3, [0, 0, 0, 0, 0.5])
    for _ in range(50):
        send_line(arm, "next", [0.1, 0, 0, 0, 0], np.zeros(5), NAMES[:4])
        arm.run(DT)
    assert arm.path[-1] == pytest.approx([0.1, 0, 0, 0, 0.5], abs=1e-3)
