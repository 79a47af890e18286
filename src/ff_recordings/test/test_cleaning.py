"""Faults that would otherwise be learned, and motions that must not be taken for faults."""

import numpy as np
import pandas as pd
import pytest

from ff_model.errors import InputError
from ff_recordings.reading import read_raw, read_recordings

T = np.arange(300) / 50
REACH = 0.6 - 0.4 * np.cos(T * np.pi / 3)
ARM = {"j1": REACH, "j2": REACH / 2 - 0.9, "j3": 1.3 - REACH}
STEP = (T > 2) & (T < 4)


@pytest.fixture
def table(tmp_path):
    def write(columns, name="take", rows=slice(None)):
        pd.DataFrame({"time": T} | columns)[rows].to_csv(tmp_path / f"{name}.csv", index=False)
        return tmp_path / f"{name}.csv"

    return write


def stored(path, name, **options):
    raw = read_raw(path, **options)
    return raw.streams[0].values[:, raw.channels.index(name)], " ".join(raw.faults)


def wrapped(angles, turn=2 * np.pi):
    return (angles + turn / 2) % turn - turn / 2


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("force_z", 6.0 * STEP),
        ("gripper", 100.0 * STEP),
        ("finger_joint", 6.0 * STEP),
        ("button", 1.0 * (T == 3)),
        ("force_x", 40.0 * (T == 3)),
        ("j4", 0.088 * (np.arange(300) % 9 == 0)),
        ("j4", np.sin(50 * T)),
        ("j4", np.random.default_rng(0).normal(size=300)),
        ("j4", np.exp(-(((T - 3) / 0.06) ** 2))),
    ],
)
def test_what_only_looks_like_a_fault_is_kept_as_it_is(table, name, values):
    read, told = stored(table(ARM | {name: values}), name)
    assert (read, told) == (pytest.approx(values), "")


@pytest.mark.parametrize(
    ("name", "turn"), [("yaw", 360), ("j4", 2 * np.pi), ("A [°]", 360), ("elbow", 2 * np.pi)]
)
def test_an_angle_is_unwrapped_in_its_own_unit(table, name, turn):
    true = turn * (0.35 + REACH / 4)
    read, told = stored(table(ARM | {name: wrapped(true, turn)}), name)
    assert (read, "unwrapped" in told) == (pytest.approx(true), True)


def test_a_jump_of_a_turn_in_an_unknown_column_names_the_option_that_settles_it(table):
    path = table(ARM | {"c": wrapped(2.5 + REACH)})
    read, told = stored(path, "c")
    assert (read, "--angles" in told) == (pytest.approx(wrapped(2.5 + REACH)), True)
    assert stored(path, "c", angles=["c"])[0] == pytest.approx(2.5 + REACH)


@pytest.mark.parametrize("names", ["qx qy qz qw", "ori.w ori.x ori.y ori.z", "q1 q2 q3 q4"])
def test_a_quaternion_keeps_one_hemisphere_and_its_length(table, names):
    true = np.outer(np.cos(1 + REACH), [0, 0.6, 0, 0.8]) + np.outer(
        np.sin(1 + REACH), [0.8, 0, 0.6, 0]
    )
    path = table(dict(zip(names.split(), (true * np.sign(true[:, 3:])).T, strict=True)))
    (take,) = read_recordings([path])
    assert np.linalg.norm(take.values, axis=1) == pytest.approx(1, abs=2e-3)
    assert take.values == pytest.approx(true[::5], abs=0.03)


@pytest.mark.parametrize("turn", [2 * np.pi, 360])
def test_takes_from_one_pose_are_put_on_one_turn(table, turn, caplog):
    true = [turn * (start + (REACH - 0.2) / 9) for start in (0.499, 0.501)]
    paths = [table(ARM | {"wrist": wrapped(each, turn)}, f"{i}") for i, each in enumerate(true)]
    first, second = (take.values[:, -1] for take in read_recordings(paths))
    assert second - first == pytest.approx(0.002 * turn)
    assert "same turn" in caplog.text


def test_takes_from_opposite_sides_of_a_joint_stay_there(table):
    paths = [table(ARM | {"j1": side * (2.2 - REACH)}, f"{side}") for side in (1, -1)]
    assert [take.values[0, 0] for take in read_recordings(paths)] == pytest.approx([2, -2])


@pytest.mark.parametrize("every", [1, 5])
@pytest.mark.parametrize("wrong", [3.1, -np.pi, 0, 1e30, np.inf])
def test_a_bad_packet_is_left_out_with_a_word(table, every, wrong):
    path = table(ARM | {"j2": np.where(T == 2, wrong, ARM["j2"])}, rows=slice(0, None, every))
    read, told = stored(path, "j2")
    np.testing.assert_allclose(read, np.where(T == 2, np.nan, ARM["j2"])[::every])
    assert "j2" in told


@pytest.mark.parametrize("hidden", [STEP, T < 0.5, T == 0, np.arange(300) % 3 == 1])
@pytest.mark.parametrize("names", ["j1 j2 j3", "cup_x cup_y cup_z"])
def test_zeros_for_what_was_not_measured_are_missing(table, hidden, names):
    zeroed = dict(zip(names.split(), np.where(hidden, 0, [*ARM.values()]), strict=True))
    read, told = stored(table(zeroed | {"force": T}), names.split()[0])
    np.testing.assert_allclose(read, np.where(hidden, np.nan, REACH))
    assert "missing" in told


@pytest.mark.parametrize(("names", "mark"), [("cup_x cup_y", -1), ("j1", -9999)])
def test_other_marks_for_no_value_are_missing(table, names, mark):
    marked = {name: np.where(STEP, mark, (i + 1) * REACH) for i, name in enumerate(names.split())}
    read, _ = stored(table(ARM | marked), names.split()[0])
    np.testing.assert_allclose(read, np.where(STEP, np.nan, REACH))


def test_a_home_at_zero_is_not_missing(table):
    lift = np.clip(T - 1, 0, 2)
    path = table(dict.fromkeys(ARM, lift) | {"gripper": 100.0 * (T > 0.5)})
    assert stored(path, "j1") == (pytest.approx(lift), "")


def test_words_become_a_channel_or_are_named(table):
    words = {"gripper": np.where(STEP, "Closed", "open"), "phase": np.where(STEP, "carry", "go")}
    read, told = stored(table(ARM | words), "gripper")
    assert (read.tolist(), "hold words: phase" in told) == ((~STEP).tolist(), True)


def test_counters_and_other_clocks_are_no_channels_unless_they_are_asked_for(table):
    path = table(ARM | {"frame_index": np.arange(300), "task_index": 0, "recv_time": T + 9})
    raw = read_raw(path)
    assert (raw.channels, len(raw.faults)) == ([*ARM], 2)
    assert stored(path, "frame_index", channels=["frame_index"])[0][-1] == 299


@pytest.mark.parametrize("start", [0, 0.3])
def test_rows_are_spread_over_the_second_that_they_share(table, start):
    dates = pd.to_datetime(np.floor(T + start + 1e-9) + 1.7e9, unit="s")
    (stream,) = read_raw(table(ARM | {"time": dates})).streams
    assert (stream.times, stream.values[:, 0]) == (pytest.approx(T), pytest.approx(REACH))


@pytest.mark.parametrize("stray", [0, 1e6, np.nan])
def test_a_row_with_a_stray_time_is_left_out(table, stray):
    raw = read_raw(table(ARM | {"time": np.where(T == 3, stray, T + 100)}))
    assert raw.streams[0].values[:, 0] == pytest.approx(REACH[T != 3])
    assert (raw.duration, len(raw.faults)) == (pytest.approx(T[-1]), 1)


def test_times_without_a_unit_that_may_be_milliseconds_are_not_guessed(table):
    path = table(ARM | {"time": np.arange(300)})
    with pytest.raises(InputError, match="--time-unit"):
        read_recordings([path], rate=10)
    assert read_raw(path, time_unit="ms").duration == pytest.approx(0.299)


@pytest.mark.parametrize(
    ("columns", "factor"),
    [(ARM, 180 / np.pi), ({"hand_x": REACH, "hand_y": -REACH}, 1000), ({"gripper": REACH}, 100)],
)
def test_units_that_disagree_are_refused(table, columns, factor):
    other = {name: factor * values for name, values in columns.items()}
    with pytest.raises(InputError, match=r"units disagree.*large\.csv are about"):
        read_recordings([table(ARM | columns), table(ARM | other, "large")])


def test_units_that_are_stated_are_converted(table):
    paths = [table({"j1": REACH}, "rad"), table({"j1": np.degrees(REACH)}, "deg")]
    for path in paths:
        path.write_text(path.read_text().replace("j1\n", f"j1\ns,{path.stem}\n"))
    first, second = read_recordings(paths)
    assert second.values == pytest.approx(first.values)


@pytest.mark.parametrize(("hertz", "rate"), [(1, 10), (3, 20), (6, 50)])
def test_a_quick_motion_raises_the_rate_and_keeps_its_swing(table, hertz, rate, caplog):
    path = table(ARM | {"j3": 0.2 * np.sin(2 * np.pi * hertz * T) * STEP})
    (take,) = read_recordings([path])
    assert (take.rate, np.ptp(take.values[:, 2])) == (rate, pytest.approx(0.4, rel=0.1))
    caplog.clear()
    assert read_recordings([path], rate=10)[0].rate == 10
    assert ("j3 moves too quickly" in caplog.text) == (rate > 10)


@pytest.mark.parametrize(
    "values",
    [1.0 * STEP, np.random.default_rng(0).normal(REACH, 0.1), np.repeat(np.sin(6 * T[::5]), 5)],
)
def test_a_jump_or_noise_or_a_slow_sensor_does_not_raise_the_rate(table, values):
    assert read_recordings([table(ARM | {"j3": values})])[0].rate == 10
