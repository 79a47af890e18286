"""A blocking client of the graph, for commands, scripts and tests."""

import os
import time
import uuid
from collections.abc import Callable
from typing import Any, Self

import rclpy
from rclpy.action import ActionClient
from rclpy.qos import QoSProfile
from rclpy.signals import SignalHandlerOptions
from unique_identifier_msgs.msg import UUID

from ff_description.chain import Chain
from ff_interfaces.action import Perform
from ff_interfaces.msg import ArmDescription, ArmState
from ff_model.errors import InputError
from ff_ros import interrupts
from ff_ros.network import confinement, qos
from ff_ros.node.executor import Executor
from ff_ros.topics import description
from ff_ros.topics.heartbeat import CallerHeartbeat
from ff_ros.topics.messages import stamp_or_now
from ff_ros.topics.names import DESCRIPTION_TOPIC
from ff_ros.topics.ordering import StampOrder

PATIENCE = 15.0
"""The seconds that a wait lasts by default."""

_CLEAN_UP_SECONDS = 3.0
# An answer may still be on its way after its server has ended.
_LATE_ANSWER_SECONDS = 0.3
_RETRY_SECONDS = 0.3
# A server may forget a goal after 10 s, and would then run a copy.
_MOST_SENDINGS, _RESEND_SECONDS = 5, 1.0


class GraphError(InputError):
    """The graph did not answer, or refused."""


class GraphClient:
    """A node that spins only while it waits. `latest` has the last message of each watched topic.

    A goal that it sends ends if the client is closed, or its process is killed or suspended.
    `check` is called during every wait, and may be set to a function that raises to end it.
    """

    def __init__(self, namespace: str = "") -> None:
        confinement.confine()
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        self.node = rclpy.create_node(
            f"ffmodel_{os.getpid()}",
            context=self._context,
            namespace=namespace,
            start_parameter_services=False,
        )
        self.caller = CallerHeartbeat(self.node)
        self._executor = Executor(context=self._context)
        self._executor.add_node(self.node)
        self._services: dict[str, Any] = {}
        self._watched: set[str] = set()
        self._publishers: dict[str, Any] = {}
        self._perform: Any = None
        self._sent: list[Any] = []
        self.check: Callable[[], None] = lambda: None
        self.latest: dict[str, Any] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.caller.close()
        if self._perform is not None:
            self._perform.destroy()
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.try_shutdown()

    def watch(
        self, kind: Any, topic: str, profile: QoSProfile = qos.STREAM, in_order: bool = False
    ) -> None:
        """Keep `latest[topic]` up to date. With `in_order`, a late message does not count."""
        order = StampOrder()

        def hear(message: Any) -> None:
            if not (in_order and order.is_late(stamp_or_now(self.node, message.header.stamp))):
                self.latest[topic] = message

        if topic not in self._watched:
            self._watched.add(topic)
            self.node.create_subscription(kind, topic, hear, profile)

    def publisher(self, kind: Any, topic: str, profile: QoSProfile = qos.STREAM) -> Any:
        """This client's one publisher of a topic."""
        if topic not in self._publishers:
            self._publishers[topic] = self.node.create_publisher(kind, topic, profile)
        return self._publishers[topic]

    def spin_until(self, done: Callable[[], Any], timeout: float) -> bool:
        """Spin until `done()` is true, and return whether that was within `timeout` seconds."""
        deadline = time.monotonic() + timeout
        while not done():
            left = deadline - time.monotonic()
            if left <= 0:
                return False
            self.check()
            # An interrupt inside rclpy can leave a callback group locked, so that it never runs.
            with interrupts.held_back():
                self._executor.spin_once(timeout_sec=min(left, 0.02))
        return True

    def spin_for(self, duration: float) -> None:
        """Handle messages for this many seconds."""
        self.spin_until(lambda: False, duration)

    def arm_state(self) -> ArmState:
        """The driver's latest state, once there is a driver that is ready."""
        if "arm/state" not in self.latest:
            self.watch(ArmState, "arm/state", qos.LATCHED)
            self.wait_for(lambda: "arm/state" in self.latest, "the arm")
        return self.latest["arm/state"]

    def chain(self) -> Chain:
        """The joints that the driver moves, without the grippers."""
        self.watch(ArmDescription, DESCRIPTION_TOPIC, qos.LATCHED)
        self.wait_for(lambda: DESCRIPTION_TOPIC in self.latest, "the arm's description")
        return description.read_description(self.latest[DESCRIPTION_TOPIC])

    def try_call(self, kind: Any, service: str, **fields: Any) -> bool:
        """Like `call`, for cleaning up: it waits only briefly, and returns whether it succeeded."""
        try:
            self.call(kind, service, _CLEAN_UP_SECONDS, **fields)
        except GraphError:
            return False
        return True

    def wait_for(self, done: Callable[[], Any], what: str, timeout: float = PATIENCE) -> None:
        """Spin until `done()` is true. Raises GraphError, naming `what`, if it never is."""
        if not self.spin_until(done, timeout):
            raise GraphError(f"Waited {timeout:g} s for {what}. Is the graph running?")

    def service(self, kind: Any, service: str, timeout: float = PATIENCE) -> Any:
        """The client of a service, once some node offers it."""
        if service not in self._services:
            self._services[service] = self.node.create_client(kind, service)
        self.wait_for(self._services[service].service_is_ready, f"the service {service}", timeout)
        return self._services[service]

    def call(self, kind: Any, service: str, timeout: float = PATIENCE, **fields: Any) -> Any:
        """Send a request of the type `kind` with these fields, and return the response.

        Raises GraphError if none comes within `timeout` seconds, or if it reports no success.
        """
        client = self.service(kind, service, timeout)
        future = client.call_async(kind.Request(**fields))
        try:
            self.wait_for(
                lambda: future.done() or not client.service_is_ready(),
                f"an answer from {service}",
                timeout,
            )
            if not self.spin_until(future.done, _LATE_ANSWER_SECONDS):
                raise GraphError(f"The node that offers {service} has ended.")
        finally:
            # rclpy keeps an unanswered request for ever.
            client.remove_pending_request(future)
        if not getattr(future.result(), "success", True):
            raise GraphError(future.result().message)
        return future.result()

    def call_with_retries(self, kind: Any, service: str, **fields: Any) -> Any:
        """Like `call`, but sends again until it is answered: a first request may be lost."""
        client, sent = self.service(kind, service), list[Any]()

        def answer() -> Any:
            return next((each.result() for each in sent if each.done()), None)

        deadline = time.monotonic() + PATIENCE
        while not answer() and time.monotonic() < deadline:
            sent.append(client.call_async(kind.Request(**fields)))
            self.spin_until(answer, _RETRY_SECONDS)
        if not answer():
            raise GraphError(f"Waited {PATIENCE:g} s for an answer from {service}.")
        if not answer().success:
            raise GraphError(answer().message)
        return answer()

    def start_performing(self, goal: Perform.Goal) -> Any:
        """Send a goal, and return its handle."""
        if self._perform is None:
            self._perform = ActionClient(self.node, Perform, "perform")
        return self.send_goal(self._perform, "perform", goal)

    def send_goal(
        self,
        action: ActionClient,
        name: str,
        goal: Any,
        on_feedback: Callable[[Any], None] = lambda feedback: None,
    ) -> Any:
        """Send a goal to one of our servers, and return its handle.

        While discovery is under way, Fast DDS may drop the request, or drop the answer and let the
        goal run. So it is sent again under the same ID, which a server runs only once. It rejects
        the copy, but the copy's handle can still get the result and cancel the goal.
        """
        self._sent, goal.caller = [], self.caller.identity
        self.wait_for(action.server_is_ready, f"the action {name}")
        identity = UUID(uuid=list(uuid.uuid4().bytes))
        while len(self._sent) < _MOST_SENDINGS and not self._handle():
            with interrupts.held_back():
                sent = action.send_goal_async(goal, lambda m: on_feedback(m.feedback), identity)
                self._sent.append(sent)
            self.spin_until(self._handle, _RESEND_SECONDS)
        self.wait_for(self._handle, "the goal to be accepted")
        return self._handle()

    def cancel_goal(self, timeout: float = PATIENCE) -> None:
        """Cancel the last goal that was sent, if there is one."""
        if self._sent and self.spin_until(self._handle, timeout):
            self.spin_until(self._handle().cancel_goal_async().done, timeout)

    def _handle(self) -> Any:
        return next((sent.result() for sent in self._sent if sent.done()), None)
