"""The ros2_control arm against controllers that are missing, of another release, or slowed."""

import asyncio

import numpy as np
import pytest
import rclpy
from rclpy.action import ActionServer, GoalResponse
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64
from trajectory_msgs.msg import JointTrajectory

from arm_driver.parameters import create_arm, declare_limits
from ff_description.resources import shared_file
from ff_ros.client.graph_client import GraphClient
from ff_ros.topics.messages import seconds
from harness import JOINTS, listen

REST = np.zeros(5)
TURNING, OPENING = np.eye(5)[0] * 0.3, np.eye(5)[4] * 0.01
NO_MESSAGES = "control_msgs is not installed"


@pytest.fixture
def client():
    with GraphClient() as client:
        yield client


@pytest.fixture
def arm(client):
    """The arm of the shipped file. It runs while the client waits."""
    shipped = shared_file("ff_bringup", "launch", "config", "open_manipulator_x.yaml")
    words = ["--ros-args", "--params-file", str(shipped)]
    node = rclpy.create_node("arm_driver", context=client.node.context, cli_args=words)
    client.node.executor.add_node(node)
    yield create_arm(node, "ros2_control", declare_limits(node), 0.02)
    node.destroy_node()


def bring_up(client, arm):
    states = client.publisher(JointState, "joint_states")
    state = JointState(name=[*JOINTS, "gripper_left_joint"], position=REST.tolist())
    client.wait_for(lambda: states.publish(state) or arm.read(), "a reading")


def test_only_an_unseen_bringup_is_blamed_on_the_middleware(client, arm):
    assert arm.read() is None
    for words in ("Cyclone DDS", "RMW_IMPLEMENTATION=rmw_fastrtps_cpp", "--network"):
        assert words in arm.awaited
    states, wheels = client.publisher(JointState, "joint_states"), JointState(name=["wheel"])
    wheels.position = [0.0]
    client.wait_for(lambda: states.publish(wheels) or arm.read() or "wheel" in arm.awaited, "it")
    assert "middleware" not in arm.awaited


@pytest.mark.parametrize(
    ("motion", "fault"),
    [
        (TURNING, "joint1 cannot move: no controller listens on /arm_controller/joint_trajectory"),
        (OPENING, "gripper_left_joint cannot move: nothing offers the action /gripper_controller/"),
    ],
)
def test_a_joint_without_a_controller_is_a_fault_once_it_has_to_move(client, arm, motion, fault):
    bring_up(client, arm)
    arm.write(motion, REST)
    assert arm.fault == ""
    arm.write(motion, motion)
    assert arm.fault.startswith(fault)
    asyncio.run(arm.set_limp(False))
    assert arm.fault == ""


@pytest.mark.parametrize("name", ["GripperCommand", "ParallelGripperCommand"])
def test_either_gripper_action_is_found_and_a_rejection_is_a_fault(client, arm, name):
    kind = getattr(pytest.importorskip("control_msgs.action", reason=NO_MESSAGES), name)
    answers, goals = [GoalResponse.ACCEPT], []

    def execute(handle):
        goals.append(np.ravel(handle.request.command.position).tolist())
        handle.succeed()
        return kind.Result()

    topic = "gripper_controller/gripper_cmd"
    server = ActionServer(client.node, kind, topic, execute, goal_callback=lambda _: answers[-1])
    bring_up(client, arm)
    client.wait_for(lambda: arm.write(OPENING, REST) or goals, "a goal")
    assert (goals[0], arm.fault) == ([0.01], "")
    answers.append(GoalResponse.REJECT)
    client.wait_for(lambda: arm.write(2 * OPENING, OPENING) or arm.fault, "the fault")
    assert "rejects its goals" in arm.fault
    server.destroy()


def test_the_pendants_slider_scales_the_speed(client, arm):
    slider = client.publisher(Float64, "speed_scaling_state_broadcaster/speed_scaling")
    for percentage in (30.0, 0.0, 100.0):
        client.wait_for(
            lambda p=percentage: (
                slider.publish(Float64(data=p)) or arm.read() or arm.speed_scale == p / 100
            ),
            "the scale",
        )
    assert arm.speed_scale == 1


def test_a_controller_that_scales_its_time_plays_the_reference_as_it_is(client, arm):
    kind = pytest.importorskip(
        "control_msgs.msg", reason=NO_MESSAGES
    ).JointTrajectoryControllerState
    states = client.publisher(kind, "arm_controller/controller_state")
    sent = listen(client, JointTrajectory, "arm_controller/joint_trajectory")
    bring_up(client, arm)
    client.wait_for(states.get_subscription_count, "the arm to listen")
    states.publish(kind())
    client.spin_for(0.1)
    assert (arm.read() is not None, arm.speed_scale) == (True, 1)
    slowed = kind(speed_scaling_factor=0.25)
    client.wait_for(lambda: states.publish(slowed) or (arm.read() and arm.speed_scale < 1), "it")
    client.wait_for(lambda: arm.write(REST, TURNING) or sent, "a trajectory")
    point = sent[0].points[1]
    assert seconds(point.time_from_start) / 0.25 == pytest.approx(0.02)
    assert (arm.speed_scale, point.velocities[0] * 0.25) == pytest.approx((0.25, 0.3))
