"""The services arm/teach and arm/lead, and the end of either if whoever asked for it has gone."""

import math
import time
from typing import Any

from rclpy.callback_groups import CallbackGroup
from std_srvs.srv import SetBool

from arm_driver.control_loop import ControlLoop
from ff_interfaces.msg import Heartbeat
from ff_interfaces.srv import SetTeaching
from ff_model.errors import InputError
from ff_ros.network import qos
from ff_ros.node.services import service_callback
from ff_ros.node.timers import steady_timer
from ff_ros.topics import heartbeat

# Long enough for a busy command, since torque that returns early spoils a take.
_SILENCE_SECONDS = 3.0
_CHECK_SECONDS = 0.5


class TeachingService:
    """`torque` is the callback group of everything that switches the torque."""

    def __init__(self, loop: ControlLoop, torque: CallbackGroup) -> None:
        self._loop, self._node = loop, loop.arm.node
        # When the teacher's heartbeat was last heard. It is infinite while none is expected.
        self._heard = math.inf
        node, teach = self._node, service_callback(self._teach)
        node.create_subscription(Heartbeat, heartbeat.TEACHER_TOPIC, self._on_heartbeat, qos.SENSOR)
        node.create_service(SetTeaching, "arm/teach", teach, callback_group=torque)
        node.create_service(
            SetBool, "arm/lead", service_callback(self._lead), callback_group=torque
        )
        steady_timer(node, _CHECK_SECONDS, self._check_teacher, torque)

    async def restore_torque(self) -> None:
        """End teaching, or log why that cannot be done."""
        if self._loop.arm.leader:
            self._loop.set_leading(False)
        try:
            await self._loop.set_teaching(False)
        except InputError as error:
            self._node.get_logger().error(f"The arm is still limp, so keep holding it. {error}")

    async def _teach(self, request: Any, _: Any) -> None:
        if request.limp and self._loop.arm.falls_when_limp and not request.arm_is_held:
            raise InputError("This arm falls without torque. Hold it, and set arm_is_held.")
        await self._loop.set_teaching(request.limp)
        self._heard = time.monotonic() if request.limp and request.watched else math.inf

    def _lead(self, request: Any, _: Any) -> None:
        self._loop.set_leading(request.data)
        if not self._loop.safety.teaching:
            self._heard = time.monotonic() if request.data else math.inf

    async def _check_teacher(self) -> None:
        if time.monotonic() - self._heard > _SILENCE_SECONDS:
            self._node.get_logger().warning("The command that was teaching has gone.")
            await self.restore_torque()
            self._heard = time.monotonic() if self._loop.safety.teaching else math.inf

    def _on_heartbeat(self, _: Heartbeat) -> None:
        self._heard = max(self._heard, time.monotonic())
