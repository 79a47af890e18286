"""One motion, stored in each format by that format's own library."""

import json
import sys

import c3d
import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.io

from ff_model.errors import InputError
from ff_recordings.options import ReadOptions
from ff_recordings.reading import read_episodes, read_raw, read_recordings

T = np.arange(100) / 50
Q = np.column_stack([0.6 - 0.4 * np.cos(3 * T), 0.3 * np.sin(2 * T) - 0.4, 1.1 - T**2 / 9])
JOINTS = ["joint1", "joint2", "joint3"]
FRAME = pd.DataFrame({"time": T, **dict(zip(JOINTS, Q.T, strict=True))})


def columns(raw, names):
    (stream,) = raw.streams
    return stream.values[:, [stream.names.index(name) for name in names]]


def assert_motion(raw, names=JOINTS, values=Q):
    np.testing.assert_allclose(raw.streams[0].times, T, atol=1e-6)
    np.testing.assert_allclose(columns(raw, names), values, atol=1e-4)


def hdf5(path, arrays, **options):
    with h5py.File(path, "w", **options) as file:
        file.update(arrays)


def sheet_with_title(path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"notes": ["slow", "careful"]}).to_excel(book, sheet_name="About")
        FRAME.to_excel(book, sheet_name="Log", startrow=3, startcol=1, index=False)
        book.sheets["Log"]["A1"] = "Trial 3"


def matlab_73(path):
    with h5py.File(path, "w", userblock_size=512) as file:
        file["#refs#/a/q"], file["#refs#/a/t"] = Q.T, T[None]
        file["demos"] = np.array([[file["#refs#/a"].ref]], h5py.ref_dtype)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")


WRITERS = {
    "flat.parquet": FRAME.to_parquet,
    "dated.parquet": FRAME.assign(time=pd.to_datetime(T, unit="s")).set_index("time").to_parquet,
    "lists.parquet": pd.DataFrame(
        {"timestamp": T, "observation": [{"state": q} for q in Q], "image": [{"bytes": b"x"}] * 100}
    ).to_parquet,
    "plain.xlsx": lambda path: FRAME.to_excel(path, index=False),
    "titled.xlsx": sheet_with_title,
    "named.npz": lambda path: np.savez(path, t=T, q=Q, qvel=Q),
    "across.npz": lambda path: np.savez(path, joint_positions=Q.T, dt=0.02),
    "listed.npz": lambda path: np.savez(path, data=FRAME, columns=list(FRAME)),
    "records.npy": lambda path: np.save(path, FRAME.to_records(index=False)),
    "arrays.mat": lambda path: scipy.io.savemat(path, {"t": T, "q": Q.T}),
    "struct.mat": lambda path: scipy.io.savemat(path, {"log": {"qpos": Q, "fs": 50}}),
    "new.mat": matlab_73,
    "groups.h5": lambda path: hdf5(path, {"arm/q": Q, "timestamps": 1.7e9 + T}),
    "lists.csv": lambda path: pd.DataFrame({"time": T, "q": [*Q]}).to_csv(path),
    "bare.txt": lambda path: path.write_text(
        "time,q\n" + "".join(f"{t},{q}\n" for t, q in zip(T, Q.tolist(), strict=True))
    ),
    "flat.csv": lambda path: pd.DataFrame(
        np.column_stack([T, Q, Q]),
        columns=["time", *(f"{f}_{i}" for f in ("action", "observation.state") for i in range(3))],
    ).to_csv(path),
    "bagpy.csv": lambda path: pd.DataFrame(
        {"Time": T, "name": [JOINTS] * 100, "position": [*map(tuple, Q.tolist())]}
    ).to_csv(path),
    "ended.csv": lambda path: path.write_text(FRAME.to_csv(index=False) + "# stopped\n"),
    "longer.h5": lambda path: hdf5(path, {"actions": Q, "obs/agent/qpos": [*Q, Q[0]], "hz": 50}),
    "long.csv": lambda path: (
        FRAME.melt("time", var_name="joint", value_name="position")
        .sort_values("time", kind="stable")
        .to_csv(path, index=False)
    ),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_joints(tmp_path, name):
    WRITERS[name](tmp_path / name)
    raw = read_raw(tmp_path / name)
    assert [each for each in raw.channels if not each.startswith("command_")] == JOINTS
    assert_motion(raw)


@pytest.mark.parametrize("array", [Q, Q.T])
def test_a_lone_array_needs_its_rate_and_runs_along_its_longer_side(tmp_path, array):
    np.save(path := tmp_path / "a.npy", array)
    with pytest.raises(InputError, match="--row-rate"):
        read_raw(path)
    assert_motion(read_raw(path, 50), ["channel1", "channel2", "channel3"])
    (slow,) = read_recordings([path], row_rate=50)
    assert (slow.rate, len(slow.values)) == (10, 20)


@pytest.mark.parametrize("layout", [lambda q: q.T, pd.DataFrame])
def test_text_without_names_may_lie_on_its_side_or_number_its_columns(tmp_path, layout):
    pd.DataFrame(layout(Q)).to_csv(tmp_path / "a.csv", index=False, header=layout is pd.DataFrame)
    assert_motion(read_raw(tmp_path / "a.csv", 50), ["channel1", "channel2", "channel3"])


def test_sensors_keep_times_of_their_own(tmp_path):
    hdf5(tmp_path / "a.h5", {"arm/time": T, "arm/q": Q, "ft/time": T[::2], "ft/force": Q[::2]})
    arm, sensor = read_raw(tmp_path / "a.h5").streams
    assert (arm.names, sensor.names[0]) == (tuple(JOINTS), "force_1")
    assert (sensor.times, sensor.values) == (pytest.approx(T[::2]), pytest.approx(Q[::2]))


def two_sheets(path):
    with pd.ExcelWriter(path) as book:
        for i in range(2):
            (FRAME + np.array([0, i, i, i])).to_excel(book, sheet_name=f"take {i}", index=False)


BOTH = pd.concat([FRAME, FRAME + np.array([0, 1, 1, 1])])
EPISODES = {
    "column.csv": lambda path: BOTH.assign(episode_index=np.repeat([0, 1], 100)).to_csv(path),
    "restart.csv": lambda path: BOTH.to_csv(path, index=False),
    "column.parquet": lambda path: BOTH.assign(demo=np.repeat([0, 1], 100)).to_parquet(path),
    "sheets.xlsx": two_sheets,
    "stack.npz": lambda path: np.savez(path, q=[Q, Q + 1], dt=0.02),
    "stacks.npz": lambda path: np.savez(path, q=[Q, Q + 1], t=[T, T]),
    "ends.npz": lambda path: np.savez(path, state=[*Q, *Q + 1], episode_ends=[100, 200], fps=50),
    "done.npz": lambda path: np.savez(path, obs=[*Q, *Q + 1], dones=np.tile(T[-1] == T, 2), fps=50),
    "joined.csv": lambda path: path.write_text(
        BOTH[:100].to_csv(index=False) + BOTH[100:].to_csv(index=False)
    ),
    "numbered.npz": lambda path: np.savez(path, demo_0=Q, demo_1=Q + 1, dt=0.02),
    "cells.mat": lambda path: scipy.io.savemat(
        path, {"demos": [{"q": Q.T + i, "t": T} for i in range(2)]}
    ),
    "groups.h5": lambda path: hdf5(path, {"traj0/q": Q, "traj1/q": Q + 1, "fps": 50}),
}


@pytest.mark.parametrize("name", EPISODES)
def test_each_episode_of_a_file_is_a_take_of_one_behaviour(tmp_path, name):
    EPISODES[name](path := tmp_path / name)
    raws = read_episodes(path, ReadOptions())
    assert [raw.name for raw in raws] == [path.stem] * 2
    for i, raw in enumerate(raws):
        assert_motion(raw, raw.channels, Q + i)
    with pytest.raises(InputError, match=r"2 episodes.*--episodes"):
        read_raw(path)
    assert_motion(read_raw(path, episodes="1"), raws[0].channels, Q + 1)


def test_a_table_names_its_tasks_and_numbers_its_frames(tmp_path):
    extra = {"episode": np.repeat([4, 7], 100), "task": np.repeat(["lift", "wipe"], 100)}
    BOTH.assign(**extra, frame=np.arange(200) + 5).to_csv(tmp_path / "a.csv", index=False)
    raws = read_episodes(tmp_path / "a.csv", ReadOptions())
    assert [(raw.episode, raw.name) for raw in raws] == [("4", "lift"), ("7", "wipe")]
    assert raws[1].frames_at(np.array([0, 1])).tolist() == [105, 155]


def test_long_arrays_that_numpy_broke_over_lines_are_state_and_command(tmp_path):
    state = np.tile(Q, 5)
    pd.DataFrame(
        {"action": [*(state + 0.01)], "observation.state": [*state], "timestamp": T}
    ).to_csv(tmp_path / "a.csv")
    raw = read_raw(tmp_path / "a.csv")
    assert_motion(raw, ["joint13", "command_joint13"], Q[:, :1] + [0, 0.01])
    assert len(raw.joints) == 15


def test_aloha_has_two_arms_at_50_hz_whatever_the_rate_of_learning(tmp_path):
    state = np.tile(Q, 5)[:, :14]
    images = np.zeros((100, 48, 64, 3), np.uint8)
    arrays = {"qpos": state, "qvel": state, "images/top": images}
    hdf5(
        path := tmp_path / "a.hdf5",
        {f"observations/{k}": v for k, v in arrays.items()} | {"action": state + 0.01},
    )
    raw = read_raw(path)
    assert_motion(raw, ["left_waist", "command_left_gripper"], Q[:, :1] + [0, 0.01])
    assert (len(raw.channels), raw.joints[-1]) == (28, "right_gripper")
    assert all(word in " ".join(raw.faults) for word in ("qvel", "images/top", "50 Hz"))
    assert len(read_recordings([path], rate=10)[0].values) == 20


@pytest.mark.parametrize("relative_first", [False, True])
def test_robomimic_gives_the_hand_the_gripper_and_the_object(tmp_path, relative_first):
    upright, cube = np.tile([0.0, 0, 0, 1], (100, 1)), np.tile([0.1, 0.2, 0.8], (100, 1))
    poses = [cube, upright, cube - Q, upright]
    demo = {
        "obs/robot0_eef_pos": Q,
        "obs/robot0_eef_quat": upright,
        "obs/robot0_gripper_qpos": np.outer(T, [0.01, -0.01]),
        "obs/robot0_joint_vel": Q,
        "obs/object": np.hstack(poses[2:] + poses[:2] if relative_first else poses),
        "next_obs/robot0_eef_pos": Q + 1,
        "actions": np.outer(np.sign(T - 1.01), np.ones(7)),
        "rewards": T,
        "states": np.tile(Q, 9),
    }
    arrays = {f"data/demo_{i}/{key}": each for i in (0, 10, 2) for key, each in demo.items()}
    hdf5(path := tmp_path / "lift.hdf5", arrays | {"mask/train": [b"demo_0"]})
    with h5py.File(path, "a") as file:
        file["data"].attrs["env_args"] = json.dumps({"env_kwargs": {"control_freq": 50}})
    raws = read_episodes(path, ReadOptions())
    assert [raw.episode for raw in raws] == ["demo_0", "demo_2", "demo_10"]
    assert len(raws[0].channels) == 16
    names = ["hand_x", "object_z", "gripper", "command_gripper"]
    assert_motion(raws[0], names, np.column_stack([Q[:, 0], cube[:, 2], T / 50, np.sign(T - 1.01)]))


def rows(separator, *before):
    table = np.column_stack([*before, Q])
    return "".join(separator.join(f"{value:g}" for value in row) + "\n" for row in table)


COUNT = np.arange(100) + 1
EXPORTS = {
    "motive.csv": "Format Version,1.23,Take Name,t,Length Units,Millimeters\n\n"
    ",Type,Marker,Rigid Body,Rigid Body,Rigid Body\n,Name,Unlabeled 1,cup,cup,cup\n,ID,1,2,2,2\n"
    ",,Position,Position,Position,Position\nFrame,Time (Seconds),X,X,Y,Z\n"
    + rows(",", COUNT, T, T),
    "vicon.csv": "Trajectories\n50\n,,Ann:cup,,\nFrame,Sub Frame,X,Y,Z\n,,mm,mm,mm\n"
    + rows(",", COUNT, 0 * T),
    "qualisys.tsv": "NO_OF_FRAMES\t100\nFREQUENCY\t50\nMARKER_NAMES\tcup\n" + rows("\t"),
    "markers.trc": "PathFileType\t4\t(X/Y/Z)\ta.trc\nDataRate\tUnits\n50\tmm\n"
    "Frame#\tTime\tcup\t\t\n\t\tX1\tY1\tZ1\n\n" + rows("\t", COUNT, T),
    "merged.csv": ",pen,cup,,\ntime,x,x,y,z\ns,mm,mm,mm,mm\n" + rows(",", T, T),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_a_motion_capture_export_names_its_channels_from_the_rows_of_its_header(tmp_path, name):
    (tmp_path / name).write_text(EXPORTS[name])
    raw = read_raw(tmp_path / name)
    assert_motion(raw, ["cup_x", "cup_y", "cup_z"])
    assert (raw.units["cup_x"], len(raw.channels)) == ("mm", 3 + (name == "merged.csv"))


@pytest.mark.filterwarnings("ignore:No analog data")
def test_a_hidden_marker_in_c3d_is_missing(tmp_path):
    writer, seen = c3d.Writer(point_rate=50), (T < 1) | (T > 1.5)
    points = np.column_stack([Q, np.where(seen, 0, -1), 0 * T]).astype(np.float32)
    writer.add_frames([(point[None], np.empty((0, 0))) for point in points])
    writer.set_point_labels(["cup"])
    with (tmp_path / "a.c3d").open("wb") as file:
        writer.write(file)
    raw = read_raw(tmp_path / "a.c3d")
    assert_motion(raw, ["cup_x", "cup_y", "cup_z"], np.where(seen[:, None], Q, np.nan))


def test_bvh_gives_places_and_angles_in_degrees(tmp_path):
    skeleton = "HIERARCHY\nROOT hips {\nOFFSET 0 0 0\nCHANNELS 2 Xposition Zrotation\nJOINT arm {\n"
    motion = "OFFSET 0 0 1\nCHANNELS 1 Xrotation\n}}\nMOTION\nFrames: 100\nFrame Time: 0.02\n"
    (tmp_path / "a.bvh").write_text(skeleton + motion + rows(" "))
    raw = read_raw(tmp_path / "a.bvh")
    assert_motion(raw, ["hips_x", "hips_rz", "arm_rx"])
    assert raw.angles == ("hips_rz", "arm_rx")


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.parametrize("name", ["a.npy", "a.npz", "a.pkl"])
def test_a_pickle_is_never_loaded(tmp_path, name):
    with (tmp_path / name).open("wb") as file:
        (np.savez if name == "a.npz" else np.save)(file, np.array([Trap(tmp_path / "ran")]))
    with pytest.raises(InputError, match="could run any code"):
        read_raw(tmp_path / name)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "name", ["flat.parquet", "plain.xlsx", "named.npz", "arrays.mat", "groups.h5"]
)
def test_a_file_that_was_cut_short_is_refused(tmp_path, name):
    WRITERS[name](path := tmp_path / name)
    path.write_bytes(path.read_bytes()[:700])
    with pytest.raises(InputError, match="is damaged"):
        read_raw(path)


@pytest.mark.parametrize(
    ("name", "library", "extra"),
    [
        ("a.parquet", "pyarrow", "parquet"),
        ("a.h5", "h5py", "hdf5"),
        ("a.c3d", "c3d", "c3d"),
        ("a.xlsx", "python_calamine", "excel"),
    ],
)
def test_a_missing_library_is_named_with_what_installs_it(
    tmp_path, monkeypatch, name, library, extra
):
    monkeypatch.setitem(sys.modules, library, None)
    monkeypatch.delitem(sys.modules, f"ff_recordings.stores.{extra}", raising=False)
    (tmp_path / name).write_text("x")
    with pytest.raises(InputError, match=rf"pip install 'ffmodel\[{extra}\]'"):
        read_raw(tmp_path / name)
