"""Across the real graph: from an image to the command that it causes, and a model at 100 Hz."""

import subprocess
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import Image, JointState
from std_msgs.msg import Header

from benchmarks.live import FFMODEL, idle_domain
from ff_experiments.tasks.paper_task import RIVALS
from ff_experiments.tasks.switching_task import FIRST, teach
from ff_interfaces.action import Perform
from ff_interfaces.msg import ArmCommand
from ff_model.arrays import interpolate
from ff_model.io import model_file
from ff_model.learning.training import train
from ff_model.model import Model
from ff_ros.client.graph_client import GraphError
from ff_ros.network import qos
from ff_ros.topics.messages import seconds

_FAST_RATE = 100.0
_HEADER_BYTES = 128


def run() -> dict[str, float]:
    """Latencies are between the two messages' times of publication, in milliseconds.

    The time of each node's callbacks is from its diagnostics.
    """
    lessons = teach(RIVALS, 0)
    usual = _measure(train(lessons), Image, "camera/image_raw", laps=12)
    times = np.arange(0, lessons[0].times[-1], 1 / _FAST_RATE)
    values = interpolate(times, lessons[0].times, lessons[0].values)
    dense = train([replace(lessons[0], rate=_FAST_RATE, values=values)])
    fast = _measure(dense, JointState, "joint_states", laps=5)
    return usual | {f"at_100_hz_{name}": value for name, value in fast.items()}


def _measure(model: Model, kind: Any, topic: str, laps: int) -> dict[str, float]:
    published: dict[str, dict[int, int]] = defaultdict(dict)

    def note(name: str, data: bytes, info: Any) -> None:
        stamp = seconds(deserialize_message(data[:_HEADER_BYTES], Header).stamp)
        published[name].setdefault(round(1000 * stamp), info["source_timestamp"])

    callbacks: dict[str, list[float]] = defaultdict(list)

    def note_callbacks(report: DiagnosticArray) -> None:
        for status in report.status if published[""] else ():
            for entry in status.values:
                topic, found, _ = entry.key.partition(" latency, mean")
                if found:
                    callbacks[f"{status.name.lstrip('/')} on {topic}"].append(float(entry.value))

    with tempfile.TemporaryDirectory() as folder, idle_domain() as client:
        path, parameters = Path(folder) / "model.npz", Path(folder) / "rate.yaml"
        model_file.save(model, path)
        rate = max(50.0, model.rate)
        parameters.write_text(f"/**/arm_driver: {{ros__parameters: {{rate: {rate}}}}}")
        subscribe = client.node.create_subscription
        subscribe(kind, topic, lambda d, i: note(topic, d, i), qos.STREAM, raw=True)
        subscribe(ArmCommand, "arm/command", lambda d, i: note("", d, i), qos.STREAM, raw=True)
        subscribe(DiagnosticArray, "diagnostics", note_callbacks, qos.STREAM)
        with subprocess.Popen(
            [FFMODEL, "up", "--model", path, "--params-file", parameters]
        ) as graph:
            try:
                client.spin_for(5.0)
                goal = client.start_performing(Perform.Goal(behaviour=FIRST, repeat=laps))
                outcome = goal.get_result_async()
                client.wait_for(outcome.done, "the behaviour", 30.0 * laps)
            finally:
                graph.terminate()
    if not outcome.result().result.success:
        raise GraphError(outcome.result().result.message)
    commands, causes = published[""], published[topic]
    delays = [(commands[stamp] - causes[stamp]) / 1e6 for stamp in commands if stamp in causes]
    due = round((max(commands) - min(commands)) / 1000 * model.rate) + 1
    wall = (max(commands.values()) - min(commands.values())) / 1e9
    return {
        "median_ms": round(float(np.median(delays)), 2),
        "p99_ms": round(float(np.quantile(delays, 0.99)), 2),
        "steps": len(commands),
        "missed_steps": due - len(commands),
        "steps_a_second": round((len(commands) - 1) / wall, 1),
    } | {f"{name}, ms": round(float(np.median(own)), 2) for name, own in sorted(callbacks.items())}
