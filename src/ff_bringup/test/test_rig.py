from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
import rclpy
from rclpy.parameter import Parameter
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import String

from ff_description.scene import Scene
from ff_interfaces.msg import Tracks
from ff_interfaces.srv import ClaimArm, ReleaseArm, SetTeaching
from ff_ros.client.graph_client import GraphClient, GraphError
from ff_ros.network import qos
from ff_ros.topics.messages import header_at, image_message, seconds, stamp_at, tracks_message
from harness import JOINTS, Command, ffmodel, up
from vision_tracker.images import decode_image
from vision_tracker.node import VisionTracker
from vision_tracker.rig.homography import TableHomography
from vision_tracker.rig.rig import Mark, Rig
from vision_tracker.rig.rig_file import parse_rig, read_rig, write_rig

BLUE_BALL = cv2.circle(np.full((120, 160, 3), 200, np.uint8), (50, 70), 10, (0, 0, 255), -1)
CORNERS = ["0,0,0.2,0.1", "100,0,0.2,0", "100,100,0.1,0", "0,100,0.1,0.1"]
POINTS = [word for corner in CORNERS for word in ("--point", corner)]


def test_a_click_and_four_points_make_a_rig_and_mistakes_leave_it_alone():
    cv2.imwrite("view.png", BLUE_BALL[..., ::-1])
    cv2.imwrite("empty.png", np.zeros_like(BLUE_BALL))
    assert ffmodel("calibrate", "colour", "=ball", "view.png", "--at", "54,68").code == 0
    assert ffmodel("track", "view.png", "--colours", "rig.yaml").out == "name,x,y\n'=ball,50,70\n"
    assert ffmodel("track", "empty.png", "--colours", "rig.yaml").out == "name,x,y\n"

    with GraphClient() as client:
        images = client.publisher(Image, "camera/image_raw", qos.NEWEST)
        infos = client.publisher(CameraInfo, "camera/camera_info", qos.NEWEST)
        info = CameraInfo(distortion_model="plumb_bob", d=[-0.1, 0.0, 0.0, 0.0, 0.0])
        info.k = [200.0, 0.0, 80.0, 0.0, 200.0, 60.0, 0.0, 0.0, 1.0]
        client.node.create_timer(0.1, lambda: images.publish(image_message(BLUE_BALL, "rgb8", 1)))
        client.node.create_timer(0.1, lambda: infos.publish(info))
        assert Command("calibrate", "table", *POINTS).finish(client).code == 0
    rig = read_rig(Path("rig.yaml"))
    assert (list(rig.marks), rig.table.lens.distortion[0]) == (["=ball"], -0.1)
    assert rig.places(np.array([[50.0, 70]]))[0] == pytest.approx([0.13, 0.05], abs=0.002)

    before = Path("rig.yaml").read_bytes(), Path("view.png").read_bytes()
    for words, cause in (
        (["colour", "a", "view.png", "--at", "5,5"], "too grey"),
        (["colour", "a", "view.png", "--at", "50,70", "-o", "view.png"], "Cannot use the rig"),
        (["table", "view.png", *POINTS[:6], "--point", "50,0,0.2,0.05"], "no three in a line"),
    ):
        command = ffmodel("calibrate", *words)
        assert (command.code, cause in command.err) == (2, True), command.err
    assert (Path("rig.yaml").read_bytes(), Path("view.png").read_bytes()) == before


@pytest.mark.slow
def test_a_bumped_camera_refuses_the_arm_until_the_arm_maps_the_table_anew():
    true = Rig.of_scene(Scene.load())
    bumped = TableHomography(
        true.table.image_size, true.table.pixels + np.array([0, 25]), true.table.metres
    )
    write_rig(replace(true, table=bumped), Path("rig.yaml"))

    def refusal():
        try:
            claim = graph.client.call(ClaimArm, "arm/claim", sender="test", channels=JOINTS)
        except GraphError as error:
            return str(error)
        graph.client.call(ReleaseArm, "arm/release", lease=claim.lease)
        return ""

    with up("--rig", "rig.yaml", "--only", "arm_driver,vision_tracker") as graph:
        graph.wait_for(lambda: "calibrate table" in refusal(), "a refusal")
        command = Command("calibrate", "table").finish()
        assert command.code == 0, command.err
        graph.wait_for(lambda: not refusal(), "the tracker to read the new rig")
    pixels = np.mgrid[20:300:20, 20:220:20].reshape(2, -1).T.astype(float)
    assert np.abs(read_rig(Path("rig.yaml")).places(pixels) - true.places(pixels)).max() < 0.002


def test_a_camera_that_is_bumped_during_a_motion_takes_the_arm_from_its_owner():
    with up("--only", "arm_driver") as graph:
        client = graph.client
        camera = client.publisher(Tracks, "tracks")
        graph.wait_for(lambda: graph.times and camera.get_subscription_count(), "the driver")
        lease = client.call(ClaimArm, "arm/claim", sender="test", channels=JOINTS).lease
        while client.arm_state().ended_lease != lease:
            camera.publish(tracks_message(stamp_at(graph.times[-1]), ["hand"], np.zeros((1, 2))))
            client.spin_for(0.05)
        assert "the mark hand 244 mm from" in client.arm_state().reason


@pytest.fixture
def tracker():
    """A tracker that runs only while the client waits, and what it publishes."""
    write_rig(Rig({"ball": Mark(240, 1, 1, 300)}), Path("rig.yaml"))
    with GraphClient() as client:
        rclpy.init(args=["--ros-args", "-p", "rig:=rig.yaml"])
        node, heard = VisionTracker(), []
        client.check = lambda: rclpy.spin_once(node, timeout_sec=0)
        client.node.create_subscription(Tracks, "tracks", heard.append, qos.STREAM)
        client.wait_for(lambda: node.count_subscribers("tracks"), "the tracker")
        yield client, node, heard
        node.destroy_node()
        rclpy.shutdown()


def show(client, publisher, message, done):
    client.wait_for(lambda: publisher.publish(message) or done(), "the tracker's answer")


@pytest.mark.parametrize("profile", [qos.SENSOR, qos.STREAM], ids=["best-effort", "reliable"])
def test_a_slow_tracker_takes_only_the_newest_frame(tracker, profile):
    client, _, heard = tracker
    camera = client.publisher(Image, "camera/image_raw", profile)
    show(client, camera, image_message(BLUE_BALL, "rgb8", 1), lambda: heard)
    running, client.check = client.check, lambda: None
    for stamp in range(2, 12):
        camera.publish(image_message(BLUE_BALL, "rgb8", stamp))
        client.spin_for(0.03)
    client.spin_for(0.15)
    client.check = running
    client.wait_for(lambda: seconds(heard[-1].header.stamp) > 1, "the next tracks")
    assert {seconds(each.header.stamp) for each in heard} == {1, 11}


def test_colours_are_tuned_while_compressed_images_are_tracked_and_drawn(tracker):
    client, node, heard = tracker
    client.watch(Image, "tracks/debug_image")
    client.watch(String, "rig", qos.LATCHED)
    camera = client.publisher(CompressedImage, "camera/image_raw/compressed")
    data = cv2.imencode(".png", BLUE_BALL[..., ::-1])[1].tobytes()
    image = CompressedImage(header=header_at(1), format="png", data=data)
    show(client, camera, image, lambda: heard and "tracks/debug_image" in client.latest)
    assert (*heard[-1].x, *heard[-1].y, heard[-1].header.frame_id) == (50, 70, "image")
    drawn = decode_image(client.latest["tracks/debug_image"]).pixels
    assert (drawn[70, 50].tolist(), drawn[110, 150].tolist()) == ([0, 0, 255], [100] * 3)

    for value, accepted in ((400, False), ("red", False), (120, True)):
        assert (
            node.set_parameters([Parameter("marks.ball.hue", value=value)])[0].successful
            is accepted
        )
    show(client, camera, image, lambda: not heard[-1].seen[0])
    client.wait_for(
        lambda: parse_rig(client.latest["rig"].data).marks["ball"].hue == 120, "the rig"
    )


def test_the_mouse_guides_a_limp_hand_and_moves_the_object(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    mouse = pytest.importorskip(
        "PySide6.QtTest", reason="Qt is not installed", exc_type=ImportError
    ).QTest
    from ff_viz.widgets.guiding_window import GuidingWindow
    from ff_viz.widgets.qt import Qt, QtCore

    with up("--only", "arm_driver,vision_tracker") as graph:
        client, scene = graph.client, Scene.load()
        client.watch(Tracks, "tracks")
        window = GuidingWindow(client, "test")
        window.resize(900, 500)
        client.call(SetTeaching, "arm/teach", limp=True)
        graph.wait_for(lambda: "tracks" in client.latest, "tracks")
        graph.wait(0.3)
        goals = {Qt.MouseButton.LeftButton: (0.22, -0.1), Qt.MouseButton.RightButton: (0.2, 0.1)}
        for button, place in goals.items():
            pixel = QtCore.QPointF(*scene.camera.project(np.array([*place, scene.thing().size[2]])))
            mouse.mouseClick(window.view, button, pos=window.view.to_widget().map(pixel).toPoint())
        mouse.keyClick(window, Qt.Key.Key_Return)

        def arrived():
            places = np.transpose([client.latest["tracks"].x, client.latest["tracks"].y])
            return np.abs(places - [*goals.values()]).max() < 0.004

        graph.wait_for(arrived, "the hand and the object")
        assert window.take_keys() == ["\n"]
        window.close()
