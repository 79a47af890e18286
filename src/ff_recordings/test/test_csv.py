from pathlib import Path

import numpy as np
import pytest

from ff_model.data.sampler import Sampler
from ff_model.errors import InputError
from ff_recordings.raw import RawRecording, Stream
from ff_recordings.reading import read_recordings

CLEAN = "time,a,b\n0,1.5,-2\n0.1,2.5,-3\n0.2,3.5,-4\n"
VALUES = [[1.5, -2], [2.5, -3], [3.5, -4]]


def read(tmp_path, text, **options):
    (tmp_path / "wave.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_recordings([tmp_path / "wave.csv"], **options)[0]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "  "),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("time", "Time [s]"),
        CLEAN.replace("\n", "\n,,\n\n"),
        "Take 3,,\n\n" + CLEAN,
        "Take 3,,\n12.03.2024,,\n" + CLEAN,
        CLEAN.replace("b\n", "b\ns,rad,rad\n"),
        "time_ms,a,b\n500,1.5,-2\n600,2.5,-3\n700,3.5,-4\n",
        CLEAN.replace("b\n", "b,note\n").replace("-4", "-4,it's 'red' now"),
        "a,note,t,b\n1.5,up,7,-2\n2.5,up,7.1,-3\n3.5,down,7.2,-4\n",
        '"time","a","b"\n"0","1,5","-2"\n"0,1","2,5","-3"\n"0,2","3,5","-4"\n',
        "\ufeffTake 3;;\r\n;;\r\nTime;a;b\r\n0;1,5;-2\r\n;;\r\n0,1;2,5;-3\r\n0,2;3,5;-4\r\n",
        "time,a,b\n0,1.5,-2\n0.2,3.5,-4\n0.1,2.5,-3\n",
        "time,a,b,Cue time\n0,1.5,-2,7\n0.1,2.5,-3,7\n0.2,3.5,-4,8\n",
        "# robot: x, tool: none, load: 1, by: me\n" + CLEAN,
        "# time a b\n" + CLEAN.replace(",", " ")[9:],
        "time,a,b\nms,rad,rad\n0,1.5,-2\n100,2.5,-3\n200,3.5,-4\n",
        "sec,nanosec,a,b\n7,900000000,1.5,-2\n8,0,2.5,-3\n8,100000000,3.5,-4\n",
        "7,900000000,w,a,b,1.5,-2,0,0\n8,0,w,a,b,2.5,-3,0,0\n8,100000000,w,a,b,3.5,-4,0,0\n",
        "7,900000000,,a,b,1.5,-2\n8,0,,a,b,2.5,-3\n8,100000000,,a,b,3.5,-4\n",
        "time,a,b\n1/2/25 23:59:59.9,1.5,-2\n2/2/25 00:00:00.0,2.5,-3\n2/2/25 00:00:00.1,3.5,-4\n",
        ",time,a,b\n0,0,1.5,-2\n1,0.1,2.5,-3\n2,0.2,3.5,-4\n",
        "%time,field.l.name0,field.l.name1,field.l.position0,field.l.position1,field.l.effort0\n"
        + "".join(f"{i}00000000,a,b,{a},{b},9\n" for i, (a, b) in enumerate(VALUES)),
        "Frame,time,a,b\n1,0,1.5,-2\n2,0.1,2.5,-3\n3,0.2,3.5,-4\n",
        "time,a,b\n00:59.9,1.5,-2\n01:00.0,2.5,-3\n01:00.1,3.5,-4\n",
        CLEAN.replace("\n0", "\n2024-05-01T10:00:00"),
        "time,a,b\n0,1.5,\n0,,-2\n0.1,2.5,\n0.1,,-3\n0.2,3.5,-4\n",
        "A time [s],a,B time [ms],b\n0,1.5,0,-2\n0.1,2.5,100,-3\n0.2,3.5,150,-4\n",
        "__time,/js/header/stamp,/js/a/position,/js/a/velocity,/js/b/position,/js/b/effort\n"
        "1700000000,5.0,1.5,0,-2,\n1700000001,5.1,2.5,0,-3,\n1700000002,5.2,3.5,0,-4,\n",
        "__time,/js/name[0],/js/name[1],/js/position[0],/js/position[1]\n"
        "0,a,b,1.5,-2\n0.1,a,b,2.5,-3\n0.2,a,b,3.5,-4\n",
        "%time,field.header.stamp,field.name0,field.name1,field.position0,field.position1\n"
        "9,100000000,a,b,1.5,-2\n10,200000000,b,a,-3,2.5\n11,300000000,a,b,3.5,-4\n",
        "%time,field.name0,field.name1,field.position0,field.position1\n"
        + "".join(f"1700000000{i}00000000,a,b,{a},{b}\n" for i, (a, b) in enumerate(VALUES)),
    ],
)
def test_a_csv_file_as_people_save_it_reads_like_the_clean_one(tmp_path, text):
    recording = read(tmp_path, text)
    assert (recording.name, recording.rate, recording.channels) == ("wave", 10, ("a", "b"))
    assert recording.values.tolist() == VALUES


def test_a_csv_file_without_times_or_header_takes_the_given_rate(tmp_path):
    recording = read(tmp_path, "1.5,-2\n2.5,-3\n3.5,-4\n", rate=25)
    assert (recording.rate, recording.channels) == (25, ("channel1", "channel2"))
    assert recording.values.tolist() == VALUES


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_names_and_decimal_commas_are_read_in_any_usual_encoding(tmp_path, encoding):
    text = "Zeit für 3 Läufe\ntime;Höhe;b [°]\n0;1,5;-2\n0,1;2,5;-3\n0,2;3,5;-4\n"
    recording = read(tmp_path, text.encode(encoding))
    assert (recording.channels, recording.values.tolist()) == (("Höhe", "b [°]"), VALUES)


def test_a_slow_csv_file_keeps_its_own_rate(tmp_path):
    recording = read(tmp_path, "time,a\n0,1\n0.5,2\n1,3\n")
    assert (recording.rate, recording.values.tolist()) == (2, [[1], [2], [3]])


@pytest.mark.parametrize("empty", ["", "-", "NAN", "#N/A"])
def test_an_empty_cell_is_never_read_as_zero(tmp_path, empty):
    values = read(tmp_path, f"time,a,b\n0,1,{empty}\n0.1,{empty},5\n0.2,3,6\n").values
    np.testing.assert_array_equal(values, [[1, np.nan], [1, 5], [3, 6]])


def test_only_a_column_that_wraps_is_unwrapped(tmp_path):
    turning = np.linspace(0, 9, 60)
    columns = [np.arange(60) / 10, np.angle(np.exp(1j * turning)), np.tile([0, 9], 30)]
    rows = "\n".join(",".join(map(str, row)) for row in np.transpose(columns))
    values = read(tmp_path, "time,angle,switch\n" + rows).values
    assert pytest.approx(np.array([turning, columns[2]])) == values.T


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("time,a,b\n", "no row of numbers"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "UTF-8"),
        ("a,b\n1,2\n", "--rate"),
        ("time,a\n0,1\n20,2\n40,3\n", "as in time_ms"),
        (CLEAN.replace("2.5", "2.x5"), "line 3: '2.x5' in the column a"),
        (CLEAN.replace("0.1", ""), "line 3: the time is missing"),
        (CLEAN.replace("-3", "-3,7"), "line 3: there are more cells"),
        (CLEAN.replace("b", "a"), "two columns named a"),
        ("time;a\n0;1,5\n0,1;1.234,5\n", "line 3"),
        ("time,a\n0,1\n0.1,1\n0.2,1\n1e12,2\n", "over the limit"),
        ("time," + ",".join(f"c{i}" for i in range(1025)) + "\n0" + ",1" * 1025, "1,025 channels"),
        ("__time,/l/a/position,/r/a/position\n0,1,2\n", "--topic. It has: /l, /r"),
        ('time,a\n0,"1,200"\n', "'1,200' in the column a"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_csv_file_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


def test_an_unknown_channel_is_refused_with_the_known_ones(tmp_path):
    with pytest.raises(InputError, match=r"no channel c\. It has: a, b"):
        read(tmp_path, CLEAN, channels=["a", "c"])


def test_without_a_header_an_evenly_rising_first_column_is_the_time(tmp_path):
    text = "".join(f"{i / 10},{i % 3}\n" for i in range(12))
    for rate in (None, 10):
        assert read(tmp_path, text, rate=rate).values.tolist() == [[i % 3] for i in range(12)]
    with pytest.raises(InputError, match="Add a header"):
        read(tmp_path, text, rate=50)


def test_a_short_gap_is_bridged_and_a_long_one_masked(tmp_path):
    known = [i for i in range(30) if i != 5 and not 10 <= i < 20]
    values = read(tmp_path, "time,a\n" + "".join(f"{i / 10},{i + 1}\n" for i in known)).values[:, 0]
    assert (values[5], np.isnan(values[12:20]).all(), np.nanmin(values)) == (5, True, 1)


def test_a_long_recording_is_sampled_in_blocks_as_if_at_once():
    times = np.arange(30_000) / 100
    values = np.random.default_rng(0).normal(size=(len(times), 12))
    values[5000:5100, 3] = np.nan
    names = tuple("abcdefghijkl")
    sampler = Sampler(10)
    sampler.push(names, times, values)
    blocks = RawRecording(Path("long"), "long", [Stream(names, times, values)]).sample(10)
    np.testing.assert_allclose(blocks.values, sampler.sample(np.arange(3000), names), atol=1e-9)


def test_too_many_recordings_are_refused_before_any_is_read():
    with pytest.raises(InputError, match="10,001 recordings"):
        read_recordings([Path("absent.csv")] * 10_001)
