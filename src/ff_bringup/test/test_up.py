import re

import cv2
import numpy as np
import pytest
from rcl_interfaces.srv import DescribeParameters, ListParameters
from rclpy.serialization import deserialize_message
from rosbags.rosbag2 import Reader

import scenarios
from ff_interfaces.msg import ArmCommand, Tracks
from ff_interfaces.srv import ClaimArm
from ff_ros.client.graph_client import GraphClient
from ff_ros.network import qos
from ff_ros.topics.messages import header_at
from harness import (
    JOINTS,
    Command,
    executable,
    ffmodel,
    survivors,
    up,
    write_parameters,
    write_table,
)

RIG = """format: 1
image_size: [320, 240]
marks:
  ball: {hue: 240, saturation: 1, value: 1, area: 300}
table:
  - {pixel: [0, 0], metres: [0, 0]}
  - {pixel: [100, 0], metres: [0.1, 0]}
  - {pixel: [100, 100], metres: [0.1, 0.1]}
  - {pixel: [0, 100], metres: [0, 0.1]}
"""


@pytest.mark.slow
def test_the_scenarios_hold_in_a_namespace(demo):
    with up("--model", demo.model, namespace="left") as graph:
        for scenario in scenarios.IN_ORDER:
            scenario(graph)
        assert re.findall(r"(\w+) died \(Killed\). Restarting", graph.command.err) == [
            "lower_rnn",
            "higher_rnn",
            "vision_tracker",
        ]


@pytest.mark.slow
def test_teaching_replay_and_parking(tmp_path):
    with up() as graph:
        for _ in range(2):
            quick = ("--duration", 1, "--countdown", 0, "--no-window")
            assert graph.run("teach", "wave hello", *quick).code == 0
        assert {bag.name for bag in tmp_path.glob("*/*")} == {"wave_hello-1", "wave_hello-2"}
        scenarios.taught_a_lesson(tmp_path / "recordings")
        assert graph.run("replay", write_table("sweep.csv", scenarios.SWEEP)).code == 0
        scenarios.replayed_the_sweep(graph)
        assert graph.run("park").code == 0
        assert graph.poses[-1] == pytest.approx([0, -1, 1.3, 0.55], abs=0.01)
        assert "No model is loaded" in graph.run("perform", "wave").err


@pytest.mark.slow
def test_commands_from_a_bag_or_with_nan_move_nothing():
    with up("--record", "run", "--only", "arm_driver,run_recorder") as graph:
        assert graph.run("replay", write_table("sweep.csv", scenarios.SWEEP)).code == 0
    with Reader("run") as bag:
        recorded = [data for topic, _, data in bag.messages() if topic.topic == "/arm/command"]
    assert len(recorded) > 20

    with up("--only", "arm_driver") as graph:
        sink = graph.client.node.create_publisher(ArmCommand, "arm/command", qos.STREAM)
        graph.wait_for(sink.get_subscription_count, "the driver")
        for data in recorded:
            sink.publish(deserialize_message(bytes(data), ArmCommand))
            graph.client.spin_for(0.01)
        graph.wait_for(lambda: "does not own the arm" in graph.command.err, "a refusal")
        graph.wait(2)
        lease = graph.client.call(ClaimArm, "arm/claim", sender="test", channels=JOINTS).lease
        command = ArmCommand(lease=lease, joint_names=JOINTS, times=[0.0])
        command.header, command.positions = header_at(graph.times[-1]), [1.0, np.nan, 0.0, 0.0]
        graph.wait_for(lambda: sink.publish(command) or "NaN" in graph.command.err, "a refusal")
        graph.wait(0.5)
        assert graph.speed().max() < 0.001


@pytest.mark.slow
def test_a_model_for_other_joints_is_refused_with_both_lists():
    wave = np.sin(np.linspace(0, 6, 40))[:, None] * [1, 2]
    assert (
        ffmodel(
            "train", write_table("wave.csv", wave, names=["waist", "elbow"]), "-o", "m.npz"
        ).code
        == 0
    )
    with up("--model", "m.npz") as graph:
        for words in (["perform", "wave"], ["replay", "wave.csv"]):
            command = graph.run(*words)
            assert command.code == 2
            assert re.search(r"waist, elbow.*joint1, joint2, joint3, joint4", command.err)


@pytest.mark.slow
def test_the_drivers_death_ends_the_graph():
    with up() as graph:
        children = graph.root.children()
        replay = graph.start("replay", write_table("sweep.csv", scenarios.SWEEP * 20))
        graph.wait_until_moving()
        graph.nodes()["arm_driver"].kill()
        assert (replay.finish().code, "stopped answering" in replay.err) == (1, True)
        assert graph.command.finish().code == 1
        assert "arm_driver died" in graph.command.err
        assert survivors(children) == []


def test_killing_up_outright_leaves_no_node():
    with up() as graph:
        children = graph.root.children()
        graph.root.kill()
        graph.command.finish()
        assert survivors(children) == []


def test_a_second_driver_and_a_demo_are_refused_beside_a_running_arm():
    with up("--only", "arm_driver") as graph:
        second = graph.run("up", "--only", "arm_driver")
        assert (second.code, "Another arm_driver" in second.err) == (2, True)
        demo = Command("demo").finish(graph.client)
        assert (demo.code, "An arm is running" in demo.err) == (2, True)
        graph.assert_holds(settle=0)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--arm", "octopus"], "There are: sim, gazebo"),
        (["--model", "absent.npz"], "absent.npz"),
        (["--namespace", "2 arms"], "not a ROS namespace"),
        (["--params-file", "flat.yaml"], "ros__parameters"),
        (["--params-file", "slow.yaml"], "max_speed must be above 0"),
        (["--rig", "flat.yaml"], "format is missing"),
        (["--arm", "dynamixel", "--params-file", "port.yaml"], "Cannot open the serial port"),
    ],
)
def test_a_failed_start_names_its_cause(tmp_path, words, cause):
    (tmp_path / "flat.yaml").write_text("max_speed: 1\n")
    write_parameters("slow.yaml", max_speed=0)
    write_parameters("port.yaml", port=str(tmp_path / "absent"))
    command = ffmodel("up", *words)
    assert (command.code, cause in command.err, "Traceback" in command.err) == (2, True, False)


def test_a_video_is_tracked_with_a_rig_file(tmp_path):
    video = cv2.VideoWriter("view.avi", cv2.VideoWriter_fourcc(*"MJPG"), 20, (320, 240))
    for _ in range(3):
        video.write(
            cv2.circle(np.full((240, 320, 3), 200, np.uint8), (150, 70), 10, (255, 0, 0), -1)
        )
    video.release()
    (tmp_path / "rig.yaml").write_text(RIG)
    words = ["--arm", "ros2_control", "--camera", "view.avi", "--rig", "rig.yaml"]
    command, seen = Command("up", *words, "--only", "camera,vision_tracker"), []
    try:
        with GraphClient() as client:
            client.node.create_subscription(Tracks, "tracks", seen.append, qos.STREAM)
            client.wait_for(lambda: len(seen) > 10, "the video to repeat", 60)
    finally:
        assert command.interrupt().code == 0
    assert seen[-1].names == ["ball"]
    assert (*seen[-1].x, *seen[-1].y) == pytest.approx((0.15, 0.07), abs=1e-3)


@pytest.mark.parametrize(
    ("package", "name"),
    [
        ("arm_driver", "arm_driver"),
        ("vision_tracker", "vision_tracker"),
        ("ff_model_node", "lower_rnn"),
        ("ff_model_node", "higher_rnn"),
        ("ff_teaching", "recorder"),
    ],
)
def test_a_node_runs_alone_with_described_parameters(package, name):
    command = Command(program=executable(package, name))
    try:
        with GraphClient() as client:
            names = client.call(ListParameters, f"{name}/list_parameters", 60).result.names
            own = sorted(set(names) - {"use_sim_time", "start_type_description_service"})
            described = client.call(DescribeParameters, f"{name}/describe_parameters", names=own)
    finally:
        assert command.interrupt().code == 0
    assert own
    assert all(each.description for each in described.descriptors)
