"""Datasets in the layouts that lerobot 0.3 and 0.7 write, with the values that its servos give."""

import json
import math
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest

from ff_description.robot import load_robot
from ff_description.scene import Scene, upright
from ff_model.errors import InputError
from ff_recordings.lerobot.writer import DatasetWriter, Encoder, Episode
from ff_recordings.options import ReadOptions
from ff_recordings.reading import read_episodes, read_recordings
from ff_sim.camera import SceneView
from vision_tracker.rig.rig import Rig
from vision_tracker.rig.rig_file import rig_text

JOINTS = ("shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll", "gripper")
LOW, HIGH = np.array([[731, 852, 901, 877, 0, 2031], [3444, 3237, 3118, 3210, 4095, 3498]])
NAMES, ROWS, CAMERA = [f"{name}.pos" for name in JOINTS], 90, "observation.images.front"


def radians(episode, lead=0):
    phases = (np.arange(ROWS)[:, None] + lead) / 30 + np.arange(6) + 0.1 * episode
    return np.array([0, 0, 0, 0, 0, 0.6]) + 0.7 * np.sin(phases)


def stored(angles, unit, whole=True):
    zero = np.append((LOW + HIGH)[:5] / 2, LOW[5] + 0.174 * 4096 / math.tau)
    ticks = zero + angles * 4096 / math.tau
    ticks = np.rint(ticks) if whole else ticks
    share = (ticks - LOW) / (HIGH - LOW)
    values = (ticks - zero) * 360 / 4095 if unit == "degrees" else 200 * share - 100
    values[:, 5] = 100 * share[:, 5]
    return {"ticks": ticks, "radians": angles}.get(unit, values)


def arm(unit, whole=True):
    return lambda episode: {
        "action": stored(radians(episode, 3), unit, False),
        "observation.state": stored(radians(episode), unit, whole),
    }


def dataset(features, version="v3.0", names=NAMES, robot="so101_follower", fps=30, camera="video"):
    """Three episodes, of which the last has a task of its own."""
    root, tables, entries = Path("data set"), [], {CAMERA: {"dtype": camera, "shape": [4, 4, 3]}}
    for folder in ("meta/episodes/chunk-000", "data/chunk-000"):
        (root / folder).mkdir(parents=True)
    for episode in range(3):
        columns = {}
        for key, values in features(episode).items():
            columns[key] = list(values if key == CAMERA else values.astype(np.float32))
            if key != CAMERA:
                own = names.get(key) if isinstance(names, dict) else names
                entries[key] = {"dtype": "float32", "shape": values.shape[1:] or [1], "names": own}
        frames = np.arange(len(values))
        counters = {"frame_index": frames, "episode_index": episode, "task_index": episode // 2}
        tables.append(pd.DataFrame(columns | counters | {"timestamp": np.float32(frames / fps)}))
    listed = [{"episode_index": i, "length": len(table)} for i, table in enumerate(tables)]
    tasks, video = ["Put the cube in the bowl", "wave"], "videos/{video_key}/{file_index}.mp4"
    if version == "v2.1":
        video = "videos/chunk-{episode_chunk:03d}/{video_key}/episode_{episode_index:06d}.mp4"
        for episode, table in enumerate(tables):
            table.to_parquet(root / f"data/chunk-000/episode_{episode:06d}.parquet")
        texts = [{"task_index": i, "task": task} for i, task in enumerate(tasks)]
        for name, rows in (("episodes", listed), ("tasks", texts)):
            (root / f"meta/{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    else:
        pd.concat(tables).to_parquet(root / "data/chunk-000/file-000.parquet", index=False)
        pd.DataFrame({"task_index": [0, 1]}, tasks).to_parquet(root / "meta/tasks.parquet")
        where = {
            "chunk_index": 0,
            "file_index": 0,
            "from_timestamp": np.arange(3) * len(frames) / fps,
        }
        episodes = pd.DataFrame(listed).assign(**{f"videos/{CAMERA}/{k}": where[k] for k in where})
        episodes.to_parquet(root / "meta/episodes/chunk-000/file-000.parquet")
    info = {"codebase_version": version, "robot_type": robot, "fps": fps, "video_path": video}
    (root / "meta/info.json").write_text(json.dumps(info | {"features": entries}))
    return root


def calibration(high=HIGH):
    rows = enumerate(zip(JOINTS, LOW.tolist(), high.tolist(), strict=True))
    fixed = {"drive_mode": 0, "homing_offset": -50}
    motors = {n: fixed | {"id": i + 1, "range_min": a, "range_max": b} for i, (n, a, b) in rows}
    Path("arm.json").write_text(json.dumps(motors))
    return Path("arm.json")


def read(root, **options):
    return read_episodes(root, ReadOptions(**options), quiet=True)


def told(raw):
    return " ".join(raw.faults)


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("version", "unit", "whole", "calibrated"),
    [
        ("v2.1", "percent", True, True),
        ("v2.1", "percent", True, False),
        ("v3.0", "percent", False, True),
        ("v3.0", "degrees", True, True),
        ("v3.0", "degrees", True, False),
        ("v3.0", "ticks", True, True),
        ("v3.0", "radians", False, False),
    ],
)
def test_episodes_become_takes_in_radians(version, unit, whole, calibrated):
    root = dataset(arm(unit, whole), version)
    raws = read(root, calibration=calibration() if calibrated else None)
    assert [raw.name for raw in raws] == [*["Put the cube in the bowl"] * 2, "wave"]
    for episode, raw in enumerate(raws):
        assert raw.channels == [*JOINTS, *(f"command_{name}" for name in JOINTS)]
        assert (raw.episode, raw.joints, raw.robot.names) == (str(episode), JOINTS, JOINTS[:5])
        expected = np.hstack([radians(episode), radians(episode, 3)])
        np.testing.assert_allclose(raw.streams[0].values, expected, atol=1e-3)
        np.testing.assert_allclose(raw.streams[0].times, np.arange(ROWS) / 30)
    assert (f"from {unit} to radians" in told(raws[0])) == (unit != "radians")
    assert CAMERA in told(raws[0])


@pytest.mark.parametrize("decimals", [1, 6])
def test_units_that_cannot_be_told_stay_as_they_are_until_an_option_settles_them(decimals):
    rounded = {key: own.round(decimals) for key, own in arm("degrees", False)(0).items()}
    root = dataset(lambda _: rounded)
    raw = read(root)[0]
    np.testing.assert_allclose(raw.streams[0].values[:, :6], rounded["observation.state"], 1e-6)
    assert (raw.robot, "--calibration" in told(raw)) == (None, True)
    raw = read(root, joint_unit="degrees")[0]
    np.testing.assert_allclose(raw.streams[0].values[:, :5], radians(0)[:, :5], atol=2e-3)
    assert "gripper is taken to open by 110" in told(raw)
    with pytest.raises(InputError, match="percent need the arm's calibration"):
        read(root, joint_unit="percent")


def test_an_episode_saved_as_csv_gets_its_names_and_radians_from_the_calibration():
    episode = dataset(arm("percent"), "v2.1") / "data/chunk-000/episode_000001.parquet"
    pd.read_parquet(episode).to_csv("episode.csv", index=False)
    plain = read_recordings([Path("episode.csv")], 30)[0].select(["joint3", "command_joint3"])
    np.testing.assert_allclose(plain.values[:, 1], arm("percent")(1)["action"][:, 2], atol=1e-3)
    wanted = [*JOINTS, "command_gripper"]
    take = read_recordings([Path("episode.csv")], 30, wanted, calibration=calibration())[0]
    assert take.joints == JOINTS
    np.testing.assert_allclose(take.values, np.c_[radians(1), radians(1, 3)[:, 5]], atol=1e-3)


def test_another_arms_calibration_is_noticed():
    raw = read(dataset(arm("percent")), calibration=calibration(HIGH - [0, 0, 99, 0, 0, 0]))[0]
    assert "elbow_flex spans 2217 ticks, not 2118." in told(raw)


def test_episodes_in_different_units_are_refused():
    with pytest.raises(InputError, match="Episode 1 is in degrees, but episode 0 is not"):
        read(dataset(lambda episode: arm("degrees" if episode else "percent")(episode)))


def test_the_early_calibration_gets_todays_zeros():
    early = np.degrees(radians(0)) * [1, -1, 1, 1, 1, 1] + [0, 90, 90, 0, 0, 0]
    names = [f"main_{name}" for name in JOINTS]
    root = dataset(lambda _: {"observation.state": early}, "v2.1", names, "so100")
    raw = read(root)[0]
    assert raw.channels == list(JOINTS)
    np.testing.assert_allclose(raw.streams[0].values[:, :5], radians(0)[:, :5], atol=1e-5)


def test_another_arm_keeps_its_values_and_names_what_is_left_out():
    def features(episode):
        own = radians(episode)
        return {
            "observation.state": own[:, :2],
            "action": own[:, 1::-1] + 0.01,
            "observation.environment_state": own[:, 2:4],
            "observation.effort": own[:, 4:],
            "next.reward": own[:, 0],
        }

    names = {
        "observation.state": {"motors": ["waist", "elbow"]},
        "action": [["elbow", "waist"]],
        "observation.environment_state": ["cube_x", "cube_y"],
    }
    root = dataset(features, names=names, robot="aloha")
    raw = read(root)[0]
    expected = ["waist", "elbow", "command_elbow", "command_waist", "cube_x", "cube_y"]
    assert (raw.channels, raw.joints) == (expected, ("waist", "elbow"))
    np.testing.assert_allclose(raw.streams[0].values[:, 3], radians(0)[:, 0] + 0.01, atol=1e-6)
    assert "observation.effort, next.reward" in told(raw)
    take = read_recordings([root], channels=["waist", "effort2"], episodes="2")[0]
    assert (take.name, take.channels) == ("wave", ("waist", "effort2"))


def test_an_action_of_another_kind_commands_no_joint():
    names = {"observation.state": ["a", "b"], "action": ["dx", "dy"]}
    state = radians(0)[:, :2]
    raw = read(dataset(lambda _: {"observation.state": state, "action": state + 3}, names=names))[0]
    assert raw.channels == ["a", "b", "command_dx", "command_dy"]
    assert "no measurement for the commands dx, dy" in told(raw)


def test_what_is_whole_is_read_and_the_rest_is_named():
    root = dataset(arm("degrees"), "v2.1")
    first, second, third = sorted(root.glob("data/*/*"))
    first.write_bytes(first.read_bytes()[:-100])
    pd.read_parquet(third)[::-1][:-10].to_parquet(third)
    raws = read(root)
    assert [raw.episode for raw in raws] == ["1", "2"]
    assert raws[1].frames.tolist() == list(range(10, ROWS))
    for words in (first.name, "Episode 0: listed, but not", "Episode 2: the number of frames"):
        assert words in told(raws[0])
    second.with_name("copy.parquet").write_bytes(second.read_bytes())
    assert "Episode 1: left out, as frames are stored twice" in told(*read(root))


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("meta/info.json", b"v3.0", b"v4.0", "only versions 2 and 3"),
        ("meta/info.json", b'"fps": 30', b'"fps": 0', "fps: Input should be greater than 0"),
        ("meta/info.json", b"{", b"<", "Cannot read the meta/info.json"),
        ("meta/tasks.parquet", b"PAR1", b"", "Cannot read the meta/tasks"),
        ("data/chunk-000/file-000.parquet", b"PAR1", b"", "recorded or downloaded to the end"),
    ],
)
def test_a_damaged_dataset_is_refused_with_the_cause(name, old, new, message):
    file = dataset(arm("degrees")) / name
    file.write_bytes(file.read_bytes().replace(old, new))
    with pytest.raises(InputError, match=message):
        read(Path("data set"))


def encoded(images):
    encoder = Encoder(30)
    for image in images:
        encoder.add(image)
    return encoder.finish()


@pytest.mark.parametrize(
    ("version", "kind"), [("v3.0", "video"), ("v2.1", "video"), ("v3.0", "image")]
)
def test_a_rig_tracks_each_episode_in_its_own_images(version, kind):
    scene, places = Scene.load("puck"), 0.2 + 0.004 * np.arange(12)
    view, rig = SceneView(load_robot("arm").chain, scene), rig_text(Rig.of_scene(scene))
    height = scene.thing("object").place[2]
    images = [
        view.draw(np.array([1, 0, 0, 0]), {"object": upright([x, 0, height])}) for x in places
    ]
    files = [{"bytes": cv2.imencode(".png", each[..., ::-1])[1].tobytes()} for each in images]

    def features(episode):
        own = {CAMERA: files[4 * episode :][:4]} if kind == "image" else {}
        return own | {"observation.state": radians(episode)[:4]}

    root = dataset(features, version, camera=kind)
    if kind == "video":
        with pytest.raises(InputError, match=r"mp4 does not exist"):
            read(root, rig=rig)
        early = root / f"videos/chunk-000/{CAMERA}/episode_000001.mp4"
        video = early if version == "v2.1" else root / f"videos/{CAMERA}/0.mp4"
        video.parent.mkdir(parents=True)
        video.write_bytes(encoded(images[4:8] if version == "v2.1" else images).content)
    tracks = read(root, rig=rig, episodes="1", topic="front")[0].streams[1]
    np.testing.assert_allclose(
        tracks.values[:, tracks.names.index("object_x")], places[4:8], 0, 1e-3
    )
    with pytest.raises(InputError, match=f"Choose the camera .* {CAMERA}"):
        read(root, rig=rig, topic="wrist")


def written(root):
    names = dict.fromkeys(("action", "observation.state"), JOINTS)
    writer = DatasetWriter(root, "=put", 30.0, "so101", names, ["reach", "lift"])
    video = encoded([np.full((33, 48, 3), [51, 102, 204], np.uint8)] * ROWS)
    for episode in range(2):
        writer.add(Episode(arm("radians")(episode), np.arange(ROWS) // 60, video))
    writer.close()
    return root


def test_what_is_written_reads_back_and_replaces_nothing():
    root = written(Path("new/out"))
    raw = read(root)[1]
    assert (raw.name, raw.robot.names) == ("=put", JOINTS[:5])
    np.testing.assert_allclose(raw.streams[0].values[:, 6:], radians(1, 3), atol=1e-6)
    table = pd.read_parquet(root / "data")
    assert table.primitive.tolist() == (["reach"] * 60 + ["lift"] * 30) * 2
    statistics = json.loads((root / "meta/stats.json").read_text())
    np.testing.assert_allclose(statistics["action"]["std"], np.stack(table.action).std(0), 1e-5)
    for name in ("min", "mean", "q50", "max"):
        colours = statistics["observation.images.camera"][name]
        np.testing.assert_allclose(colours, [[[0.2]], [[0.4]], [[0.8]]])
    with pytest.raises(InputError, match="not empty"):
        written(root)


def test_lerobot_itself_reads_what_is_written():
    module = pytest.importorskip("lerobot.datasets.lerobot_dataset")
    frame = module.LeRobotDataset("a/b", written(Path("out")), video_backend="pyav")[ROWS + 70]
    assert (frame["task"], frame["primitive"], frame["episode_index"]) == ("=put", "lift", 1)
    np.testing.assert_allclose(frame["action"], radians(1, 3)[70], atol=1e-6)
    np.testing.assert_allclose(
        frame["observation.images.camera"][:, 0, 0], [0.2, 0.4, 0.8], 0, 0.02
    )
