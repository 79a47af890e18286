"""Teaching from a leader arm, which is a sender like any other."""

from arm_driver.safety.layer import SafetyLayer
from arm_driver.safety.settings import REFERENCE, TIMEOUTS
from arm_driver.safety.targets import TimedTargets
from ff_model.arrays import Floats

_SENDER = "the leader arm"


class Leading:
    """Owns the arm from when it is made. Raises InputError if the arm cannot be claimed.

    A leader that is far from the arm is approached slowly, as is any first target.
    """

    def __init__(self, safety: SafetyLayer, now: float) -> None:
        self._safety, self._owner = safety, safety.claim(_SENDER, safety.limits.names, now)
        # The motion depends on no other node.
        self._owner.peers.clear()
        self._owner.strays = REFERENCE.leader_seconds

    @property
    def active(self) -> bool:
        """Whether it still owns the arm."""
        return self._safety.owner is self._owner

    def follow(self, pose: Floats, now: float) -> None:
        """Take the leader's (joints,) pose, while `active`."""
        safety, owner = self._safety, self._owner
        # While the arm waited for either bus, the leader may have gone anywhere.
        if now - min(owner.heard, safety.joints.received) > TIMEOUTS.stale:
            owner.arrived = False
        stamp = max(safety.reading.stamp, owner.stamp)
        targets = TimedTargets.checked(safety.limits.names, stamp, [0.0], pose.tolist())
        safety.command(owner.lease, stamp, targets, now)

    def end(self) -> None:
        """Have the arm brake and hold."""
        self._safety.release(self._owner.lease)
