"""What the node publishes about a program that is running: its state, and each press."""

import math

from rclpy.node import Node

from cpg_controller.robot.player import DuePress
from cpg_controller.ros.activities import Playing
from cpg_controller.ros.senses import Senses
from ff_interfaces.msg import Press, ProgramState
from ff_ros.network import qos
from ff_ros.topics.messages import header_at

# Just under 0.1 s, so that jitter in the stamps does not skip a state.
_STATE_SECONDS = 0.095
# A press is reported as unseen if no image has come this long after it.
_LATEST_IMAGE_SECONDS = 0.35


class Reports:
    """Publishes `cpg/state` and `cpg/presses`."""

    def __init__(self, node: Node, senses: Senses) -> None:
        self._senses, self._log = senses, node.get_logger()
        self._states = node.create_publisher(ProgramState, "cpg/state", qos.STREAM)
        self._presses = node.create_publisher(Press, "cpg/presses", qos.STREAM)
        self._waiting: list[tuple[str, DuePress]] = []
        self._published = -math.inf

    def report(self, playing: Playing) -> None:
        """Publish the state if that is due, and take over the presses that were made."""
        player, now = playing.player, self._senses.now
        name = player.program.name
        self._waiting += [(name, press) for press in playing.due]
        playing.due = []
        if abs(now - self._published) < _STATE_SECONDS:
            return
        self._published = now
        state = ProgramState(header=header_at(now), program=name, follow=player.follow)
        state.phase, state.speed = float(player.clock / player.program.duration % 1), player.speed
        state.shift, state.units = player.shift.tolist(), player.units().tolist()
        self._states.publish(state)
        if playing.mark_is_too_far and player.follow:
            message = f"The mark {player.follow!r} is further away than {name!r} can follow."
            self._log.warning(message, throttle_duration_sec=5.0)
        if player.speed > player.fastest / 0.9:
            message = f"{name!r} was called at speed {player.speed:.2g}, too fast for the arm."
            self._log.warning(message, throttle_duration_sec=5.0)

    def publish_presses(self) -> None:
        """Publish the presses that the camera has by now seen, or missed."""
        senses = self._senses
        known = max(senses.tracked + 1e-6, senses.now - _LATEST_IMAGE_SECONDS)
        while self._waiting and self._waiting[0][1].time <= known:
            name, due = self._waiting.pop(0)
            press = Press(header=header_at(max(0, due.time)), program=name, button=due.button)
            press.place, press.seen = due.place.tolist(), senses.hand_at(due.time).tolist()
            self._presses.publish(press)
