"""Subscribing to other people's sensors, whose quality of service is theirs to choose."""

from collections.abc import Callable
from typing import Any

from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy

from ff_ros.node.timers import steady_timer

_POLL_SECONDS = 0.5
# A message that is sent again holds back the later ones, and then they all arrive at once.
_BURST = 10


class SensorSubscription:
    """Reliable, unless a publisher is best-effort. `hear` and `raw` are as for any subscription.

    Neither kind suits every publisher. A reliable subscriber hears no best-effort publisher. A
    best-effort one drops a message that lacks any fragment, as most large images do. ROS's
    `best_available` chooses only once, when the publishers may not yet be known.
    """

    def __init__(
        self,
        node: Node,
        kind: Any,
        topic: str,
        hear: Callable[..., None],
        depth: int,
        raw: bool = False,
    ) -> None:
        self.topic: str = node.resolve_topic_name(topic)
        self._node, self._depth = node, depth
        # This event reports a best-effort publisher sooner than polling does.
        events = SubscriptionEventCallbacks(incompatible_qos=lambda _: self._match(False))
        self._subscribe = lambda profile: node.create_subscription(
            kind, topic, hear, profile, event_callbacks=events, raw=raw
        )
        self._subscription: Any = None
        self._reliable: bool | None = None
        self._poll()
        self._timer = steady_timer(node, _POLL_SECONDS, self._poll)

    @property
    def offered(self) -> bool:
        """Whether anything publishes the topic."""
        return bool(self._node.count_publishers(self.topic))

    def close(self) -> None:
        """Stop listening."""
        self._node.destroy_timer(self._timer)
        self._node.destroy_subscription(self._subscription)

    def _poll(self) -> None:
        offers = [each.qos_profile for each in self._node.get_publishers_info_by_topic(self.topic)]
        self._match(all(offer.reliability != ReliabilityPolicy.BEST_EFFORT for offer in offers))

    def _match(self, reliable: bool) -> None:
        if reliable != self._reliable:
            if self._subscription is not None:
                self._node.destroy_subscription(self._subscription)
            self._reliable = reliable
            self._subscription = self._subscribe(
                QoSProfile(depth=max(self._depth, _BURST))
                if reliable
                else QoSProfile(depth=self._depth, reliability=ReliabilityPolicy.BEST_EFFORT)
            )
