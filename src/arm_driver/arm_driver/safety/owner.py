"""The sender that holds the lease on the arm, and its latest command."""

import math
import secrets
from dataclasses import dataclass, field

from arm_driver.safety.hand_over import HandOver
from arm_driver.safety.targets import TimedTargets


@dataclass
class Owner:
    """Made at each claim. Another sender that knows the lease may take it over."""

    name: str
    """The sender that holds the lease now."""
    joints: tuple[str, ...]
    """The joints and grippers that it claimed."""
    peers: list[tuple[str, int]]
    """The name and start time of each node that was alive at the claim, and must stay so."""
    heard: float
    """When the claim or the latest command came, on the steady clock."""
    lease: int = field(default_factory=lambda: 1 + secrets.randbits(62))
    """Random, so that commands played back from a bag move nothing."""
    targets: TimedTargets | None = None
    stamp: float = -math.inf
    """That of the latest command."""
    arrived: bool = False
    """Whether the slow approach to its first target is over."""
    strays: float = math.inf
    """Coming to rest ends that approach only this near the target, in seconds at full speed."""
    hand_over: HandOver | None = None
    unsettled: float = 0.0
    """For how many seconds it has waited for the joint states to come to rest."""
