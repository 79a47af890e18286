"""Any arm whose maker's bringup runs ros2_control."""

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from std_srvs.srv import SetBool

from arm_driver.arms.base import Arm
from arm_driver.arms.transport.controllers import Controller, connect
from arm_driver.arms.transport.joint_listener import JointListener
from arm_driver.arms.transport.speed_scaling import PendantScale
from arm_driver.safety.limiter import Limits
from arm_driver.safety.readings import Reading
from ff_model.arrays import Floats
from ff_model.errors import InputError, listing
from ff_ros.network import confinement
from ff_ros.node.parameters import declare
from ff_ros.node.timers import until
from ff_ros.topics.messages import stamp_or_now

_ANSWER_SECONDS = 2.0
# The torque service answers before it acts, so it is given this long afterwards.
_SWITCH_SECONDS = 0.5


class Ros2ControlArm(Arm):
    """The bringup publishes the joint states. We repeat them if its topic has another name."""

    def __init__(self, node: Node, limits: Limits, period: float) -> None:
        super().__init__(node, limits, period)
        states = declare(node, "joint_states_topic", "joint_states", "The bringup's joint states.")
        self._joints = JointListener(
            node, states, limits, lambda m: stamp_or_now(node, m.header.stamp)
        )
        self.listener = self._joints
        self.owns_joint_states = self._joints.topic == node.resolve_topic_name("joint_states")

        kind = declare(node, "controller", "trajectory", "trajectory or forward_position.")
        topic = declare(
            node, "command_topic", "arm_controller/joint_trajectory", "The controller's input."
        )
        gripper_kind = declare(
            node,
            "gripper_controller",
            "same",
            "same, trajectory, forward_position or gripper_action.",
        )
        gripper_topic = declare(node, "gripper_topic", "", "The gripper's topic or action.")
        count, together = len(limits.chain.names), gripper_kind == "same"
        self._controller = connect(
            kind, node, topic, limits, slice(0, None if together else count), period
        )
        self._gripper: Controller | None = None
        self._gripper_names = set(limits.names[count:])
        self._together = together
        if self._gripper_names and not together:
            self._gripper = connect(
                gripper_kind, node, gripper_topic, limits, slice(count, None), period
            )
        self._pendant = PendantScale(node, topic)

        service = declare(
            node, "torque_service", "", "A std_srvs/SetBool that switches the torque."
        )
        group = ReentrantCallbackGroup()
        self._torque = (
            node.create_client(SetBool, service, callback_group=group) if service else None
        )
        self.falls_when_limp = self._torque is not None
        self._limp = self._hands_off = False

    def read(self) -> Reading | None:
        self.speed_scale = min(self._pendant.share, self._controller.time_scale)
        if self._joints.reading is not None and (self._knows_grippers or not self._together):
            return self._joints.reading
        self.awaited = self._joints.awaited
        if not self.node.count_publishers(self._joints.topic):
            self.awaited += f". {confinement.why_unseen('the bringup')}"
        elif self._together and not self._knows_grippers:
            self.awaited += ", and the grippers too"
        return None

    def write(self, positions: Floats, velocities: Floats) -> None:
        if self._hands_off or (reading := self._joints.reading) is None:
            return
        controllers = [self._controller]
        if self._gripper is not None and self._knows_grippers:
            controllers.append(self._gripper)
        elif self._gripper is not None and velocities[len(self.limits.chain.names) :].any():
            unheard = listing(sorted(self._gripper_names - self._joints.heard.keys()))
            self.fault = f"{unheard} cannot move: it is not on {self._joints.topic}"
        for controller in controllers:
            controller.write(positions, velocities)
            self.fault = self.fault or controller.fault(positions, velocities, reading.positions)

    async def set_limp(self, limp: bool) -> None:
        if self.fault and not limp and not self._limp:
            # The fault was a controller's, and the torque is on.
            self.fault = ""
            return
        await self._switch(limp)
        self._limp, self.fault = limp, ""

    async def _switch(self, limp: bool) -> None:
        if self._torque is None:
            # The arm is taught by other means, such as a leader arm, and we must not fight them.
            self._hands_off = limp
            return
        name = self._torque.srv_name
        if not await until(self.node, self._torque.service_is_ready, _ANSWER_SECONDS):
            raise InputError(f"Nothing offers the torque service {name}.")
        answer = self._torque.call_async(SetBool.Request(data=not limp))
        if not await until(self.node, answer.done, _ANSWER_SECONDS):
            # The service may still act, so the reference must go on following the arm.
            if limp:
                return
            raise InputError(f"The torque service {name} did not answer.")
        if not answer.result().success:
            raise InputError(f"The torque service {name} refused: {answer.result().message}")
        await until(self.node, lambda: False, _SWITCH_SECONDS)

    @property
    def _knows_grippers(self) -> bool:
        return self._joints.heard.keys() >= self._gripper_names
