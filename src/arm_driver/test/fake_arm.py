"""The safety layer over perfect servos, which its tests share."""

import numpy as np
import pytest

from arm_driver.safety.layer import SafetyLayer
from arm_driver.safety.limiter import Limits
from arm_driver.safety.readings import Reading
from arm_driver.safety.targets import TimedTargets
from ff_description.robot import load_robot

CHAIN = load_robot("arm").chain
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
        self.lease = self.safety.claim("test", self.safety.limits.names, self.now).lease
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

    def send(self, target, names=None, lease=None, stamp=None):
        stamp = self.safety.reading.stamp if stamp is None else stamp
        targets = TimedTargets.checked(names or self.safety.limits.names, stamp, [0.0], target)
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
