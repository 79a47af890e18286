from contextlib import suppress

import numpy as np
import pytest

from fake_arm import NAMES, FakeArm, assert_within_limits
from ff_model.errors import InputError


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
