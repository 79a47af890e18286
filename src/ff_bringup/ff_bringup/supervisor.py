"""Starts, watches and stops the graph's processes, where `ros2 launch` is not there to do it."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from types import TracebackType
from typing import Self

from ff_bringup.graph import Graph, Process
from ff_description.resources import package_prefix
from ff_ros.node import exit_codes

RESTART_SECONDS = 0.5

_POLL_SECONDS = 0.05
_GRACE_SECONDS = 8.0


class GraphEndedError(RuntimeError):
    """A node could not start, or the driver died."""

    def __init__(self, message: str, failed_start: bool) -> None:
        super().__init__(message)
        self.failed_start = failed_start


def judge_exit(process: Process, code: int) -> str:
    """What to say of a node that has ended. Raises if its death ends the graph."""
    if process.window:
        return f"{process.name} has closed. The graph goes on."
    if exit_codes.failed_to_start(code):
        raise GraphEndedError(f"{process.name} could not start.", failed_start=True)
    how = signal.strsignal(-code) if code < 0 else f"exit code {code}"
    if process.essential:
        raise GraphEndedError(f"{process.name} died ({how}).", failed_start=False)
    return f"{process.name} died ({how}). Restarting it."


class Supervisor:
    """A context in which the graph runs. `children` has each node's current process by name."""

    def __init__(self, graph: Graph) -> None:
        self.children: dict[str, subprocess.Popen[bytes]] = {}
        self._graph = graph
        self._environment = {exit_codes.SUPERVISOR_VARIABLE: str(os.getpid()), **graph.environment}
        self._failure: BaseException | None = None
        self._stopping, self._stopped = threading.Event(), threading.Event()
        # One thread starts every child, because the kernel ties a child's life to that thread.
        # As a daemon, it cannot outlive an interrupt that comes while the context is entered.
        self._thread = threading.Thread(target=self._supervise, name="supervisor", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        self._stopping.set()
        # An interrupted `join` takes the thread for ended.
        while not self._stopped.is_set():
            with suppress(KeyboardInterrupt):
                self._stopped.wait()

    def check(self) -> None:
        """Raise GraphEndedError if the graph has ended."""
        if self._failure is not None:
            raise self._failure

    def is_running(self, name: str) -> bool:
        """Whether a node has been started, and has not been found dead."""
        return name in self.children and self.children[name].returncode is None

    def wait(self) -> None:
        """Block for as long as the graph runs."""
        while not self._stopping.wait(1.0):
            pass
        self.check()

    def _supervise(self) -> None:
        with ExitStack() as ending:
            ending.callback(self._stopped.set)
            try:
                folder = Path(ending.enter_context(tempfile.TemporaryDirectory(prefix="ffmodel-")))
                for process in self._graph.processes:
                    self._start(process, folder)
                self._watch(folder)
            except Exception as error:
                self._failure = error
            finally:
                self._stopping.set()
                self._stop()

    def _start(self, process: Process, folder: Path) -> None:
        files = list(self._graph.files)
        if process.parameters:
            files.append(folder / f"{process.name}.yaml")
            own = {f"/**/{process.name}": {"ros__parameters": process.parameters}}
            # Quoted, because ROS would read a text such as 1e3 as a number.
            files[-1].write_text(json.dumps(own, indent=1, ensure_ascii=False), "utf-8")
        executable = package_prefix(process.package) / "lib" / process.package / process.executable
        command = [
            str(executable),
            *process.arguments,
            "--ros-args",
            "-r",
            f"__node:={process.name}",
        ]
        command += ["-r", f"__ns:={self._graph.namespace}"]
        command += [word for rule in process.remappings for word in ("-r", ":=".join(rule))]
        command += [word for file in files for word in ("--params-file", str(file))]
        # In a session of its own a child misses the terminal's Ctrl-C, and is stopped in order.
        self.children[process.name] = subprocess.Popen(
            command,
            env=os.environ | self._environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            start_new_session=True,
        )

    def _watch(self, folder: Path) -> None:
        due: dict[str, float] = {}
        while not self._stopping.wait(_POLL_SECONDS):
            for process in self._graph.processes:
                code = self.children[process.name].poll()
                if code is None:
                    continue
                if process.name not in due:
                    print(judge_exit(process, code), file=sys.stderr, flush=True)
                    due[process.name] = time.monotonic() + RESTART_SECONDS
                elif time.monotonic() > due[process.name] and not process.window:
                    del due[process.name]
                    self._start(process, folder)

    def _stop(self) -> None:
        for child in self.children.values():
            child.terminate()
        deadline = time.monotonic() + _GRACE_SECONDS
        for child in self.children.values():
            try:
                child.wait(max(0.0, deadline - time.monotonic()))
            except subprocess.TimeoutExpired:
                os.killpg(child.pid, signal.SIGKILL)
                child.wait()
