"""The node cpg_controller: babbles, and plays motor programs for a user or the higher level."""

import time
from functools import partial
from typing import Any, NoReturn

import ff_ros.prelude

import numpy as np
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from sensor_msgs.msg import JointState

from cpg_controller.ros.activities import Activity, Babbling, Playing, called_program, start_playing
from cpg_controller.ros.calls import Calls
from cpg_controller.ros.reports import Reports
from cpg_controller.ros.senses import Senses
from cpg_controller.ros.session import Session
from ff_interfaces.action import Babble, RunProgram
from ff_interfaces.msg import ArmCommand, ArmDescription, ArmState, Plan, Tracks
from ff_interfaces.srv import AdjustProgram, CheckProgram
from ff_model.errors import InputError
from ff_ros.network import qos
from ff_ros.node.goal_server import serve_goals
from ff_ros.node.services import service_callback
from ff_ros.node.startup import run_node
from ff_ros.node.timers import steady_timer, until
from ff_ros.topics import description
from ff_ros.topics.channels import joint_channels
from ff_ros.topics.heartbeat import PERIOD
from ff_ros.topics.messages import header_at, seconds, stamp_or_now
from ff_ros.topics.names import DESCRIPTION_TOPIC
from ff_ros.topics.ordering import StampOrder

# The seconds ahead for which a command has poses.
_HORIZON = np.linspace(0, 0.3, 16)
# Joint states that come faster than this are not all answered.
_SHORTEST_STEP_SECONDS = 0.015
# After a called program its last command is repeated, until the lower level's next one is due.
_BRIDGE_SECONDS = 0.2
_DESCRIPTION_SECONDS = 3.0


class CpgController(Node):
    """Answers the joint states with a command, while a goal or a call has the arm.

    It sends no heartbeat, so that a behaviour which calls no program does not depend on it.
    """

    def __init__(self) -> None:
        super().__init__("cpg_controller")
        senses = self._senses = Senses()
        self._session, self._calls = Session(self, senses), Calls(senses)
        self._reports, self._order = Reports(self, senses), StampOrder()
        self._command, self._stamp, self._sent = ArmCommand(), -np.inf, -np.inf

        self._commands = self.create_publisher(ArmCommand, "arm/command", qos.STREAM)
        self.create_subscription(JointState, "joint_states", self._on_joints, qos.SENSOR)
        self.create_subscription(Tracks, "tracks", self._on_tracks, qos.STREAM)
        self.create_subscription(ArmState, "arm/state", self._on_arm_state, qos.LATCHED)
        self.create_subscription(ArmDescription, DESCRIPTION_TOPIC, self._on_arm, qos.LATCHED)
        self.create_subscription(Plan, "pb/top_down", self._on_plan, qos.STREAM)
        self.create_service(AdjustProgram, "cpg/adjust", service_callback(self._adjust))
        self.create_service(
            CheckProgram,
            "cpg/check",
            service_callback(self._check),
            callback_group=ReentrantCallbackGroup(),
        )
        self._servers = [
            serve_goals(self, action, name, partial(self._session.execute, action, begin))
            for action, name, begin in (
                (Babble, "cpg/babble", Babbling),
                (RunProgram, "cpg/run", start_playing),
            )
        ]
        steady_timer(self, PERIOD, self._keep_alive)

    def _on_plan(self, plan: Plan) -> None:
        if self._order.is_late(seconds(plan.header.stamp), Plan):
            return
        try:
            self._calls.hear(plan.program)
        except InputError as error:
            self.get_logger().error(f"Cannot play a called program. {error}")
        if self._senses.now != self._stamp:
            self._step()

    def _on_joints(self, message: JointState) -> None:
        senses, joints = self._senses, joint_channels(message)
        if senses.chain is not None and senses.chain.names[0] not in joints:
            return  # Another publisher's joints, such as a gripper's.
        stamp = stamp_or_now(self, message.header.stamp)
        if self._order.is_late(stamp, JointState):
            return
        senses.joints |= {name: value for name, value in joints.items() if np.isfinite(value)}
        senses.now = stamp
        if abs(senses.now - self._stamp) > _SHORTEST_STEP_SECONDS:
            self._step()
        self._reports.publish_presses()

    def _on_tracks(self, tracks: Tracks) -> None:
        stamp = stamp_or_now(self, tracks.header.stamp)
        if self._order.is_late(stamp, Tracks):
            return
        self._senses.see(stamp, tracks)
        self._calls.see()
        if self._session.activity is not None:
            self._session.activity.see()
        self._reports.publish_presses()

    def _on_arm_state(self, state: ArmState) -> None:
        self._senses.arm = state

    def _on_arm(self, arm: ArmDescription) -> None:
        self._senses.description, self._senses.chain = arm, description.read_description(arm)

    def _adjust(self, request: Any, response: Any) -> None:
        activity = self._current()[0]
        if not isinstance(activity, Playing):
            raise InputError("No program is running.")
        response.message = activity.adjust(request.speed, request.shift, request.follow)

    async def _check(self, request: Any, _: Any) -> None:
        senses = self._senses
        await until(self, lambda: senses.chain is not None, _DESCRIPTION_SECONDS)
        if senses.chain is None:
            raise InputError("arm_driver has not described the arm.")
        called_program(request, senses.chain, senses)

    def _current(self) -> tuple[Activity | None, int]:
        """What has the arm, and under which lease."""
        if self._session.lease is not None:
            return self._session.activity, self._session.lease.id
        if (called := self._calls.due()) is not None:
            return called.playing, called.call.lease
        return None, 0

    def _step(self) -> bool:
        """Command the arm for the senses' time, if anything has it."""
        (activity, lease), senses = self._current(), self._senses
        if activity is None or senses.chain is None:
            return False
        if activity is self._session.activity:
            self._session.advance()
            poses = self._session.poses(senses.now + _HORIZON)
        else:
            activity.advance()
            poses = activity.poses(senses.now + _HORIZON)
        command = ArmCommand(header=header_at(senses.now), sender=self.get_name(), lease=lease)
        command.joint_names, command.times = list(senses.chain.names), _HORIZON.tolist()
        command.positions = poses.ravel().tolist()
        self._commands.publish(command)
        self._command, self._stamp, self._sent = command, senses.now, time.monotonic()
        if isinstance(activity, Playing):
            self._reports.report(activity)
        return True

    def _keep_alive(self) -> None:
        """Command again between joint states, which in lock step outlast the driver's timeout."""
        age = time.monotonic() - self._sent
        if age > PERIOD / 2 and not self._step() and age < _BRIDGE_SECONDS and self._calls.ran_out:
            self._commands.publish(self._command)


def main() -> NoReturn:
    """Run the node."""
    run_node(CpgController)
