"""Each node's health on `diagnostics`: its topics' rates and latencies, and its own report."""

import inspect
import os
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import wraps
from typing import Any
from weakref import WeakSet

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from ff_ros.network import qos
from ff_ros.node.timers import steady_timer

TOPIC = "diagnostics"
PERIOD = 1.0

_UNMETERED = (TOPIC, "parameter_events", "rosout")


@dataclass
class Health:
    """One report. A node that has a method `diagnose(health)` adds to it."""

    values: dict[str, object] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    def latency(self, what: str, seconds: list[float]) -> None:
        """Report the mean and the worst of some durations, and empty the list."""
        if seconds:
            self.values[f"{what}, mean (ms)"] = f"{1000 * sum(seconds) / len(seconds):.2f}"
            self.values[f"{what}, worst (ms)"] = f"{1000 * max(seconds):.2f}"
            seconds.clear()

    def status(self, name: str) -> DiagnosticStatus:
        """The report as a message."""
        status = DiagnosticStatus(name=name, hardware_id=os.uname().nodename)
        level = "ERROR" if self.errors else "WARN" if self.warnings else "OK"
        status.level = getattr(DiagnosticStatus, level)
        status.message = "; ".join(self.errors + self.warnings) or "OK"
        status.values = [KeyValue(key=key, value=str(value)) for key, value in self.values.items()]
        return status


class Diagnostics:
    """Meters every topic that a node hears or publishes, including those that it adds later."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, TOPIC, qos.STREAM)
        self._heard: dict[str, list[float]] = defaultdict(list)
        self._sent: dict[str, list[float]] = defaultdict(list)
        self._metered: WeakSet[Any] = WeakSet()
        self._since, self._cpu = time.monotonic(), time.process_time()
        self._meter_new_topics()
        steady_timer(node, PERIOD, self._report)

    def _meter_new_topics(self) -> None:
        for endpoints, method, durations in (
            (self._node.subscriptions, "callback", self._heard),
            (self._node.publishers, "publish", self._sent),
        ):
            for endpoint in [endpoint for endpoint in endpoints if endpoint not in self._metered]:
                self._metered.add(endpoint)
                topic = endpoint.topic_name.removeprefix(self._node.get_namespace()).lstrip("/")
                call = getattr(endpoint, method)
                shown = not topic.startswith("_") and topic not in _UNMETERED
                if shown and not inspect.iscoroutinefunction(call):
                    setattr(endpoint, method, _timed(call, durations[topic]))

    def _report(self) -> None:
        now, cpu, health = time.monotonic(), time.process_time(), Health()
        passed = max(now - self._since, 1e-3)
        if hasattr(self._node, "diagnose"):
            self._node.diagnose(health)
        for topic, durations in self._heard.items():
            health.values[f"{topic} in (Hz)"] = f"{len(durations) / passed:.1f}"
            health.latency(f"{topic} latency", durations)
        for topic, durations in self._sent.items():
            health.values[f"{topic} out (Hz)"] = f"{len(durations) / passed:.1f}"
            durations.clear()
        health.values["load (% of a core)"] = f"{100 * (cpu - self._cpu) / passed:.0f}"
        self._since, self._cpu = now, cpu
        report = DiagnosticArray(status=[health.status(self._node.get_fully_qualified_name())])
        report.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(report)
        self._meter_new_topics()


def _timed(call: Callable[..., None], durations: list[float]) -> Callable[..., None]:
    # rclpy reads from the signature whether a callback wants the message's info too.
    @wraps(call)
    def timed(*arguments: Any) -> None:
        began = time.perf_counter()
        call(*arguments)
        durations.append(time.perf_counter() - began)

    return timed
