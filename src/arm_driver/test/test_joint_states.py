"""What the servos are told when the joint states lie, wrap or contradict each other."""

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arm_driver.safety.layer import Mode, SafetyLayer
from arm_driver.safety.limiter import Limits
from arm_driver.safety.readings import Reading
from arm_driver.safety.targets import TimedTargets
from ff_description.robot import load_robot
from ff_model.errors import InputError

ARM = load_robot("arm").chain
ENDLESS = np.array([np.inf, 0, 0, 0])
CHAIN = replace(ARM, lower=ARM.lower - ENDLESS, upper=ARM.upper + ENDLESS)
SPEED, ACCELERATION, DT = 1.0, 16.0, 0.02
LIMITS = Limits(
    CHAIN,
    CHAIN.names,
    CHAIN.lower,
    CHAIN.upper,
    np.full(4, SPEED),
    np.full(4, ACCELERATION),
    0.01,
    0.1,
)
START = (-0.5, 0.1, 0.3, 0.2)


class FakeServos:
    """Servos that take each command at once. `sent` has the commands, with their times."""

    def __init__(self, start=START, report=lambda pose: pose):
        self.arm, self.report, self.now, self.sent = np.array(start, float), report, 0.0, []
        first = Reading(100.0, report(self.arm), 0.0)
        self.safety = SafetyLayer(LIMITS, first, lambda: "Its publishers are a and b")
        self.largest_jolt, self.ticks = 0.0, 0

    def claim(self):
        self.safety.claim("test", CHAIN.names, self.now)
        return self

    def hear(self, pose, clock=0.0, late=False):
        self.safety.observe(Reading(100 + self.now + clock, np.array(pose, float), self.now, late))

    def tick(self, target=None, dt=DT, measured=True):
        safety, stamp = self.safety, self.safety.reading.stamp
        if target is not None and safety.owner is not None:
            times = np.arange(len(np.atleast_2d(target))) / 10
            targets = TimedTargets.checked(CHAIN.names, stamp, times, np.ravel(target))
            safety.command(safety.owner.lease, stamp, targets, self.now)
        safety.update(stamp, dt, safety.longest_silence(self.now))
        self.now, self.ticks = self.now + dt, self.ticks + 1
        if safety.reference.active:
            command = safety.limiter.position.copy()
            self.largest_jolt = max(self.largest_jolt, np.abs(command - self.arm).max())
            self.arm = command
            self.sent.append((self.now, self.ticks, *command))
        if measured:
            self.hear(self.report(self.arm))

    def run(self, seconds, target=None):
        for _ in range(round(seconds / DT)):
            self.tick(target)

    def assert_within_limits(self):
        """Between commands of successive cycles the speed is known. A pause is at rest."""
        sent = np.reshape(self.sent, (-1, 6))
        times, steps = np.diff(sent[:, :1], axis=0), np.diff(sent[:, 2:], axis=0)
        assert (np.abs(steps) <= SPEED * times + 1e-8).all()
        paused = np.diff(sent[:, 1:2], axis=0) > 1
        changes = np.abs(np.diff(steps / times * ~paused, axis=0))
        # After a pause, the speed has had the first cycle to grow too, which is at most 30 ms.
        assert (
            changes <= ACCELERATION * (times[1:] * ~paused[1:] + 0.03 * paused[:-1]) + 1e-5
        ).all()


def poses(numbers):
    return st.lists(numbers, min_size=4, max_size=4).map(np.array)


ANY = st.floats(-7, 7) | st.sampled_from([0, math.pi, -math.pi, 180, 4095, math.nan, math.inf])
LIES = st.one_of(
    st.just(lambda pose: pose),
    poses(ANY).map(lambda lie: lambda pose: lie),
    poses(st.floats(-0.3, 0.3)).map(lambda error: lambda pose: pose + error),
    st.just(lambda pose: pose % math.tau),
    st.just(None),
)
STRETCHES = st.fixed_dictionaries(
    {
        "event": st.sampled_from(["claim", "claim", "claim", "release", "stop", "nothing"]),
        "ticks": st.sampled_from([1, 3, 20, 60]),
        "dt": st.sampled_from([DT, DT, 0.001, 0.03]),
        "target": st.none() | poses(st.floats(-4, 4)),
        "lie": LIES,
        "every": st.sampled_from([1, 1, 2, 5, 30]),
        "clock": st.sampled_from([0, 0, 0, 0.1, -5, 1000]),
        "late": st.booleans(),
    }
)


@settings(max_examples=80, deadline=None, derandomize=True, database=None)
@given(st.lists(STRETCHES, min_size=1, max_size=10))
def test_no_sequence_of_readings_makes_a_command_pass_the_limits(stretches):
    servos = FakeServos().claim()
    servos.run(0.06, START)
    servos.run(0.1, np.add(START, 0.5))
    safety = servos.safety
    events = {
        "claim": lambda: (safety.resume(), servos.claim()),
        "release": lambda: safety.revoke("released"),
        "stop": lambda: safety.stop("asked"),
        "nothing": lambda: None,
    }
    for stretch in stretches:
        with suppress(InputError):
            events[stretch["event"]]()
        for tick in range(stretch["ticks"]):
            lying = tick % stretch["every"] == 0
            with suppress(InputError):
                servos.tick(stretch["target"], stretch["dt"], measured=not lying)
            if lying and stretch["lie"]:
                servos.hear(stretch["lie"](servos.arm), stretch["clock"], stretch["late"])
            assert "would have passed" not in safety.reason
    servos.assert_within_limits()


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(poses(st.floats(-1, 1)), st.integers(1, 70), st.integers(0, 60), st.integers(0, 60))
def test_a_second_publisher_never_jolts_the_arm(offset, every, appears, claimed):
    servos = FakeServos()
    for tick in range(100):
        if tick >= claimed:
            with suppress(InputError):
                servos.claim()
        servos.tick(np.add(START, [1, 0, 0, 0]))
        if tick >= appears and (tick - appears) % every == 0:
            servos.hear(START + offset)
    assert servos.largest_jolt < SPEED * DT + 0.025
    servos.assert_within_limits()


@pytest.mark.parametrize(("clock", "every"), [(0, 1), (0, 5), (0, 50), (-1, 5), (-90, 5), (500, 5)])
def test_two_publishers_hold_the_arm_and_are_named_until_one_has_gone(clock, every):
    servos, target = FakeServos().claim(), np.add(START, [3, 0, 0, 0])
    servos.run(1, target)
    for tick in range(100):
        if tick % every == 0:
            servos.hear(np.zeros(4), clock, late=clock < 0)
        servos.tick(target, measured=False)
        servos.hear(servos.arm, late=clock > 0)
    assert servos.arm[0] == pytest.approx(-0.2, abs=0.02)
    with pytest.raises(InputError, match=r"contradict each other: joint\d is at .* a and b"):
        servos.claim()
    servos.run(3)
    servos.claim().run(1, target)
    assert (servos.arm[0] > 0, servos.largest_jolt <= SPEED * DT) == (True, True)


def test_late_copies_of_true_readings_contradict_nothing():
    servos = FakeServos().claim()
    servos.run(0.1, START)
    for tick in range(100):
        servos.tick(np.add(START, [3, 0, 0, 0]))
        when, _, *pose = servos.sent[tick // 3]
        servos.hear(pose, when - servos.now, late=True)
    assert servos.safety.mode == Mode.FOLLOWING


def test_readings_that_jump_for_good_end_the_motion_and_are_not_chased():
    servos, target = FakeServos().claim(), np.add(START, [-1, 0, 0, 0])
    servos.run(1, target)
    servos.report = lambda pose: np.zeros(4)
    servos.run(5, target)
    assert servos.safety.reason == "the state of joint1 jumped"
    assert servos.arm[0] == pytest.approx(-0.83, abs=0.03)


def test_a_motion_begins_only_from_an_arm_that_rests():
    servos = FakeServos()
    for tick in range(200):
        servos.arm[0] += 0.01
        if tick == 20:
            servos.claim()
        servos.tick(START)
    assert (servos.sent, "do not come to rest" in servos.safety.reason) == ([], True)


def test_a_limp_arm_may_be_swung_far_faster_than_it_is_driven():
    servos = FakeServos()
    servos.safety.set_teaching(True)
    for tick in range(100):
        servos.now += DT
        servos.hear(pose := np.add(START, [1 - math.cos(8 * tick * DT), 0, 0, 0]))
        assert servos.safety.reading.positions == pytest.approx(pose)


WRAPS = {
    "to pi": lambda pose: (pose + math.pi) % math.tau - math.pi,
    "to 2 pi": lambda pose: np.append(pose[0] % math.tau, pose[1:]),
    "never": lambda pose: pose,
}


@pytest.mark.parametrize("sender", WRAPS)
@pytest.mark.parametrize("arm", WRAPS)
def test_a_continuous_joint_turns_on_across_the_seam(arm, sender):
    servos = FakeServos((2.9, 0.1, 0.3, 0.2), WRAPS[arm]).claim()
    for tick in range(220):
        ahead = 2.9 + 0.9 * (max(0, tick - 5) * DT + np.array([0, 0.1]) * (tick > 5))
        servos.tick([WRAPS[sender](np.array([angle, 0.1, 0.3, 0.2])) for angle in ahead])
    assert servos.arm[0] == pytest.approx(2.9 + 0.9 * 215 * DT, abs=0.01)
    servos.safety.revoke("released")
    servos.run(2)
    servos.claim().run(1, WRAPS[sender](servos.arm))
    assert servos.largest_jolt <= SPEED * DT + 1e-9


def test_a_start_across_the_seam_is_approached_the_short_way():
    servos = FakeServos((3.1, 0.1, 0.3, 0.2), WRAPS["to pi"]).claim()
    servos.run(1, (-3.1, 0.1, 0.3, 0.2))
    assert (servos.safety.mode, servos.arm[0]) == (
        Mode.FOLLOWING,
        pytest.approx(math.tau - 3.1, abs=1e-3),
    )
