"""The node gazebo_bridge: what we need of ros_gz_bridge, for where that is not installed."""

import array
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import ff_ros.prelude

import yaml
from builtin_interfaces.msg import Time
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image, JointState
from std_msgs.msg import Float64

from arm_driver.gazebo import bindings
from ff_model.errors import InputError
from ff_ros.network import qos
from ff_ros.node.parameters import declare
from ff_ros.node.startup import run_node

_REPEAT_SECONDS = 0.05


def _time(stamp: Any) -> Time:
    return Time(sec=stamp.sec, nanosec=stamp.nsec)


def _joint_state(model: Any) -> JointState:
    state = JointState(name=[joint.name for joint in model.joint])
    state.header.stamp = _time(model.header.stamp)
    state.position = [joint.axis1.position for joint in model.joint]
    return state


def _image(source: Any) -> Image:
    encoding = "32FC1" if source.step == 4 * source.width else "rgb8"
    image = Image(width=source.width, height=source.height, step=source.step, encoding=encoding)
    image.header.stamp, image.data = _time(source.header.stamp), array.array("B", source.data)
    return image


def _odometry(source: Any) -> Odometry:
    frames = {entry.key: entry.value[0] for entry in source.header.data}
    odometry = Odometry(child_frame_id=frames["child_frame_id"])
    odometry.header.stamp = _time(source.header.stamp)
    for part, axes in (("position", "xyz"), ("orientation", "xyzw")):
        for axis in axes:
            value = getattr(getattr(source.pose, part), axis)
            setattr(getattr(odometry.pose.pose, part), axis, value)
    return odometry


# For each direction and pair of types: the ROS class, and the conversion.
_ROUTES: dict[tuple[str, str, str], tuple[Any, Callable[[Any], Any]]] = {
    ("GZ_TO_ROS", "rosgraph_msgs/msg/Clock", "gz.msgs.Clock"): (
        Clock,
        lambda m: Clock(clock=_time(m.sim)),
    ),
    ("GZ_TO_ROS", "sensor_msgs/msg/JointState", "gz.msgs.Model"): (JointState, _joint_state),
    ("GZ_TO_ROS", "sensor_msgs/msg/Image", "gz.msgs.Image"): (Image, _image),
    ("GZ_TO_ROS", "nav_msgs/msg/Odometry", "gz.msgs.Odometry"): (Odometry, _odometry),
    ("ROS_TO_GZ", "std_msgs/msg/Float64", "gz.msgs.Double"): (Float64, lambda m: {"data": m.data}),
}


class _JointStates:
    """Chooses those worth forwarding. A paused Gazebo repeats the last 2,000 times a second.

    In lock step the driver waits only for the state at which Gazebo has paused again.
    """

    def __init__(self, lock_step: bool) -> None:
        self._lock_step, self._last, self._due = lock_step, b"", 0.0

    def __call__(self, message: bytes) -> bool:
        now = time.monotonic()
        if message != self._last:
            self._last, self._due = message, now
            return not self._lock_step
        # A driver that starts late needs a repeat too.
        if due := now >= self._due:
            self._due = now + _REPEAT_SECONDS
        return due


class GazeboBridge(Node):
    """Reads the same file as ros_gz_bridge's parameter_bridge."""

    def __init__(self) -> None:
        super().__init__("gazebo_bridge")
        path = Path(declare(self, "config_file", "", "The topics, in ros_gz_bridge's format."))
        self._lock_step = declare(self, "lock_step", False, "Gazebo pauses after each cycle.")
        self._gazebo = bindings.new_node()
        self._forwarding, self._open = threading.Lock(), True
        try:
            for topic in yaml.safe_load(path.read_bytes()):
                self._bridge(topic)
        except (OSError, yaml.YAMLError, KeyError, TypeError) as error:
            raise InputError(f"Cannot bridge the topics in {path}: {error}") from error

    def destroy_node(self) -> None:
        """Unsubscribe first, or Gazebo's threads would publish on a node that is gone."""
        for topic in self._gazebo.subscribed_topics():
            self._gazebo.unsubscribe(topic)
        # Unsubscribing does not wait for a callback that is under way.
        with self._forwarding:
            self._open = False
        super().destroy_node()

    def _bridge(self, topic: dict[str, str]) -> None:
        ros_type, convert = _ROUTES[
            topic["direction"], topic["ros_type_name"], topic["gz_type_name"]
        ]
        gz_type = bindings.message_type(topic["gz_type_name"])
        ros_name, gz_name = topic["ros_topic_name"], topic["gz_topic_name"]
        if topic["direction"] == "ROS_TO_GZ":
            sink = self._gazebo.advertise(gz_name, gz_type)
            self.create_subscription(
                ros_type, ros_name, lambda m: sink.publish(gz_type(**convert(m))), qos.STREAM
            )
        else:
            publisher = self.create_publisher(ros_type, ros_name, qos.STREAM)
            wanted = _JointStates(self._lock_step) if ros_type is JointState else bool

            def forward(message: bytes, _: Any) -> None:
                with self._forwarding:
                    if self._open and wanted(message) and publisher.get_subscription_count():
                        publisher.publish(convert(gz_type.FromString(message)))

            bindings.subscribe_raw(self._gazebo, gz_name, topic["gz_type_name"], forward)


def main() -> NoReturn:
    """Run the node."""
    run_node(GazeboBridge)
