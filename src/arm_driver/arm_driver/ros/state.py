"""The topic arm/state."""

import time

from rclpy.node import Node

from arm_driver.safety.layer import SafetyLayer
from ff_interfaces.msg import ArmState
from ff_ros.network import qos
from ff_ros.topics.messages import header_at

_REPEAT_SECONDS = 0.5


class StatePublisher:
    """Publishes at each change, and twice a second. `state` has the fields that never change."""

    def __init__(self, node: Node, state: ArmState) -> None:
        self._state = state
        self._published: object = None
        self._publisher = node.create_publisher(ArmState, "arm/state", qos.LATCHED)

    def update(self, safety: SafetyLayer) -> None:
        """Call after each cycle."""
        owner = safety.owner
        fields = {
            "mode": safety.mode.value,
            "owner": owner.name if owner else "",
            "lease": owner.lease if owner else 0,
            "ended_lease": safety.ended_lease,
            "reason": safety.reason,
            "lagging": safety.reference.lagging,
            "speed_scale": float(safety.reference.speed_scale),
        }
        if (news := (fields, time.monotonic() // _REPEAT_SECONDS)) != self._published:
            self._published, self._state.header = news, header_at(safety.reading.stamp)
            for name, value in fields.items():
                setattr(self._state, name, value)
            self._publisher.publish(self._state)
