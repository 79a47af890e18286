import numpy as np
import pytest
from mcap.reader import make_reader
from rosbags.rosbag1 import Writer as Ros1Writer
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from ff_description.resources import shared_file
from ff_model.errors import InputError
from ff_teaching.bags import JOINT_STATE, TRACKS
from ff_teaching.lesson_bag import LessonBag
from ff_teaching.reading import read_recordings

ROS1, ROS2 = get_typestore(Stores.ROS1_NOETIC), get_typestore(Stores.LATEST)
ROS2.register(
    get_types_from_msg(shared_file("ff_interfaces", "msg", "Tracks.msg").read_text(), TRACKS)
)


def header(time, store=ROS2):
    stamp = store.types["builtin_interfaces/msg/Time"](*divmod(round(time * 1e9), 10**9))
    return store.types["std_msgs/msg/Header"](*[0] * (store is ROS1), stamp, "")


def joints(time, store=ROS2, **positions):
    values, none = np.array([*positions.values()], float), np.empty(0)
    message = store.types[JOINT_STATE](header(time, store), [*positions], values, none, none)
    return bytes(
        (store.serialize_ros1 if store is ROS1 else store.serialize_cdr)(message, JOINT_STATE)
    )


def write_bag(path, topics, storage=StoragePlugin.MCAP):
    """The bag's own clock runs from 1000 s, at 5 Hz, whatever the stamps say."""
    ros1 = path.suffix == ".bag"
    with Ros1Writer(path) if ros1 else Writer(path, version=9, storage_plugin=storage) as writer:
        for topic, messages in topics.items():
            connection = writer.add_connection(topic, JOINT_STATE, typestore=ROS1 if ros1 else ROS2)
            for i, message in enumerate(messages):
                writer.write(connection, 10**12 + i * 2 * 10**8, message)
    return path


@pytest.fixture
def lesson(tmp_path):
    bag = LessonBag(tmp_path / "take1", "wave hello")
    for i in range(6):
        bag.write("joint_states", i, joints(5 + i / 10, j=i))
        place, seen = np.array([i / 100]), np.array([i < 1])
        tracks = ROS2.types[TRACKS](header(5 + i / 10), ["hand"], place, place + 1, seen)
        bag.write("tracks", i, bytes(ROS2.serialize_cdr(tracks, TRACKS)))
    bag.close()
    return tmp_path / "take1"


@pytest.mark.parametrize("part", ["", "take1.mcap", "metadata.yaml"])
def test_a_lesson_reads_back_with_its_name_and_unseen_marks_missing(lesson, part):
    (recording,) = read_recordings([lesson / part])
    assert (recording.name, recording.joints) == ("wave hello", ("j",))
    assert recording.channels == ("j", "hand_x", "hand_y")
    np.testing.assert_array_equal(recording.values[[0, 5]], [[0, 0, 1], [5, np.nan, np.nan]])


def test_an_independent_reader_finds_the_messages_and_their_definitions(lesson):
    with (lesson / "take1.mcap").open("rb") as file:
        messages = list(make_reader(file, validate_crcs=True).iter_messages())
    schemas = {channel.topic: schema for schema, channel, _ in messages}
    assert len(messages) == 12
    assert b"bool[] seen" in schemas["/tracks"].data


def test_a_lesson_never_replaces_a_bag(lesson):
    with pytest.raises(InputError, match="exists already"):
        LessonBag(lesson, "again")


@pytest.mark.parametrize("name", ["mcap", "sqlite", "old.bag"])
def test_joints_are_matched_by_name_and_timed_by_their_stamps(tmp_path, name):
    store = ROS1 if name == "old.bag" else ROS2
    messages = [
        joints(0, store, a=9, b=9),
        joints(7.0, store, a=1, b=2),
        joints(7.0, store, grip=0.5),
        joints(7.1, store, b=4, a=3),
        joints(7.2, store, a=5, b=6),
    ]
    storage = StoragePlugin.SQLITE3 if name == "sqlite" else StoragePlugin.MCAP
    (recording,) = read_recordings([write_bag(tmp_path / name, {"/left/js": messages}, storage)])
    assert (recording.name, recording.channels) == (name.removesuffix(".bag"), ("a", "b", "grip"))
    assert recording.values.tolist() == [[1, 2, 0.5], [3, 4, 0.5], [5, 6, 0.5]]


def test_unstamped_joints_take_the_bags_time(tmp_path):
    bag = write_bag(tmp_path / "bag", {"/js": [joints(0, a=i) for i in range(3)]})
    (recording,) = read_recordings([bag])
    assert (recording.rate, recording.values.tolist()) == (5, [[0], [1], [2]])


def test_several_topics_of_joints_need_a_choice(tmp_path):
    bag = write_bag(tmp_path / "bag", {"/left": [joints(1, a=1)], "/right": [joints(1, b=2)]})
    with pytest.raises(InputError, match=r"--topic.*/left, /right"):
        read_recordings([bag])
    assert read_recordings([bag], topic="right")[0].channels == ("b",)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda bag: [file.unlink() for file in bag.iterdir()], "is not a bag"),
        (lambda bag: (bag / "take1.mcap").unlink(), "damaged"),
        (lambda bag: (bag / "take1.mcap").write_bytes(b"junk" * 50), "damaged"),
        (lambda bag: (bag / "metadata.yaml").write_text("{"), "damaged"),
    ],
)
def test_a_bad_bag_is_refused_with_its_cause(lesson, damage, cause):
    damage(lesson)
    with pytest.raises(InputError, match=cause):
        read_recordings([lesson])
