from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

from arm_driver.safety.layer import Mode, SafetyLayer
from arm_driver.safety.limiter import Limits
from arm_driver.safety.readings import Reading
from arm_driver.safety.targets import TimedTargets
from ff_description.resources import urdf_path
from ff_description.urdf import read_chain
from ff_model.errors import InputError

CHAIN = read_chain(urdf_path("arm"))
NAMES = (*CHAIN.names, "grip")
LIMITS = Limits(
    CHAIN,
    NAMES,
    lower=np.append(CHAIN.lower, 0),
    upper=np.append(CHAIN.upper, 1),
    speed=np.ones(5),
    acceleration=np.full(5, 16.0),
    floor=0.01,
    max_lag=0.1,
)
DT = 0.02


class FakeArm:
    """The safety layer over perfect servos, on a made-up clock. `stuck` joints do not move."""

    def __init__(self, start=(0, 0, 0, 0, 0), limits=LIMITS):
        self.now, self.clock_offset = 0.0, 100.0
        self.path = [np.array(start, float)]
        self.safety = SafetyLayer(limits, Reading(100.0, self.path[0], 0.0))
        self.stuck, self.peers, self.measuring = [], [], True
        self.lease = 0

    def claim(self, *peers):
        self.peers = list(peers)
        self.run(DT)
        self.lease = self.safety.claim("test", NAMES, self.now).lease
        return self

    def run(self, duration, target=None):
        for _ in range(round(duration / DT)):
            safety = self.safety
            for peer in self.peers:
                safety.note_heartbeat(peer, 1, self.now)
            if target is not None and safety.owner is not None:
                self.send(target)
            safety.update(safety.reading.stamp, DT, safety.longest_silence(self.now))
            self.now += DT
            positions = safety.limiter.position.copy()
            positions[self.stuck] = self.path[-1][self.stuck]
            self.path.append(positions)
            if self.measuring:
                safety.observe(Reading(self.now + self.clock_offset, positions, self.now))

    def send(self, target, names=NAMES, lease=None, stamp=None):
        stamp = self.safety.reading.stamp if stamp is None else stamp
        targets = TimedTargets.checked(names, stamp, [0.0], target)
        self.safety.command(lease or self.lease, stamp, targets, self.now)

    def race(self):
        """Get to full speed, towards a far target that is returned."""
        self.run(0.1, self.path[-1])
        self.run(0.5, target := [3, 0, 0, 0, 0])
        assert self.speeds[-1].max() == pytest.approx(1)
        return target

    @property
    def speeds(self):
        return np.abs(np.diff(self.path, axis=0)) / DT

    @property
    def accelerations(self):
        return np.abs(np.diff(self.path, n=2, axis=0)) / DT**2

    @property
    def lowest(self):
        return min(CHAIN.frames(pose[:4])[-2:, 2, 3].min() for pose in self.path)


def assert_within_limits(arm):
    path = np.array(arm.path)
    assert (path >= LIMITS.lower - 1e-9).all()
    assert (path <= LIMITS.upper + 1e-9).all()
    assert arm.speeds.max() < 1 + 1e-6
    assert arm.accelerations.max() < 16 + 1e-6
    assert arm.lowest > 0.0095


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


@pytest.mark.parametrize("seed", range(8))
def test_in_any_order_of_events_the_limits_hold_and_only_an_owner_moves_the_arm(seed):
    rng, arm = np.random.default_rng(seed), FakeArm().claim("peer")
    safety, peers = arm.safety, [[], ["peer"], ["peer"]]
    events = [
        *[lambda: arm.claim("peer"), safety.resume] * 3,
        lambda: safety.stop("a test"),
        lambda: safety.release(arm.lease),
        lambda: setattr(arm, "peers", peers[rng.integers(3)]),
        lambda: setattr(arm, "clock_offset", arm.clock_offset + rng.choice([-5, 0.1, 5])),
        lambda: arm.send(rng.choice([np.nan, np.inf, 1e300, -1e300], 5)),
        lambda: arm.send(rng.uniform(-4, 4, rng.integers(8))),
        lambda: arm.send(rng.uniform(-4, 4, 5), lease=1),
    ]
    for event in rng.choice(events, 80):
        with suppress(InputError):
            event()
        owned = safety.owner is not None
        with suppress(InputError):
            arm.run(0.2, rng.uniform(-4, 4, 5))
            assert owned or arm.speeds[-5:].max() == 0
    assert_within_limits(arm)
    assert np.ptp(arm.path, axis=0).max() > 0.1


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


def test_one_sender_owns_the_arm():
    arm = FakeArm().claim()
    with pytest.raises(InputError, match="test owns the arm"):
        arm.safety.claim("other", NAMES, arm.now)
    with pytest.raises(InputError, match="test owns the arm"):
        arm.safety.set_teaching(True)
    arm.safety.release(arm.lease + 1)
    assert arm.safety.owner.name == "test"


def test_a_sender_for_other_joints_is_refused_with_both_lists():
    with pytest.raises(InputError, match=r"waist, elbow.*joint1, joint2, joint3, joint4, grip"):
        FakeArm().safety.claim("test", ["waist", "elbow"], 0)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ({"target": [np.nan, 0, 0, 0, 0]}, "NaN"),
        ({"target": [np.inf, 0, 0, 0, 0]}, "infinite"),
        ({"target": [1, 1]}, "2 positions"),
        ({"target": [1] * 5, "names": ["joint1"] * 5}, "it is for"),
        ({"target": [1] * 5, "lease": 1}, "does not own"),
        ({"target": [1] * 5, "stamp": 3.0}, "stamp"),
    ],
)
def test_a_bad_command_is_refused_and_moves_nothing(command, cause):
    arm = FakeArm().claim()
    with pytest.raises(InputError, match=cause):
        arm.send(**command)
    arm.run(0.5)
    assert arm.speeds.max() == 0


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


def test_a_joint_outside_its_limits_stays_there_unless_it_is_sent_back():
    arm = FakeArm(start=(0, 0, 0, 0, -2)).claim()
    arm.run(3, [0.5, 0, 0, 0, -3])
    assert arm.path[-1] == pytest.approx([0.5, 0, 0, 0, -2])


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
