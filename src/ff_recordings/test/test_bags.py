import shutil
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import yaml
from mcap.reader import make_reader
from mcap.writer import CompressionType
from mcap.writer import Writer as McapWriter
from rclpy.serialization import serialize_message
from rosbags.rosbag1 import Writer as Ros1Writer
from rosbags.rosbag2 import CompressionFormat, CompressionMode, Reader, StoragePlugin, Writer
from sensor_msgs.msg import JointState

from ff_model.errors import InputError
from ff_recordings.bag.files import open_bag
from ff_recordings.bag.message_types import IMAGE, JOINT_STATE, STRING, TRACKS, typestore
from ff_recordings.bag.writer import LessonBag, mend
from ff_recordings.inspection import inspect_recording
from ff_recordings.reading import read_raw, read_recordings
from ff_ros.topics.messages import header_at, image_message, stamp_at, tracks_message
from ff_teaching.recorder.take_names import discard, next_take

ROS1, ROS2 = typestore(ros1=True), typestore(TRACKS)
MARK = "format: 1\nmarks: {ball: {hue: 240, saturation: 1, value: 1, area: 200}}\n"
RIG = MARK + (
    "image_size: [160, 120]\ntable: [{pixel: [0, 0], metres: [0, 0]}, "
    "{pixel: [100, 0], metres: [1, 0]}, {pixel: [100, 100], metres: [1, 1]}, "
    "{pixel: [0, 100], metres: [0, 1]}]"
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


def tracks(time, x, seen=True):
    row = [x, x + 1] if seen else [np.nan] * 2
    return serialize_message(tracks_message(stamp_at(time), ["hand"], [row]))


def picture(time, column):
    pixels = cv2.circle(np.full((120, 160, 3), 200, np.uint8), (column, 50), 8, (0, 0, 255), -1)
    return serialize_message(image_message(pixels, "rgb8", time))


def text(data):
    return bytes(ROS2.serialize_cdr(ROS2.types[STRING](data), STRING))


def write_bag(path, topics, storage=StoragePlugin.MCAP, compression=CompressionMode.NONE, start=0):
    """The bag's own clock runs from 1000 s, at 5 Hz, whatever the stamps say."""
    ros1 = path.suffix == ".bag"
    writer = Ros1Writer(path) if ros1 else Writer(path, version=9, storage_plugin=storage)
    if not ros1:
        writer.set_compression(compression, CompressionFormat.ZSTD)
    with writer:
        for topic, messages in topics.items():
            kinds = {"tracks": TRACKS, "image_raw": IMAGE, "rig": STRING}
            kind = kinds.get(topic.rpartition("/")[2], JOINT_STATE)
            connection = writer.add_connection(topic, kind, typestore=ROS1 if ros1 else ROS2)
            for i, message in enumerate(messages, start):
                writer.write(connection, 10**12 + i * 2 * 10**8, message)
    return path


def ramp(count, first=0):
    return [joints(5 + i / 10, j=i) for i in range(first, first + count)]


def column(bag, name="j", **options):
    return read_recordings([bag], **options)[0].select([name]).values[:, 0].tolist()


@pytest.fixture
def lesson(tmp_path):
    bag = LessonBag(tmp_path / "take1", "wave hello")
    bag.write("rig", 0, text(RIG))
    for i, message in enumerate(ramp(6)):
        bag.write("joint_states", i, message)
        bag.write("tracks", i, tracks(5 + i / 10, i / 100, seen=i < 1))
    bag.close()
    return tmp_path / "take1"


@pytest.mark.parametrize("part", ["", "take1.mcap", "metadata.yaml"])
def test_a_lesson_reads_back_with_its_name_and_unseen_marks_missing(lesson, part):
    (recording,) = read_recordings([lesson / part])
    assert (recording.name, recording.joints, recording.rig) == ("wave hello", ("j",), RIG)
    assert recording.channels == ("j", "hand_x", "hand_y")
    np.testing.assert_array_equal(recording.values[[0, 5]], [[0, 0, 1], [5, np.nan, np.nan]])


def test_an_independent_reader_finds_the_messages_and_their_definitions(lesson):
    with (lesson / "take1.mcap").open("rb") as file:
        messages = list(make_reader(file, validate_crcs=True).iter_messages())
    schemas = {channel.topic: schema for schema, channel, _ in messages}
    assert len(messages) == 14
    assert b"bool[] seen" in schemas["/tracks"].data


def test_a_player_is_told_which_topics_are_latched(lesson):
    with (lesson / "take1.mcap").open("rb") as file:
        channels = make_reader(file).get_summary().channels.values()
    inside = {
        each.topic: yaml.safe_load(each.metadata["offered_qos_profiles"]) for each in channels
    }
    about = yaml.safe_load((lesson / "metadata.yaml").read_text())["rosbag2_bagfile_information"]
    topics = [each["topic_metadata"] for each in about["topics_with_message_count"]]
    assert inside == {each["name"]: each["offered_qos_profiles"] for each in topics}
    assert {offer["reliability"] for (offer,) in inside.values()} == {"reliable"}
    latched = {topic for topic, (offer,) in inside.items() if offer["durability"] != "volatile"}
    assert latched == {"/rig", "/lesson/name"}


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


def test_a_ros_1_message_is_republished_as_ros_2_sends_it(tmp_path):
    with open_bag(write_bag(tmp_path / "old.bag", {"/js": [joints(7, ROS1, a=1, b=2)]})) as bag:
        ((_, _, data),) = bag.messages(["/js"])
        assert bag.as_ros2(data, JOINT_STATE) == joints(7, a=1, b=2)


def test_unstamped_joints_take_the_bags_time(tmp_path):
    bag = write_bag(tmp_path / "bag", {"/js": [joints(0, a=i) for i in range(3)]})
    (recording,) = read_recordings([bag])
    assert (recording.rate, recording.values.tolist()) == (5, [[0], [1], [2]])


def test_several_topics_of_joints_need_a_choice(tmp_path):
    bag = write_bag(tmp_path / "bag", {"/left": [joints(1, a=1)], "/right": [joints(1, b=2)]})
    with pytest.raises(InputError, match=r"--topic.*/left, /right"):
        read_recordings([bag])
    assert read_recordings([bag], topic="right")[0].channels == ("b",)
    assert read_recordings([bag], topic="/left, /right")[0].channels == ("a", "b")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda bag: [file.unlink() for file in bag.iterdir()], "is not a bag"),
        (lambda bag: (bag / "take1.mcap").unlink(), "damaged"),
        (lambda bag: (bag / "take1.mcap").write_bytes(b"junk" * 50), "damaged"),
        (lambda bag: (bag / "take1.mcap").write_bytes(b"\x89MCAP0\r\n\x01"), "empty.*cut short"),
    ],
)
def test_a_bad_bag_is_refused_with_its_cause(lesson, damage, cause):
    damage(lesson)
    with pytest.raises(InputError, match=cause):
        read_recordings([lesson])


def test_a_bag_without_joint_states_is_refused_with_its_topics(tmp_path):
    with pytest.raises(
        InputError, match=r"no joint states, poses or forces\. Its topics are: /tracks"
    ):
        read_raw(write_bag(tmp_path / "bag", {"/tracks": [tracks(1, 0)]}))


def test_messages_that_rclpy_serialised_with_nan_or_empty_velocities_are_read(tmp_path):
    states = [
        JointState(header=header_at(1 + i / 10), name=["j"], position=[float(i)], velocity=speeds)
        for i, speeds in enumerate([[], [np.nan], []])
    ]
    states.append(JointState(header=header_at(1.2), name=["j"], effort=[9.0]))
    bag = write_bag(tmp_path / "bag", {"js": [*map(serialize_message, states)]})
    assert column(bag) == [0, 1, 2]
    assert "lack a position" in read_raw(bag).faults[0]


def test_wheels_of_a_second_publisher_are_merged_and_can_be_left_out(tmp_path):
    wheels = [joints(5.05 + i / 10, wheel=np.angle(np.exp(1j * i))) for i in range(9)]
    messages = [each for pair in zip(ramp(9), wheels, strict=True) for each in pair]
    bag = write_bag(tmp_path / "bag", {"/js": messages})
    assert column(bag, "wheel") == pytest.approx([0, *range(8)])
    assert read_recordings([bag], channels=["j"])[0].channels == ("j",)


@pytest.mark.parametrize("storage", list(StoragePlugin))
@pytest.mark.parametrize("mode", ["NONE", "FILE", "MESSAGE"])
def test_split_and_compressed_parts_are_read_in_order_without_metadata(tmp_path, storage, mode):
    (folder := tmp_path / "run").mkdir()
    for i in range(11):
        part = tmp_path / f"run_{i}"
        write_bag(part, {"/js": ramp(2, 2 * i)}, storage, CompressionMode[mode], start=2 * i)
        shutil.move(next(part.glob("run_*")), folder)
    assert column(folder) == list(range(22))
    assert column(next(folder.glob("run_10.*"))) == [20, 21]


def test_separate_recordings_in_a_folder_are_not_taken_for_one(lesson):
    (lesson / "metadata.yaml").unlink()
    shutil.copy(lesson / "take1.mcap", lesson / "take2.mcap")
    with pytest.raises(InputError, match="holds several"):
        read_raw(lesson)


@pytest.mark.parametrize("compression", list(CompressionType))
def test_all_that_is_whole_in_a_cut_mcap_is_read_and_the_cut_reported(
    tmp_path, compression, caplog
):
    with (path := tmp_path / "cut.mcap").open("wb") as file:
        writer = McapWriter(file, chunk_size=2000, compression=compression)
        writer.start("ros2")
        channel = writer.register_channel(
            "/js", "cdr", writer.register_schema(JOINT_STATE, "", b"")
        )
        for i, message in enumerate(ramp(120)):
            writer.add_message(channel, i, message, i)
    whole, counts = path.read_bytes(), []
    for size in range(len(whole) // 3, len(whole), 97):
        path.write_bytes(whole[:size])
        counts.append(len(values := column(path)))
        assert values == list(range(len(values)))
    assert 0 < counts[0] < counts[-1] == max(counts)
    # Without compression, even the messages of the chunk that was cut are whole.
    assert np.diff(counts).max() <= (2 if compression is CompressionType.NONE else 30)
    assert "cut.mcap was cut short" in caplog.text


def test_what_was_flushed_outlives_the_writer_and_is_mended(tmp_path):
    bag = LessonBag(tmp_path / "take", "wave", "/left")
    for i, message in enumerate(ramp(8)):
        bag.write("joint_states", i, message)
        if i == 4:
            bag.flush()
    assert (read_raw(bag.path).name, column(bag.path)) == ("wave", [0, 1, 2, 3, 4])
    assert mend(bag.path)
    with Reader(bag.path) as reader:
        assert {c.topic: c.msgcount for c in reader.connections} == {
            "/left/joint_states": 5,
            "/left/lesson/name": 1,
        }


def test_a_disk_that_fills_up_is_noticed_while_the_bag_can_still_close(tmp_path, monkeypatch):
    bag = LessonBag(tmp_path / "take", "wave")
    bag.write("joint_states", 1, joints(1, j=3))
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=20_000))
    with pytest.raises(OSError, match="No space"):
        bag.flush()
    bag.close()
    assert (column(bag.path), read_raw(bag.path).faults) == ([3], ())


def test_no_number_of_a_take_is_given_twice(tmp_path):
    for name in ("a_b-1", "a_b-7", "a_b-c-9"):
        (tmp_path / name).mkdir()
    assert discard(tmp_path / "a_b-7").is_dir()
    assert next_take(tmp_path, "../a b") == tmp_path / "a_b-8"


@pytest.mark.parametrize(
    ("stamps", "duration"),
    [
        ([0, 0, 0, 0.1, 0.2, 0.3], 0.3),
        ([0, 0, 40, 40.1, 40.2], 0.2),
        ([7, 7, 7], 0.4),
        ([50, 50.1, 0.1, 0.2], 0.4),
        ([3, 3.1, 1.7e9, 1.7e9 + 0.1], 0.4),
    ],
)
def test_stamps_that_begin_at_zero_stand_still_or_jump_give_true_durations(
    tmp_path, stamps, duration
):
    bag = write_bag(tmp_path / "bag", {"/js": [joints(t, j=i) for i, t in enumerate(stamps)]})
    (stream,) = read_raw(bag).streams
    assert stream.times[-1] == pytest.approx(duration, abs=1e-6)
    assert (np.diff(stream.values[:, 0]) == 1).all()


@pytest.mark.parametrize("clock", [lambda i: 0, lambda i: 1.7e9 + i / 5, lambda i: 8 + i / 10])
def test_a_camera_on_another_clock_is_put_on_that_of_the_joints(tmp_path, clock):
    topics = {"/js": ramp(50), "/tracks": [tracks(clock(i), i) for i in range(50)]}
    bag = write_bag(tmp_path / "bag", topics)
    assert column(bag, "hand_x") == column(bag) == list(range(50))


def test_images_without_tracks_are_tracked_with_the_given_rig_or_the_bags(tmp_path):
    topics = {
        "/js": ramp(3),
        "/cam/image_raw": [picture(5 + i / 10, 30 + 20 * i) for i in range(3)],
    }
    bare = write_bag(tmp_path / "bare", topics)
    assert (read_raw(bare).channels, "--rig" in read_raw(bare).faults[0]) == (["j"], True)
    assert column(bare, "ball_x", rig=RIG) == pytest.approx([0.3, 0.5, 0.7])
    rigged = write_bag(tmp_path / "rigged", topics | {"/rig": [text(MARK)]})
    assert column(rigged, "ball_x") == pytest.approx([30, 50, 70])
    with pytest.raises(InputError, match="calibrated for 320 x 120"):
        read_raw(bare, rig=RIG.replace("160", "320"))
    with pytest.raises(InputError, match=r"in pixels in .*rigged, but in metres"):
        read_recordings([rigged, write_bag(tmp_path / "b", topics | {"/rig": [text(RIG)]})])


def test_damage_among_images_is_never_passed_over(tmp_path):
    topics = {"/js": ramp(40), "/image_raw": [picture(5 + i / 10, 30) for i in range(40)]}
    file = write_bag(tmp_path / "bag", topics) / "bag.mcap"
    content = file.read_bytes()
    file.write_bytes(content[:1_200_000] + bytes(100_000) + content[1_300_000:])
    with pytest.raises(InputError, match="damaged"):
        read_raw(file, rig=RIG)


def test_inspection_tells_what_is_there_and_what_is_wrong(tmp_path):
    states = [joints(5 + i / 10, still=1, j=3 if i == 30 else np.sin(i / 5) / 9) for i in range(60)]
    marks = [tracks(5 + i / 10, i / 100, seen=not 10 <= i < 30) for i in range(60)]
    bag = write_bag(tmp_path / "bag", {"/js": states, "/tracks": marks})
    report = " ".join(" ".join(inspect_recording(bag)).split())
    for fact in (
        "/js sensor_msgs/msg/JointState 60",
        "5.90 s, or 60 steps at 10 Hz",
        "still: no motion",
        "left out of j (1 from 3 s on)",
        "hand_x, hand_y: missing for 1.8 s",
    ):
        assert fact in report
    good = write_bag(tmp_path / "good", {"/js": [joints(5 + i / 10, j=i / 9) for i in range(20)]})
    assert [*inspect_recording(good)][-1] == "No problems."
