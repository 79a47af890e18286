import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import rclpy
from geometry_msgs.msg import PoseStamped, TransformStamped
from rclpy.serialization import serialize_message
from rosbags.rosbag2 import Writer
from sensor_msgs.msg import Image, JointState

from ff_bringup.commands.calibration import calibrate, track
from ff_description.scene import Scene, upright
from ff_interfaces.msg import Tracks
from ff_model.errors import InputError
from ff_recordings.bag.message_types import JOINT_STATE, POSE, TRACKS, typestore
from ff_recordings.bag.writer import LessonBag
from ff_recordings.reading import read_raw
from ff_ros.client.graph_client import GraphClient
from ff_ros.network import qos
from ff_ros.topics.channels import track_channels, track_poses
from ff_ros.topics.messages import header_at, image_message, seconds, stamp_at, tracks_message
from ff_teaching.republishing import csv_events
from harness import Command, listen, up
from staging import marker_image, miss, shoot
from vision_tracker.node import VisionTracker
from vision_tracker.rig.rig import Rig
from vision_tracker.rig.rig_file import parse_rig, read_rig, rig_text, write_rig
from vision_tracker.rig.things import Marker

SCENE = Scene.load("bowl")
RIG = Rig.of_scene(SCENE)


@pytest.fixture
def start():
    """Starts a tracker with a rig. It runs only while the client waits."""
    nodes = []
    with GraphClient() as client:

        def start(rig):
            write_rig(rig, Path("rig.yaml"))
            rclpy.init(args=["--ros-args", "-p", "rig:=rig.yaml"])
            nodes.append(VisionTracker())
            # Timers run first, so one turn at a time could starve the topics.
            client.check = lambda: [rclpy.spin_once(nodes[0], timeout_sec=0) for _ in range(5)]
            return client, nodes[0], listen(client, Tracks, "tracks")

        yield start
        nodes[0].destroy_node()
        rclpy.shutdown()


def pose_message(frame, place, time=0):
    message = PoseStamped(header=header_at(time, frame))
    position = message.pose.position
    position.x, position.y, position.z = map(float, place)
    return message


def test_another_trackers_poses_are_placed_by_their_frame_and_go_stale(start, monkeypatch):
    camera = replace(RIG.camera, frame="lens")
    rig = replace(RIG, marks={}, solids={}, camera=camera, topics={"mug": "mug/pose"})
    client, node, heard = start(rig)
    poses = client.publisher(PoseStamped, "mug/pose", qos.SENSOR)

    def expect(message, place):
        def answered():
            poses.publish(message)
            seen = track_poses(heard[-1]).get("mug", ())[:3] if heard else None
            return seen == pytest.approx(place, abs=1e-5)

        client.wait_for(answered, f"the mug at {place}")

    expect(pose_message("base_link", [0.2, 0.1, 0.03]), (0.2, 0.1, 0.03))
    expect(pose_message("lens", [0, 0, 0.5]), tuple((camera.pose @ [0, 0, 0.5, 1])[:3]))
    monkeypatch.setitem(sys.modules, "tf2_ros", None)
    expect(pose_message("room", [1, 1, 1]), ())
    health = SimpleNamespace(values={}, warnings=[], errors=[])
    node.diagnose(health)
    assert "mug/pose is in the frame 'room'" in health.warnings[-1]

    # tf2_ros has no wheel, so this stands in for it.
    room = TransformStamped()
    room.transform.translation.x = -0.75
    buffer = SimpleNamespace(lookup_transform=lambda *ask: {("base_link", "room"): room}[ask[:2]])
    tf2_ros = SimpleNamespace(Buffer=lambda: buffer, TransformException=KeyError)
    tf2_ros.TransformListener = lambda buffer, _: SimpleNamespace(buffer=buffer)
    monkeypatch.setitem(sys.modules, "tf2_ros", tf2_ros)
    expect(pose_message("room", [1, 1, 1]), (0.25, 1, 1))
    expect(pose_message("world", [1, 1, 1], time=5), ())
    expect(pose_message("world", [1, 1, 1]), (1, 1, 1))
    client.wait_for(lambda: not heard[-1].seen[0], "the last pose to go stale")


def test_a_colour_image_waits_for_its_depth(start):
    client, _, heard = start(RIG)
    colours = client.publisher(Image, "camera/image_raw")
    depths = client.publisher(Image, "camera/depth/image_raw")
    client.wait_for(lambda: all(p.get_subscription_count() for p in (colours, depths)), "a match")
    poses = {"cube": upright([0.2, 0.05, 0.06])}
    image, depth = shoot(SCENE, poses, depth=True)
    # By its size alone, the cube would be 6 mm lower than this depth says.
    nearer = (depth - np.float32(0.006))[..., None].view(np.uint8)
    for time in (1.0, 1.1, 1.2):
        colours.publish(image_message(image, "rgb8", time))
        client.spin_for(0.05)
        depths.publish(image_message(nearer, "32FC1", time))
        client.wait_for(lambda t=time: heard and seconds(heard[-1].header.stamp) > t - 0.01, "it")
    assert list(heard[-1].dimensions) == [7, 3]
    assert track_channels(heard[-1])["cube_z"] == pytest.approx(0.065, abs=0.0015)


def run(command, *words):
    command.main([*map(str, words)], standalone_mode=False)


def test_commands_make_a_rig_of_a_solid_a_marker_and_a_topic(capsys):
    poses = {"cube": upright([0.2, 0.1, 0.015], 0.3), "lid": upright([0.25, -0.1, 0.01], 2)}
    image = marker_image(SCENE, Marker("5x5_50", 4, 0.05, 0.01), poses["lid"])
    image[:, 320:] = shoot(SCENE, {"cube": poses["cube"]})[:, 320:]
    cv2.imwrite("view.png", image[..., ::-1])
    Path("lens.yaml").write_text(
        f"camera_matrix: {{data: {list(RIG.lens.matrix)}}}\nimage_width: 640\nimage_height: 480\n"
        "distortion_coefficients: {data: [0, 0, 0, 0, 0]}"
    )
    corners = np.array([[x, y, 0] for x in (0.15, 0.3) for y in (-0.1, 0.1)])
    rows = np.column_stack([SCENE.camera.project(corners), corners[:, :2]])
    points = [f"--point={','.join(map(str, row))}" for row in rows]
    at = "{:.0f},{:.0f}".format(*SCENE.camera.project(np.array([0.2, 0.1, 0.03])))
    run(calibrate, "colour", "cube", "view.png", "--at", at, "--size", 0.03)
    run(calibrate, "marker", "lid", "view.png", "--side", 0.05, "--above", 0.01)
    run(calibrate, "topic", "mug", "/mug/pose")
    assert "run ffmodel calibrate camera" in capsys.readouterr().err
    run(calibrate, "table", "view.png", "--camera-info", "lens.yaml", *points)
    assert read_rig(Path("rig.yaml")).dimensions == {"cube": 7, "lid": 7, "mug": 7}
    assert Path("rig.yaml").read_text().startswith("format: 2")

    run(track, "view.png", "--rig", "rig.yaml", "--poses")
    names, *rows = (line.split(",") for line in capsys.readouterr().out.splitlines())
    seen = {f"{r[0]}_{n}": float(v) for r in rows for n, v in zip(names[1:], r[1:], strict=True)}
    assert np.max([miss(seen, name, pose) for name, pose in poses.items()]) < 2

    for words, cause in (
        (["colour", "cube", "view.png", "--at", at, "--size", 30], "in metres"),
        (["marker", "pot", "view.png", "--side", 0.05], "0 new markers"),
        (["marker", "pot", "--side", 0.05, "--family", "4x4_50", "--id", 50], "from 0 to 49"),
        (["topic", "pot", "a b"], "not the name of a ROS topic"),
    ):
        with pytest.raises(InputError, match=cause):
            run(calibrate, *words)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("shape: box", "shape: ball", "in the solid cube, the shape is 'ball'"),
        ("shape: box", "shap: box", "shap is not one of shape, size"),
        ("position: [", "position: [1, ", "position must be three numbers"),
        ("  cube: {hue", "  die: {hue", "the solid cube needs its colour"),
    ],
)
def test_a_bad_entry_about_poses_is_refused_with_its_cause(old, new, cause):
    with pytest.raises(InputError, match=cause):
        parse_rig(rig_text(RIG).replace(old, new))


def joints_at(time):
    return serialize_message(JointState(header=header_at(time), name=["j"], position=[time]))


def test_poses_reach_a_lesson_and_go_out_again():
    bag, cube = LessonBag(Path("take"), "pick"), [0.2, 0.1, 0.015, 0, 0, 0.6, 0.8]
    for time in (1, 2, 3):
        rows = [cube, [0.3, 0, 0.02] if time < 3 else [np.nan] * 3]
        tracks = tracks_message(stamp_at(time), ["cube", "bowl"], rows)
        bag.write("joint_states", time * 10**9, joints_at(float(time)))
        bag.write("tracks", time * 10**9, serialize_message(tracks))
    bag.close()
    raw = read_raw(Path("take"))
    assert raw.channels == ["j", *RIG.channels]
    again = [track_poses(message) for _, kind, message in csv_events(raw) if kind == TRACKS]
    assert again[1:] == [{"cube": tuple(cube), "bowl": (0.3, 0, 0.02)}, {"cube": tuple(cube)}]


def test_a_bag_with_the_first_releases_tracks_opens_with_its_pose_topic_and_replays():
    fields = "std_msgs/Header header\nstring[] names\nfloat64[] x\nfloat64[] y\nbool[] seen"
    old = typestore(TRACKS, stored=((TRACKS, fields),))
    kinds = {"/joint_states": JOINT_STATE, "/tracks": TRACKS, "/mug/pose": POSE}
    with Writer(Path("old"), version=9) as writer:
        topics = [writer.add_connection(*each, typestore=old) for each in kinds.items()]
        for time in np.linspace(1, 1.3, 4).tolist():
            stamp = old.types["builtin_interfaces/msg/Time"](1, round(time % 1 * 1e9))
            header, x = old.types["std_msgs/msg/Header"](stamp, "world"), np.array([time])
            tracks = old.types[TRACKS](header, ["hand"], x, -x, np.array([True]))
            pose = serialize_message(pose_message("world", [1, 2, 3], time))
            messages = joints_at(time), old.serialize_cdr(tracks, TRACKS), pose
            for topic, message in zip(topics, messages, strict=True):
                writer.write(topic, round(time * 1e9), message)
    last = read_raw(Path("old"), topic="mug/pose").sample(10, ["hand_y", "mug_z"]).values[-1]
    assert last == pytest.approx([-1.3, 3])
    with GraphClient() as client:
        heard = listen(client, Tracks, "tracks")
        assert Command("replay", "--topics", "old").finish(client).code == 0
    assert track_poses(heard[-1]) == {"hand": (1.3, -1.3)}


@pytest.mark.slow
def test_an_arm_with_no_mark_finds_the_slanted_camera_by_carrying_a_cube():
    with up("--robot", "so101", "--only", "arm_driver,vision_tracker") as graph:
        assert graph.seen("cube") == pytest.approx(SCENE.thing("cube").start, abs=0.001)
        command = Command("calibrate", "camera", "cube").finish(timeout=200)
        assert command.code == 0, command.err
    points = np.array([[x, y, 0.015] for x in (0.15, 0.3) for y in (-0.17, 0.17)])
    camera = read_rig(Path("rig.yaml")).camera
    rays = camera.rays(SCENE.camera.project(points))
    found = [camera.slid(camera.position + ray, 0.015) for ray in rays]
    print(command.err, 1000 * np.linalg.norm(found - points, axis=1))
    assert np.linalg.norm(found - points, axis=1).max() < 0.002
