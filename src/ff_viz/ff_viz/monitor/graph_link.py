"""The monitor's end of the graph. It runs in a thread, so that no wait freezes the window."""

import threading
import time
import traceback
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray

from ff_interfaces.msg import ArmState, ProgramState
from ff_model.errors import InputError
from ff_ros.client.graph_client import GraphClient
from ff_ros.network import qos
from ff_ros.node import diagnostics
from ff_ros.topics.camera import CameraListener
from ff_ros.topics.messages import seconds
from ff_viz.live.history import History
from ff_viz.live.snapshot import CpgStates, Snapshot
from ff_viz.live.table_watch import TableWatch

_MOST_PROGRAM_STATES = 3000
_SILENT_SECONDS = 3 * diagnostics.PERIOD
_CLOSING_SECONDS = 8.0


class GraphLink:
    """Keeps the newest of what the graph says, and runs jobs on `client` one after another.

    Its streams are best-effort, so a publisher never waits for it. `notice` has the latest message
    for the user, and whether it reports a failure.
    """

    def __init__(self, namespace: str = "") -> None:
        self.client = GraphClient(namespace)
        self.history = History(self.client.node)
        self.table = TableWatch(self.client.node, truth=True)
        self.image: Any = None
        self.notice = ("", False)
        self._statuses: dict[str, tuple[float, Any]] = {}
        self._programs = deque[ProgramState](maxlen=_MOST_PROGRAM_STATES)
        self._jobs = deque[Callable[[], object] | None]()
        self.client.watch(ArmState, "arm/state", qos.LATCHED)
        node = self.client.node
        node.create_subscription(ProgramState, "cpg/state", self._on_program, qos.SENSOR)
        node.create_subscription(DiagnosticArray, diagnostics.TOPIC, self._on_health, qos.SENSOR)
        CameraListener(node, self._on_image)
        self._thread = threading.Thread(target=self._work, name="monitor", daemon=True)

    def start(self) -> None:
        """Start the thread. From now on, only jobs may wait on the client."""
        self._thread.start()

    def close(self) -> None:
        """Finish the jobs, and leave the graph."""
        self._jobs.append(None)
        self._thread.join(_CLOSING_SECONDS)

    def run(self, job: Callable[[], object]) -> None:
        """Queue a job. An InputError from it becomes the notice."""
        self._jobs.append(job)

    def say(self, words: str, failed: bool = False) -> None:
        """Tell the user."""
        self.notice = words, failed

    @property
    def alive(self) -> bool:
        """Whether ROS still runs. Under rqt, a signal shuts it down before the window closes."""
        return bool(self.client.node.context.ok())

    @property
    def arm(self) -> ArmState:
        """The driver's last state, which is empty before the first."""
        return self.client.latest.get("arm/state") or ArmState()

    def snapshot(self, past_seconds: float) -> Snapshot:
        """The history's snapshot, with the states of the latest motor program in that time."""
        snapshot = self.history.snapshot(past_seconds)
        now = snapshot.step / snapshot.rate
        timed = [(seconds(each.header.stamp) - now, each.units) for each in self._programs.copy()]
        timed = [(at, units) for at, units in timed if -past_seconds < at < 1 and len(units)]
        if not timed:
            return snapshot
        times, states = zip(*(e for e in timed if len(e[1]) == len(timed[-1][1])), strict=True)
        return replace(snapshot, cpg=CpgStates(np.array(times), np.array(states)))

    def troubles(self) -> list[str] | None:
        """What is wrong with each node that has reported. None if all are silent."""
        troubles, since = [], time.monotonic() - _SILENT_SECONDS
        statuses = self._statuses.copy()
        for name, (heard, status) in sorted(statuses.items()):
            if heard < since:
                troubles.append(f"{name} is silent")
            elif status.level != status.OK:
                troubles.append(f"{name}: {status.message}")
        return troubles if any(heard >= since for heard, _ in statuses.values()) else None

    def _on_image(self, _: str, image: Any) -> None:
        self.image = image

    def _on_program(self, state: ProgramState) -> None:
        now = seconds(state.header.stamp)
        if self._programs and now < seconds(self._programs[-1].header.stamp):
            self._programs.clear()
        self._programs.append(state)

    def _on_health(self, report: DiagnosticArray) -> None:
        for status in report.status:
            self._statuses[status.name.rsplit("/")[-1]] = time.monotonic(), status

    def _work(self) -> None:
        with self.client:
            while self.alive:
                try:
                    self.client.spin_until(lambda: self._jobs or not self.alive, float("inf"))
                    if not self.alive or (job := self._jobs.popleft()) is None:
                        return
                    job()
                except InputError as error:
                    self.say(str(error), failed=True)
                except Exception as error:
                    # The stop button needs this thread, so no error in a callback may end it.
                    if self.alive:
                        traceback.print_exc()
                        self.say(f"The monitor failed: {error!r}", failed=True)
