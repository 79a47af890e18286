"""A stand-in for a maker's ros2_control bringup, on the test's own node."""

import random
import time

import numpy as np
from rclpy.action import ActionServer
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from std_srvs.srv import SetBool
from trajectory_msgs.msg import JointTrajectory

from ff_ros.topics.messages import seconds

SERVO_SECONDS = 0.04
TORQUE_DELAY = 0.2


class Bringup:
    """Lagging servos under a controller that keeps its last target while the torque is off.

    `path` logs the pose, `jolts` how far the target was whenever torque returned, and
    `rejected` what the trajectory controller would refuse. `pinned` joints do not move.
    With `wrapping`, angles are reported from -π to π.
    """

    def __init__(self, node, pose, controlled, prefix=""):
        self.names, self.pose = list(pose), np.array(list(pose.values()), float)
        self.target, self.path = self.pose.copy(), [self.pose.copy()]
        self.torque, self.publishing, self.clock_offset = True, True, 0
        self.wrapping = False
        self.pinned, self.jolts, self.rejected, self.switches, self.commands = [], [], [], [], 0
        self._node, self._controlled = node, controlled
        self._trajectory, self._switch, self._last = None, None, time.monotonic()
        self._states = node.create_publisher(JointState, f"{prefix}joint_states", 10)
        node.create_subscription(
            JointTrajectory, "arm_controller/joint_trajectory", self._follow, 10
        )
        node.create_subscription(
            Float64MultiArray, f"{prefix}forward_controller/commands", self._forward, 10
        )
        node.create_service(
            SetBool, "dynamixel_hardware_interface/set_dxl_torque", self._set_torque
        )
        node.create_timer(0.01, self._update)

    def serve_gripper(self, kind):
        def execute(handle):
            self.target[-1] = np.ravel(handle.request.command.position)[0]
            handle.succeed()
            return kind.Result()

        self.gripper = ActionServer(self._node, kind, "gripper_controller/gripper_cmd", execute)

    def _follow(self, message):
        self.commands += 1
        times = [seconds(point.time_from_start) for point in message.points]
        if (
            sorted(message.joint_names) != sorted(self._controlled)
            or len(times) < 2
            or (np.diff(times) <= 0).any()
            or any(message.points[-1].velocities)
        ):
            self.rejected.append(message)
            return
        joints = [self.names.index(name) for name in message.joint_names]
        points = [list(point.positions) for point in message.points]
        if times[0] > 0:
            times, points = [0, *times], [self.pose[joints], *points]
        self._trajectory = time.monotonic() + np.array(times), joints, np.array(points)

    def _forward(self, message):
        self.commands += 1
        self.target[[self.names.index(name) for name in self._controlled]] = message.data

    def _set_torque(self, request, response):
        self._switch = time.monotonic() + TORQUE_DELAY, request.data
        response.success = True
        return response

    def _update(self):
        now = time.monotonic()
        dt, self._last = now - self._last, now
        if self._trajectory is not None:
            times, joints, points = self._trajectory
            self.target[joints] = [np.interp(now, times, series) for series in points.T]
            self._trajectory = self._trajectory if now < times[-1] else None
        if self._switch is not None and now > self._switch[0]:
            self.torque, self._switch = self._switch[1], None
            self.switches.append(self.torque)
            self.jolts += [np.abs(self.target - self.pose)[:4].max()] * self.torque
        step = self.torque * (self.target - self.pose) * (1 - np.exp(-dt / SERVO_SECONDS))
        step[self.pinned] = 0
        self.pose += step
        self.path.append(self.pose.copy())
        if self.publishing:
            order = random.sample(range(len(self.names)), len(self.names))
            state = JointState(name=[self.names[i] for i in order], effort=[np.nan] * len(order))
            state.header.stamp = self._node.get_clock().now().to_msg()
            state.header.stamp.sec += self.clock_offset
            said = (self.pose + np.pi) % (2 * np.pi) - np.pi if self.wrapping else self.pose
            state.position = said[order].tolist()
            self._states.publish(state)
