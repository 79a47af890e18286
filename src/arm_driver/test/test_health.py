import numpy as np
import pytest

from arm_driver.ros.health import DriverHealth
from arm_driver.safety.layer import SafetyLayer, Silence
from arm_driver.safety.limiter import Limits
from arm_driver.safety.readings import Reading
from arm_driver.safety.targets import TimedTargets
from ff_description.robot import load_robot
from ff_ros.node.diagnostics import Health


@pytest.mark.parametrize(
    ("velocity", "hits"),
    [
        ([0.1, 0, 0, 0], set()),
        ([3.0, 0, 0, 0], {"the speed limit of joint1", "the end of joint1"}),
        ([0, 0.4, 0, 0], {"the table"}),
    ],
)
def test_the_limits_that_a_sender_runs_into_are_named_and_counted(velocity, hits):
    chain, ones = load_robot("arm").chain, np.ones(4)
    safety, watch = SafetyLayer(Limits.of(chain), Reading(0.0, 0 * ones, 0.0)), DriverHealth()
    lease = safety.claim("sender", chain.names, 0.0).lease
    for now in np.arange(0, 4, 0.02):
        targets = np.outer([now, now + 1], velocity).clip(-4, 4).ravel() * (now > 0)
        safety.command(lease, now, TimedTargets.checked(chain.names, now, [0, 1], targets), now)
        safety.update(now, 0.02, Silence())
        safety.observe(Reading(now + 0.02, safety.limiter.position.copy(), now + 0.02))
        watch.update(safety)
    first, second = Health(), Health()
    watch.report(safety, first)
    watch.report(safety, second)
    assert set(first.warnings) == {f"at {limit}" for limit in hits}
    assert second.warnings == []
    assert len(hits) <= second.values["limits hit"] <= 3 * len(hits)
