import io
import shutil

import numpy as np
import pandas as pd
import pytest

from harness import ffmodel, write_table

POINTS = ",".join(f"{mark}_{axis}" for mark in ("elbow", "hand_top", "box_back") for axis in "xyz")


def table(*words):
    command = ffmodel(*words)
    assert command.code == 0, command.err
    return pd.read_csv(io.StringIO(command.out))


def test_a_table_exported_from_a_bag_trains_segments_and_generates_like_it(demo, tmp_path):
    bag = demo.folder / "recordings" / "seq1"
    taught = table("export", bag)
    assert ",".join(taught) == "time,joint1,joint2,joint3,joint4,hand_x,hand_y,object_x,object_y"
    taught.to_csv("push.csv", index=False)
    (tmp_path / "sizes.yaml").write_text("lower_hidden: 20\nlower_bias: 5\nlower_updates: 2e4\n")
    assert ffmodel("train", "push.csv", "-o", "m.npz", "--config", "sizes.yaml").code == 0

    segments = table("segment", "m.npz", "push.csv")
    assert list(segments) == ["start", "end", "primitive"]
    assert (len(segments), segments.end.iloc[-1]) == (5, taught.time.iloc[-1])
    assert segments.equals(table("segment", "m.npz", bag))
    np.testing.assert_allclose(table("generate", "m.npz", "push"), taught, atol=0.08)
    assert list(table("generate", "m.npz", "--pb", "-1,0.5,0,1,1")) == list(taught)


@pytest.mark.slow
def test_a_model_is_extended_edited_and_inspected(demo):
    take = demo.folder / "later-recordings" / "approach"
    there, back = table("segment", demo.model, take).primitive
    learned = ffmodel("learn", demo.model, take, "--name", "=again", "-o", "m.npz")
    assert "knew every primitive" in learned.err
    assert "=again: 2 segments, good" in learned.err
    for line in (f"rename m.npz {there} reach", f"compose m.npz twice reach {back} reach {back}"):
        assert ffmodel(*line.split()).code == 0
    content = table("inspect", "m.npz").set_index("name").content
    assert (content["'=again"], content["twice"]) == (f"reach {back}", f"reach {back} reach {back}")

    recognised = table("recognize", "m.npz", take)
    assert list(recognised) == ["time", "behaviour", "primitive", "surprise"]
    assert list(recognised.primitive[[10, 35]]) == ["reach", back]


def test_export_takes_a_rate_and_channels_and_keeps_names_as_text():
    write_table("ramp.csv", [[i, 0, -i] for i in range(21)], names=["a", "b", "=c"])
    exported = table("export", "ramp.csv", "--rate", 2, "--channels", "=c, a")
    assert list(exported) == ["time", "'=c", "a"]
    assert exported.to_numpy()[[0, -1]].tolist() == [[0, 0, 0], [2, -18, 18]]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train absent.csv -o m.npz", "absent.csv does not exist"),
        ("train empty.csv -o m.npz", "empty.csv is empty"),
        ("train ramp.csv junk.mcap -o m.npz", "junk.mcap is damaged"),
        ("train ramp.csv -o ramp.csv", "is not a model"),
        ("train ramp.csv -o absent/m.npz", "no folder"),
        ("train ramp.csv -o m.npz --channels z", "no channel z"),
        ("train ramp.csv -o m.npz --config ramp.csv", "ramp.csv must have lines"),
        ("train ramp.csv -o m.npz --rate nan", "not a number"),
        ("segment ramp.csv m.npz", "ramp.csv is damaged, or is not a model"),
        ("segment m.npz ramp.csv", "no channel hand_x"),
        ("generate absent.npz seq1", "No such file"),
        ("generate m.npz juggle", "It has: seq1"),
        ("generate m.npz", "one behaviour of: seq1"),
        ("train ramp.csv -o m.npz --primitives 0", "from 1 to 64"),
        ("learn m.npz ramp.csv", "no channel hand_x"),
        ("compose m.npz x p2 p2", "Step 2, p2, needs object_y at"),
        ("bind m.npz ramp.csv", "ramp.csv"),
        ("generate m.npz --pb 1,1", "4 values"),
        ("generate m.npz --pb 1,1,x,1", "not a valid float"),
    ],
)
def test_a_mistake_exits_2_with_its_cause_and_overwrites_nothing(demo, tmp_path, line, cause):
    shutil.copy(demo.model, "m.npz")
    write_table("ramp.csv", np.arange(80).reshape(20, 4))
    (tmp_path / "empty.csv").touch()
    (tmp_path / "junk.mcap").write_text("junk")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    command = ffmodel(*line.split())
    assert (command.code, command.out, command.err.count("Error")) == (2, "", 1)
    assert cause in command.err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("name", "options"),
    [("paper-task", []), ("baxter", []), ("mocap6", []), ("pick-place", ["--channels", POINTS])],
)
@pytest.mark.slow
def test_real_motion_trains_and_segments(data, name, options):
    recordings = sorted((data / "labelled" / name).glob("*.csv"))
    trained = ffmodel("train", *recordings, "-o", "m.npz", *options)
    assert (trained.code, "poor" in trained.err) == (0, False)
    segments = table("segment", "m.npz", recordings[0])
    assert segments.primitive.nunique() > 2
    assert list(segments.start) == [0, *segments.end[:-1]]
    assert segments.end.iloc[-1] == pytest.approx(pd.read_csv(recordings[0]).time.iloc[-1], abs=0.1)


@pytest.mark.parametrize(
    ("bag", "joint", "duration"),
    [
        ("jazzy-mcap/bag", "arm_3_link_joint", 93.2),
        ("interbotix/waist_diagnostics.bag", "waist", 106),
    ],
)
def test_real_bags_export_with_their_true_durations(data, bag, joint, duration):
    exported = table("export", data / "recordings" / bag)
    assert exported.time.iloc[-1] == pytest.approx(duration, abs=0.1)
    assert exported[joint].notna().all()
    assert np.ptp(exported[joint]) > 0.5


def test_a_real_bag_without_joint_states_is_refused_with_its_topics(data):
    command = ffmodel("export", data / "recordings" / "interbotix" / "duck_dunk.bag")
    assert (command.code, "/wx250/commands/joint_group" in command.err) == (2, True)
