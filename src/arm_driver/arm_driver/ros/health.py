"""What the driver adds to `diagnostics`: its mode, the limits that it hits, and late commands."""

from collections import Counter

import numpy as np

from arm_driver.safety.layer import Mode, SafetyLayer
from ff_description.collision.workspace import ITSELF
from ff_ros.node.diagnostics import Health

# How near to each kind of limit counts as touching it.
_AT_SPEED = 0.999
_AT_END_RADIANS = 0.005
_AT_TABLE_METRES = 0.002


class DriverHealth:
    """Counts a hit each time that the reference reaches a limit while a sender has the arm."""

    def __init__(self) -> None:
        self.command_ages: list[float] = []
        self._hits = Counter[str]()
        self._touching, self._recent = set[str](), set[str]()

    def update(self, safety: SafetyLayer) -> None:
        """Call after each cycle."""
        touching = _limits_touched(safety) if safety.owner is not None else set()
        self._hits.update(touching - self._touching)
        self._touching = touching
        self._recent |= touching

    def report(self, safety: SafetyLayer, health: Health) -> None:
        """Warn of what happened since the last report, and count since the start."""
        health.values |= {"mode": safety.mode.value, "limits hit": self._hits.total()}
        health.values |= {f"hits of {limit}": count for limit, count in self._hits.items()}
        health.latency("senses to command", self.command_ages)
        health.warnings += [f"at {limit}" for limit in sorted(self._recent)]
        self._recent.clear()
        if safety.reference.lagging:
            health.warnings.append("the joints lag behind their command")
        if contradiction := safety.contradiction:
            health.errors.append(contradiction)
        if safety.mode is Mode.STOPPED:
            health.errors.append(f"stopped: {safety.reason}")


def _limits_touched(safety: SafetyLayer) -> set[str]:
    limits, limiter = safety.limits, safety.limiter
    # Grippers are left out: they run from end to end at full speed on purpose.
    position, chain = limiter.position[limits.arm], limits.chain
    fast = np.abs(limiter.velocity / limits.speed)[limits.arm] >= _AT_SPEED
    room = np.minimum(position - chain.lower, chain.upper - position) / chain.radian
    touched = {f"the speed limit of {limits.names[i]}" for i in np.flatnonzero(fast)}
    touched |= {f"the end of {limits.names[i]}" for i in np.flatnonzero(room < _AT_END_RADIANS)}
    if chain.hand(position)[2] < limits.floor + _AT_TABLE_METRES:
        touched.add("the table")
    if part := limiter.shapes.touching(limiter.position):
        touched.add("its own links" if part == ITSELF else part)
    return touched
