"""Any arm whose maker's bringup runs ros2_control."""

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from std_srvs.srv import SetBool

from arm_driver.arms.base import Arm
from arm_driver.arms.controllers import Controller, connect
from arm_driver.arms.joint_listener import JointListener
from arm_driver.limiter import Limits
from arm_driver.safety import Reading
from ff_model.arrays import Floats
from ff_model.errors import InputError
from ff_ros.messages import stamp_or_now
from ff_ros.startup import declare
from ff_ros.waiting import until

_ANSWER_SECONDS = 2.0
# The torque service answers before it acts.
_SWITCH_SECONDS = 0.5


class Ros2ControlArm(Arm):
    """The bringup owns the joint states. Ours repeat them only if its topic has another name."""

    def __init__(self, node: Node, limits: Limits, period: float) -> None:
        super().__init__(node, limits, period)
        states = declare(node, "joint_states_topic", "joint_states", "The bringup's joint states.")
        self._joints = JointListener(
            node, states, limits, lambda m: stamp_or_now(node, m.header.stamp)
        )
        self.owns_joint_states = self._joints.topic == node.resolve_topic_name("joint_states")

        kind = declare(node, "controller", "trajectory", "trajectory or forward_position.")
        topic = declare(
            node, "command_topic", "arm_controller/joint_trajectory", "The controller's input."
        )
        gripper_kind = declare(
            node,
            "gripper_controller",
            "same",
            "same, trajectory, forward_position, gripper_action or parallel_gripper_action.",
        )
        gripper_topic = declare(node, "gripper_topic", "", "The gripper's topic or action.")
        count, together = len(limits.chain.names), gripper_kind == "same"
        self._arm = connect(
            kind, node, topic, limits, slice(0, None if together else count), period
        )
        self._gripper: Controller | None = None
        self._gripper_names = set(limits.names[count:])
        self._together = together
        if self._gripper_names and not together:
            try:
                self._gripper = connect(
                    gripper_kind, node, gripper_topic, limits, slice(count, None), period
                )
            except ImportError:
                node.get_logger().warning(
                    "The gripper will not move: control_msgs is not installed."
                )

        service = declare(
            node, "torque_service", "", "A std_srvs/SetBool that switches the torque."
        )
        group = ReentrantCallbackGroup()
        self._torque = (
            node.create_client(SetBool, service, callback_group=group) if service else None
        )
        self.falls_when_limp = self._torque is not None
        self._hands_off = False

    def read(self) -> Reading | None:
        self.awaited = self._joints.awaited
        if self._together and not self._knows_grippers:
            self.awaited += ", and the grippers too"
            return None
        return self._joints.reading

    def write(self, positions: Floats, velocities: Floats) -> None:
        if not self._hands_off:
            self._arm.write(positions, velocities)
            if self._gripper is not None and self._knows_grippers:
                self._gripper.write(positions, velocities)

    async def set_limp(self, limp: bool) -> None:
        if self._torque is None:
            # The arm is taught by other means, such as a leader arm, and we must not fight them.
            self._hands_off = limp
            return
        name = self._torque.srv_name
        if not await until(self.node, self._torque.service_is_ready, _ANSWER_SECONDS):
            raise InputError(f"Nothing offers the torque service {name}.")
        answer = self._torque.call_async(SetBool.Request(data=not limp))
        if not await until(self.node, answer.done, _ANSWER_SECONDS):
            # It may still act, so the reference must go on following the arm.
            if limp:
                return
            raise InputError(f"The torque service {name} did not answer.")
        if not answer.result().success:
            raise InputError(f"The torque service {name} refused: {answer.result().message}")
        await until(self.node, lambda: False, _SWITCH_SECONDS)

    @property
    def _knows_grippers(self) -> bool:
        return self._joints.heard.keys() >= self._gripper_names
