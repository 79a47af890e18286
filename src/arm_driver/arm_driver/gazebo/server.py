"""The node gazebo: writes the world, and runs Gazebo's server and window on it."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import ff_ros.prelude

from rclpy.node import Node

from arm_driver.robot_parameters import declare_robot, declare_scene
from ff_model.errors import InputError
from ff_ros.node.parameters import declare
from ff_ros.node.startup import end_with_parent, run_node
from ff_ros.node.timers import steady_timer
from ff_sim.gazebo_world import write_world

_GRACE_SECONDS = 2.0


class GazeboServer(Node):
    """Dies with the server, so that both are restarted. Closing the window ends nothing."""

    def __init__(self) -> None:
        super().__init__("gazebo")
        robot, scene = declare_robot(self), declare_scene(self)
        lock_step = declare(self, "lock_step", False, "Start paused, for the driver to step.")
        window = declare(self, "window", False, "Open Gazebo's window.")
        if shutil.which("gz") is None:
            raise InputError("Gazebo's command gz is not installed. See docs/gazebo.md.")
        self._folder = tempfile.TemporaryDirectory(prefix="ffmodel-")
        world = write_world(Path(self._folder.name), robot, scene, lock_step)
        running = [] if lock_step else ["-r"]
        self._children = [_gz_sim("-s", "--headless-rendering", *running, str(world))]
        if window:
            layout = Path(__file__).with_name("window.config")
            self._children.append(_gz_sim("-g", "--gui-config", str(layout)))
        steady_timer(self, 0.2, self._watch)

    def destroy_node(self) -> None:
        """End each child's whole group: a signal during start-up can leave a part behind."""
        for number in (signal.SIGTERM, signal.SIGKILL):
            for child in self._children:
                with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                    os.killpg(child.pid, number)
                    child.wait(_GRACE_SECONDS)
        self._folder.cleanup()
        super().destroy_node()

    def _watch(self) -> None:
        if (code := self._children[0].poll()) is not None:
            raise RuntimeError(f"Gazebo's server ended with code {code}.")


def _gz_sim(*arguments: str) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        ["gz", "sim", *arguments],
        stdin=subprocess.DEVNULL,
        start_new_session=True,
        preexec_fn=lambda: end_with_parent(signal.SIGKILL),
    )


def main() -> NoReturn:
    """Run the node."""
    run_node(GazeboServer)
