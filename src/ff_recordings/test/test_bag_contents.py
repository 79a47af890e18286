"""Bags with more than joint states, and with publishers that get in each other's way."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from ff_model.errors import InputError
from ff_recordings.reading import read_raw, read_recordings

STORE = get_typestore(Stores.LATEST)
CONTROLLER = "control_msgs/msg/JointTrajectoryControllerState"
POINT = "trajectory_msgs/JointTrajectoryPoint"
for kind, fields in {
    CONTROLLER: f"string[] joint_names\n{POINT} desired\n{POINT} actual\n{POINT} error",
    "lab/msg/Both": "sensor_msgs/JointState left\nsensor_msgs/JointState right",
}.items():
    STORE.register(get_types_from_msg(f"std_msgs/Header header\n{fields}", kind))
T = np.arange(40) / 10
X = 0.6 - 0.4 * np.cos(T)
NONE = np.empty(0)


def make(kind, *fields):
    return STORE.types[kind if "/msg/" in kind else f"geometry_msgs/msg/{kind}"](*fields)


def header(time, frame=""):
    stamp = make("builtin_interfaces/msg/Time", *divmod(round((50 + time) * 1e9), 10**9))
    return make("std_msgs/msg/Header", stamp, frame)


def joints(time, positions, names=("a", "b", "c")):
    values = np.array(positions, float) * np.ones(3)
    return make("sensor_msgs/msg/JointState", header(time), [*names], values, NONE, NONE)


def turn(yaw):
    return make("Quaternion", 0, 0, np.sin(yaw / 2), np.cos(yaw / 2))


def pose(time, x):
    return make("PoseStamped", header(time), make("Pose", make("Point", x, 2, 3), turn(0)))


def wrench(time, x):
    both = make("Wrench", make("Vector3", 0, 0, x), make("Vector3", 1, 0, 0))
    return make("WrenchStamped", header(time), both)


def links(time, *each):
    transforms = [
        make(
            "TransformStamped",
            header(time, parent),
            child,
            make("Transform", make("Vector3", *at), turn(yaw)),
        )
        for parent, child, at, yaw in each
    ]
    return make("tf2_msgs/msg/TFMessage", transforms)


def controller(time, x):
    zero = make("builtin_interfaces/msg/Duration", 0, 0)
    kind = "trajectory_msgs/msg/JointTrajectoryPoint"
    points = [make(kind, np.array([v]), NONE, NONE, NONE, zero) for v in (x + 0.1, x, 0.1)]
    return make(CONTROLLER, header(time), ["a"], *points)


@pytest.fixture
def bag(tmp_path):
    def write(**topics):
        """Each topic has a function from the time and X to one message, or to a list of them."""
        with Writer(tmp_path / "bag", version=9) as writer:
            for topic, message_at in topics.items():
                messages = [
                    (t, m) for t, x in zip(T, X, strict=True) for m in np.ravel(message_at(t, x))
                ]
                kind = messages[0][1].__msgtype__
                own = writer.add_connection("/" + topic.replace("__", "/"), kind, typestore=STORE)
                for time, message in messages:
                    writer.write(own, round((900 + time) * 1e9), STORE.serialize_cdr(message, kind))
        return tmp_path / "bag"

    return write


def read(path, **options):
    (take,) = read_recordings([path], **options)
    return dict(zip(take.channels, take.values.T, strict=True))


def test_poses_and_forces_beside_joints_are_channels_and_the_rest_is_named(bag, caplog):
    width = lambda t, x: make("std_msgs/msg/Float64", x)  # noqa: E731
    path = bag(js=joints, mug__pose=pose, ee_pose=pose, goal_pose=pose, ft=wrench, width=width)
    channels = read(path)
    assert len(channels) == 3 + 7 + 7 + 6
    for name in ("a", "mug_x", "hand_x", "force_z"):
        assert channels[name] == pytest.approx(X)
    assert "/goal_pose, /width" in caplog.text
    assert [*read(path, topic="width")] == ["a", "b", "c", "width"]


@pytest.mark.parametrize(("message", "name"), [(pose, "hand_x"), (wrench, "force_z")])
def test_a_pose_or_a_wrench_alone_is_a_recording(bag, message, name):
    assert read(bag(sensor=message))[name] == pytest.approx(X)


@pytest.mark.parametrize("defined", [True, False])
def test_a_controllers_state_gives_joints_and_commands_even_with_no_definition(bag, defined):
    path = bag(state=controller)
    if not defined:
        with closing(sqlite3.connect(path / "bag.db3", isolation_level=None)) as database:
            database.executescript(
                "DROP TABLE message_definitions; UPDATE schema SET schema_version=3"
            )
    assert read(path) == {"a": pytest.approx(X), "command_a": pytest.approx(X + 0.1)}


def test_two_arms_with_the_same_names_stay_apart(bag):
    path = bag(left__js=joints, right__js=lambda t, x: joints(t, -x))
    channels = read(path, topic="left/js,right/js")
    assert (len(channels), channels["right_a"]) == (6, pytest.approx(-X))


def test_joint_states_are_found_within_another_message(bag):
    path = bag(both=lambda t, x: make("lab/msg/Both", header(t), joints(t, x), joints(t, -x)))
    channels = read(path)
    assert (channels["left_a"], channels["right_c"]) == (pytest.approx(X), pytest.approx(-X))


def arm_frames(time, x):
    return links(time, ("base", "upper", (0, 0, 1), x), ("upper", "finger", (x, 0, 0), 0))


def fixed_frames(time, _):
    mounts = ("finger", "tool0", (1, 0, 0), 0), ("base", "camera", (0, 0, 2), np.pi / 2)
    return [links(0, *mounts)] * int(time == 0)


def test_tf_alone_gives_the_end_of_its_chain_in_the_root(bag):
    channels = read(bag(tf=arm_frames, tf_static=fixed_frames))
    assert len(channels) == 7
    assert channels["hand_y"] == pytest.approx((1 + X) * np.sin(X))
    assert channels["hand_qz"] == pytest.approx(np.sin(X / 2))


def test_beside_joints_tf_gives_the_things_and_not_the_links(bag):
    def frames(time, x):
        return [arm_frames(time, x), links(time, ("camera", "cube", (x, 0, 0), 0))]

    path = bag(js=joints, tf=frames, tf_static=fixed_frames)
    channels = read(path)
    assert (len(channels), channels["cube_y"]) == (10, pytest.approx(X))
    assert read(path, topic="upper")["upper_z"] == pytest.approx(1)


@pytest.mark.parametrize("names", ["abc", "abd"])
def test_a_stray_publisher_of_zeros_is_left_out(bag, names, caplog):
    path = bag(js=lambda t, x: [joints(t, x), joints(t + 0.013, 0, names)])
    assert read(path) == dict.fromkeys("abc", pytest.approx(X))
    assert " 0 " in caplog.text


@pytest.mark.parametrize("names", ["abc", "abd"])
def test_two_publishers_that_disagree_are_refused(bag, names):
    with pytest.raises(InputError, match="Two publishers disagree on a, b"):
        read_raw(bag(js=lambda t, x: [joints(t, x), joints(t + 0.013, -1, names)]))


def test_a_gripper_on_its_own_scale_is_not_unwrapped(bag):
    path = bag(js=lambda t, x: joints(t, [x, 100 * (t > 2), 6 * (t > 2)], ["a", "b", "gripper"]))
    assert [each[-1] for each in read(path).values()][1:] == [100, 6]


@pytest.mark.parametrize("stamp", [lambda t: min(t, 2), lambda t: 1 if 1 < t < 3 else t, np.floor])
def test_stamps_that_freeze_lose_nothing(bag, stamp):
    assert read(bag(js=lambda t, x: joints(stamp(t), x)))["a"] == pytest.approx(X)


@pytest.mark.parametrize(
    ("names", "cause"), [("abcd", "4 names and 3 positions"), ("", "no names")]
)
def test_names_that_do_not_fit_the_positions_are_counted(bag, names, cause):
    with pytest.raises(InputError, match=cause):
        read_raw(bag(js=lambda t, x: joints(t, x, names)))
