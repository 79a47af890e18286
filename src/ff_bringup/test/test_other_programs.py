"""Other people's camera drivers and rviz2, beside our nodes."""

import os
import sys
import time
from pathlib import Path

import pytest
import yaml
from sensor_msgs.msg import JointState

from ff_bringup.choices import Choices
from ff_bringup.graph import describe
from ff_interfaces.srv import EndLesson, StartLesson
from ff_recordings.bag.files import Topic, open_bag
from ff_recordings.bag.message_types import IMAGE
from ff_ros.client.graph_client import GraphClient
from ff_ros.network import qos
from ff_ros.topics.messages import header_at, stamp_at
from ff_ros.topics.sensors import SensorSubscription
from harness import Command, up
from vision_tracker.rig.rig import Mark, Rig
from vision_tracker.rig.rig_file import write_rig

FRAMES = 30


@pytest.fixture
def rig():
    write_rig(Rig({"ball": Mark(240, 1, 1, 300)}), Path("rig.yaml"))
    return "rig.yaml"


@pytest.mark.slow
@pytest.mark.parametrize("reliability", ["RELIABLE", "BEST_EFFORT"])
def test_every_frame_of_an_ordinary_camera_is_tracked_and_recorded(rig, reliability):
    room = int(Path("/proc/sys/net/core/rmem_max").read_text())
    if reliability == "BEST_EFFORT" and room < 2**20:
        pytest.skip("net.core.rmem_max has no room for a frame")
    shell = {name: value for name, value in os.environ.items() if "PROFILES_FILE" not in name}
    shell["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    with up("--rig", rig, "--only", "vision_tracker,recorder", ready="Starting") as graph:
        client = graph.client
        joints = client.publisher(JointState, "joint_states")
        client.node.create_timer(
            0.02, lambda: joints.publish(JointState(header=header_at(time.time())))
        )
        client.call(StartLesson, "lesson/start", 60, path=str(Path("bag").resolve()), images=True)
        script = Path(__file__).with_name("camera_driver.py")
        driver = Command(script, reliability, FRAMES, program=sys.executable, env=shell)
        try:
            graph.wait_for(lambda: driver.out or driver.code, "the frames")
            client.call(EndLesson, "lesson/end", end=stamp_at(time.time()))
        finally:
            driver.interrupt()
    assert driver.out == f"{FRAMES}\n"
    with open_bag(Path("bag")) as bag:
        counts = bag.topics
    assert counts[Topic("/camera/image_raw", IMAGE)] == FRAMES


def test_a_sensor_is_heard_as_reliably_as_each_of_its_publishers_allows():
    with GraphClient() as client:
        node, heard = client.node, []
        SensorSubscription(node, JointState, "sensor", heard.append, 1)
        for profile in (qos.STREAM, qos.SENSOR, qos.STREAM):
            publisher = node.create_publisher(JointState, "sensor", profile)

            def matched(publisher=publisher, profile=profile):
                publisher.publish(JointState())
                ends = node.get_subscriptions_info_by_topic("/sensor")
                return heard and [e.qos_profile.reliability for e in ends] == [profile.reliability]

            heard.clear()
            assert client.spin_until(matched, 30)
            node.destroy_publisher(publisher)


def test_rviz_looks_where_the_so101s_bringup_publishes(rig, monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    monkeypatch.setattr("ff_bringup.graph._installed", lambda package: True)
    choices = Choices(arm="ros2_control", params_file="so101", namespace="cell", rig=rig, rviz=True)
    nodes = {process.name: process for process in describe(choices).processes}
    assert nodes["markers"].parameters["frame"] == nodes["rviz"].arguments[-1] == "base_link"
    assert dict(nodes["rviz"].remappings) == {
        "robot_description": "/follower/robot_description",
        "camera/image_raw": "tracks/debug_image",
    }
    window = yaml.safe_load(Path(nodes["rviz"].arguments[1]).read_text())["Window Geometry"]
    assert (window["Hide Left Dock"], window["Hide Right Dock"]) == (False, False)
