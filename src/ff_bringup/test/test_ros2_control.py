import os
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from ff_interfaces.msg import ArmState
from ff_interfaces.srv import SetTeaching
from ff_recordings.reading import read_recordings
from ff_ros.client.graph_client import GraphError
from harness import JOINTS, ffmodel, up, write_parameters, write_table
from stand_in import Bringup

GRIPPER = "gripper_left_joint"
START = dict(zip([*JOINTS, GRIPPER], [0.2, -0.3, 0.2, 0.4, 0.0], strict=True))
SO101 = ["shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll", "gripper"]


@contextmanager
def arm(*words, pose=START, controlled=JOINTS, prefix=""):
    made = []

    def prepare(client):
        made.append(Bringup(client.node, pose, controlled, prefix))

    with up("--arm", "ros2_control", *words, prepare=prepare) as graph:
        yield graph, made[0]
    assert made[0].rejected == []


def long_sweep():
    return write_table(
        "long.csv", [[0.2 + 1.2 * np.sin(i / 20), -0.3, 0.2, 0.4] for i in range(600)]
    )


@pytest.mark.slow
def test_a_lesson_by_hand_is_learned_and_performed():
    with arm() as (graph, bringup):
        graph.wait(1)
        assert (bringup.commands, graph.client.node.count_publishers("joint_states")) == (0, 1)
        refused = graph.run("teach", "wave")
        assert (refused.code, "--held" in refused.err, bringup.switches) == (2, True, [])

        keyboard, terminal = os.openpty()
        lesson = graph.start("teach", "wave", "--countdown", 1, stdin=terminal)
        graph.wait_for(lambda: "holding it?" in lesson.err, "the question")
        assert bringup.torque
        os.write(keyboard, b"y\n")
        graph.wait_for(lambda: "Recording" in lesson.err and not bringup.torque, "the lesson")
        began = graph.times[-1]

        def guide():
            share = (1 - np.cos(np.pi * min(1, (graph.times[-1] - began) / 2))) / 2
            bringup.pose[:2] = np.array([0.2, -0.3]) + share * np.array([0.6, 0.3])
            return graph.times[-1] > began + 2.3

        graph.wait_for(guide, "the guiding")
        os.write(keyboard, b"\n")
        graph.wait_for(lambda: "r: redo" in lesson.err, "the choice")
        os.write(keyboard, b"\n")
        assert lesson.finish(graph.client).code == 0
        assert bringup.pose[:2] == pytest.approx([0.2, -0.3], abs=0.01)
        assert bringup.switches == [False, True]
        assert bringup.jolts[0] < 0.005
    assert bringup.torque

    assert set(read_recordings([Path("recordings/wave-1")])[0].channels) == set(START)
    assert ffmodel("train", "recordings/wave-1", "-o", "m.npz").code == 0
    with arm("--model", "m.npz") as (graph, bringup):
        command = graph.run("perform", "wave")
        assert command.code == 0, command.err
        assert bringup.pose[:4] == pytest.approx([0.8, 0, 0.2, 0.4], abs=0.03)

        command = graph.start("perform", "wave")
        graph.wait_for(lambda: "p1" in command.err, "the primitive to start")
        bringup.pinned = [0]
        assert (command.finish(graph.client).code, "joint1 was blocked" in command.err) == (1, True)


@pytest.mark.slow
def test_the_arm_holds_on_each_fault():
    with arm("--only", "arm_driver") as (graph, bringup):
        faults = {
            "joint states fell silent": ("publishing", False, True),
            "clock jumped": ("clock_offset", -30, -30),
            "joint1 was blocked": ("pinned", [0], []),
        }
        for reason, (name, faulty, mended) in faults.items():
            graph.times, graph.poses = [], []
            command = graph.start("replay", long_sweep())
            graph.wait_until_moving()
            setattr(bringup, name, faulty)
            at_fault = bringup.pose[0]
            assert (command.finish(graph.client).code, reason in command.err) == (1, True), (
                command.err
            )
            graph.client.spin_for(0.6)
            setattr(bringup, name, mended)
            graph.client.spin_for(0.5)
            assert bringup.pose[0] == pytest.approx(at_fault, abs=0.02 if name == "pinned" else 0.3)
        assert graph.client.arm_state().mode == ArmState.STOPPED


@pytest.mark.slow
def test_shutting_down_in_a_lesson_brings_the_torque_back():
    with arm("--only", "arm_driver,recorder") as (graph, bringup):
        lesson = graph.start("teach", "wave", "--held", "--duration", 60, "--countdown", 0)
        graph.wait_for(lambda: "Recording" in lesson.err, "the lesson")
        bringup.pose[0] = 0.9
        graph.wait(0.3)
    lesson.interrupt()
    assert (bringup.switches, bringup.pose[0]) == ([False, True], pytest.approx(0.9, abs=0.005))
    assert len(read_recordings([Path("recordings/wave-1")])[0].values) > 3


def test_the_torque_stays_on_while_the_joint_states_are_stale():
    with arm("--only", "arm_driver") as (graph, bringup):
        bringup.publishing = False
        graph.client.spin_for(1.5)
        with pytest.raises(GraphError, match="stale"):
            graph.client.call(SetTeaching, "arm/teach", limp=True, arm_is_held=True)
    assert bringup.switches == []


def test_an_arm_that_something_else_moved_starts_from_where_it_is():
    with arm("--only", "arm_driver") as (graph, bringup):
        bringup.target[0] = 1.0
        graph.wait(1)
        bringup.path.clear()
        assert graph.run("replay", write_table("pose.csv", [[1.2, -0.3, 0.2, 0.4]])).code == 0
        assert 0.99 < np.min(bringup.path, axis=0)[0] < 1.19 < bringup.pose[0]


def test_the_so101_file_drives_a_forward_controller_and_a_gripper_that_grips():
    start = dict.fromkeys(SO101, 0.0) | {"gripper": 1.0}
    words = ("--params-file", "so101", "--only", "arm_driver")
    with arm(*words, pose=start, controlled=SO101, prefix="follower/") as (graph, bringup):
        bringup.pinned = [5]
        poses = np.linspace([0, 0, 0, 0, 0, 1], [0.3, -0.2, 0.1, 0.1, 0.5, 0], 10)
        grip = write_table("grip.csv", [*poses, *[poses[-1]] * 35], names=SO101)
        assert graph.run("replay", grip).code == 0
        assert bringup.target == pytest.approx(poses[-1], abs=1e-3)
        assert graph.client.node.count_publishers("joint_states") == 1


@pytest.mark.parametrize(
    ("controller", "action"),
    [("gripper_action", "GripperCommand"), ("parallel_gripper_action", "ParallelGripperCommand")],
)
def test_a_gripper_action_follows_the_recording(controller, action):
    actions = pytest.importorskip("control_msgs.action", reason="control_msgs is not installed")
    file = write_parameters("gripper.yaml", gripper_controller=controller)
    with arm("--params-file", file, "--only", "arm_driver") as (graph, bringup):
        bringup.serve_gripper(getattr(actions, action))
        poses = [[0.2, -0.3, 0.2, 0.4, opening] for opening in np.linspace(0, 0.015, 20)]
        assert graph.run("replay", write_table("open.csv", poses, names=list(START))).code == 0
        assert bringup.pose[4] == pytest.approx(0.015, abs=2e-4)
