"""Files as other programs and spreadsheets leave them."""

import h5py
import numpy as np
import pytest
import scipy.io

from ff_model.errors import InputError
from ff_recordings.reading import read_raw, read_recordings

T = np.arange(40) / 20
SCENE = """<mujoco><default><joint damping="1"/></default><worldbody>
<body><joint name="robot0_joint1"/><body><joint name="robot0_joint2" type="slide"/></body></body>
<body><joint name="cube_joint0" type="free"/></body></worldbody></mujoco>"""


def write(path, header, rows):
    path.write_text("\n".join([header, *rows, ""]))
    return path


def test_a_simulators_states_are_named_by_its_scene(tmp_path):
    still = np.tile([0.1, 0.2, 0.8, 1, 0, 0, 0], (len(T), 1))
    with h5py.File(path := tmp_path / "demo.hdf5", "w") as file:
        file["data/demo_1/states"] = np.column_stack([T, T / 2, -T, still, np.ones((len(T), 8))])
        file["data/demo_1/actions"] = still
        file["data/demo_1"].attrs["model_file"] = SCENE
    raw = read_raw(path)
    last = dict(zip(raw.channels, raw.streams[0].values[-1], strict=True))
    assert (raw.joints, raw.duration, len(last)) == (("robot0_joint1", "robot0_joint2"), 1.95, 9)
    assert [last[n] for n in ("robot0_joint2", "cube_z", "cube_qw")] == [-1.95, 0.8, 1]
    with h5py.File(path, "a") as file:
        file["data/demo_1"].attrs["model_file"] = "model_1.xml"
    with pytest.raises(InputError, match="dataset_states_to_obs"):
        read_raw(path, 20)


def test_the_sizes_of_alohas_images_are_no_channels(tmp_path):
    state = np.outer(T, np.ones(14))
    with h5py.File(path := tmp_path / "a.hdf5", "w") as file:
        file.update({"observations/qpos": state, "action": state, "compress_len": state.T[:3]})
    raw = read_raw(path)
    assert (len(raw.channels), "compress_len" in raw.faults[0]) == (28, True)


def test_a_workspace_is_read_without_what_only_matlab_reads(tmp_path, monkeypatch):
    # SciPy writes no such object.
    stored = {"figure": scipy.io.matlab.MatlabOpaque(np.zeros(1)), "t": T, "q": np.outer(T, [1, 2])}
    monkeypatch.setattr(scipy.io, "loadmat", lambda *_, **__: stored)
    raw = read_raw(path := write(tmp_path / "a.mat", "MATLAB", []))
    assert (raw.channels, "figure" in raw.faults[0]) == (["joint1", "joint2"], True)
    del stored["t"], stored["q"]
    with pytest.raises(InputError, match="writetable"):
        read_raw(path)


def test_the_markers_are_found_among_the_sections_of_a_vicon_export(tmp_path):
    devices = ["1000,,", ",,Plate", "Frame,Sub Frame,Fz", ",,N", *["1,0,5"] * 200, ""]
    markers = ["Trajectories", "20", ",,Ann:cup,,", "Frame,Sub Frame,X,Y,Z", ",,mm,mm,mm"]
    markers += [f"{i + 1},0,{i},2,3" for i in range(40)]
    raw = read_raw(write(tmp_path / "a.csv", "Devices,,", [*devices, *markers, "", "Joints", "20"]))
    assert (raw.channels, raw.duration) == (["cup_x", "cup_y", "cup_z"], pytest.approx(1.95))
    assert "Devices, Joints" in raw.faults[0]


@pytest.mark.parametrize("cell", ["(0.5)", "about 0.5"])
def test_an_odd_cell_in_the_first_row_is_neither_a_name_nor_an_array(tmp_path, cell):
    rows = [f"put,{t},{t if t else cell},open" for t in T]
    with pytest.raises(InputError, match=r"line 2: .* in the column x is not a number"):
        read_raw(write(tmp_path / "a.csv", "task,time,x,gripper", rows))


def test_an_endless_time_does_not_set_the_unit(tmp_path):
    rows = [f"{'inf' if t == 1 else t},{t}" for t in T]
    assert read_raw(write(tmp_path / "a.csv", "time,x", rows)).duration == 1.95


def test_a_line_of_spaces_among_dates_is_empty(tmp_path):
    rows = [f"2026-03-04 10:00:{t:06.3f},{t}" for t in T]
    raw = read_raw(write(tmp_path / "a.csv", "time,x", [*rows[:9], "  ", *rows[9:]]))
    assert raw.duration == pytest.approx(1.95)


def test_a_clock_that_stands_still_is_named_in_the_refusal(tmp_path):
    np.savez(path := tmp_path / "a.npz", timestamp=np.float32(1.7e9 + T), q=np.outer(T, [1, 2]))
    with pytest.raises(InputError, match=r"--row-rate.*stand still: timestamp"):
        read_raw(path)


def test_a_great_rate_is_only_the_rows_where_they_have_no_times(tmp_path):
    times = np.arange(400) / 200
    timed = write(tmp_path / "a.csv", "time,x", [f"{t},{np.sin(t)}" for t in times])
    bare = write(tmp_path / "b.csv", "x", [f"{np.sin(t)}" for t in times])
    takes = [read_recordings([path], 200, quickest=100)[0] for path in (timed, bare)]
    assert [(take.rate, len(take.values)) for take in takes] == [(200, 400), (10, 20)]
