import os
import re
import resource
from pathlib import Path

import numpy as np
import pytest
from mcap.reader import make_reader
from rosgraph_msgs.msg import Clock

from ff_interfaces.msg import ArmState, Tracks
from ff_interfaces.srv import GuideHand
from ff_recordings.reading import read_raw
from ff_ros.client.graph_client import GraphClient
from ff_ros.topics.messages import seconds
from ff_teaching.republishing import csv_events
from harness import Command, executable, listen, up, write_table

QUICK = ("--countdown", 0, "--no-window")


def topics(bag):
    with next(Path(bag).glob("*.mcap")).open("rb") as file:
        return {channel.topic for _, channel, _ in make_reader(file).iter_messages()}


@pytest.mark.slow
def test_lessons_are_taught_survive_faults_and_are_replayed_to_a_tracker():
    with up("--only", "arm_driver,vision_tracker,recorder") as graph:
        graph.wait(0)
        start, (keyboard, terminal) = graph.poses[-1], os.openpty()
        lesson = graph.start("teach", "wave", *QUICK, "--still", 0.6, "--images", stdin=terminal)

        def said(words, times=1):
            graph.wait_for(lambda: lesson.err.count(words) >= times or lesson.code, words)
            graph.client.spin_for(0.1)

        said("Recording starts")
        os.write(keyboard, b" ")
        said("Recording. Enter")
        graph.client.spin_for(0.5)
        os.write(keyboard, b" ")
        said("r: redo")
        os.write(keyboard, b"r")

        said("Recording starts", 2)
        graph.client.call(GuideHand, "sim/guide", times=[0.0], x=[0.2], y=[-0.08], max_speed=0.2)
        said("r: redo", 2)
        os.write(keyboard, b"\n")
        assert lesson.finish(graph.client).code == 0, lesson.err
        assert graph.poses[-1] == pytest.approx(start, abs=0.01)
        refused = graph.run("replay", "--topics", "recordings/wave-2")
        assert (refused.code, "An arm is running" in refused.err) == (2, True)
        a_full_disk_and_a_killed_recorder_lose_at_most_a_second_and_say_so(graph)

    assert {str(bag) for bag in Path("recordings").rglob("wave-?")} == {
        "recordings/.discarded/wave-1",
        "recordings/wave-2",
    }
    assert topics("recordings/wave-2") >= {"/joint_states", "/tracks", "/camera/image_raw", "/rig"}
    take = read_raw(Path("recordings/wave-2"))
    hand = take.sample(10, ["hand_y"]).values[:, 0]
    assert hand[[0, -1]] == pytest.approx([-0.14, -0.08], abs=0.005)

    tracker = Command(program=executable("vision_tracker", "vision_tracker"))
    try:
        with GraphClient() as client:
            tracks, clock = listen(client, Tracks, "tracks"), listen(client, Clock, "clock")
            client.wait_for(lambda: client.node.count_publishers("tracks"), "the tracker", 60)
            replay = Command("replay", "--topics", "--speed", 2, "recordings/wave-2").finish(client)
    finally:
        tracker.interrupt()
    assert (replay.code, "/tracks" in replay.err) == (0, False)
    assert [tracks[0].y[0], tracks[-1].y[0]] == pytest.approx([-0.14, -0.08], abs=0.005)
    times = [seconds(message.clock) for message in clock]
    assert times == sorted(times)
    assert times[-1] - times[0] == pytest.approx(take.duration, abs=0.1)


def a_full_disk_and_a_killed_recorder_lose_at_most_a_second_and_say_so(graph):
    def fill_the_disk(recorder, bag):
        size = next(bag.glob("*.mcap")).stat().st_size
        recorder.rlimit(resource.RLIMIT_FSIZE, (size + 100, resource.RLIM_INFINITY))

    def kill(recorder, _):
        recorder.kill()

    for harm, cause in ((kill, "recorder died"), (fill_the_disk, "disk is full")):
        lesson = graph.start("teach", harm.__name__, *QUICK, "--duration", 60)
        graph.wait_for(lambda lesson=lesson: "Recording" in lesson.err, "the take")
        graph.wait(1.3)
        bag = Path("recordings", f"{harm.__name__}-1")
        harm(graph.nodes()["recorder"], bag)
        assert (lesson.finish(graph.client).code, cause in lesson.err) == (1, True), lesson.err
        kept = float(re.search(r"has its first ([\d.]+) s", lesson.err)[1])
        assert 0.3 < read_raw(bag).duration == pytest.approx(kept, abs=0.06)
        assert "/joint_states" in topics(bag)
        graph.wait_for(lambda: graph.client.arm_state().mode == ArmState.HOLDING, "torque")


def test_a_table_is_republished_as_joints_and_marks():
    rows = [[i, i / 10, 0.5] for i in range(8)]
    table = read_raw(Path(write_table("t.csv", rows, names=["elbow", "ball_x", "ball_y"])))
    messages = [message for _, _, message in csv_events(table)]
    states, tracks = messages[::2], messages[1::2]
    assert [[*s.position, *t.x, *t.y] for s, t in zip(states, tracks, strict=True)] == rows
    assert np.diff([seconds(each.header.stamp) for each in states]) == pytest.approx(0.1)
