import numpy as np
import pytest

from ff_model.errors import InputError
from ff_teaching.reading import read_recordings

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
        CLEAN.replace("b\n", "b\ns,rad,rad\n"),
        "time_ms,a,b\n500,1.5,-2\n600,2.5,-3\n700,3.5,-4\n",
        "a,note,t,b\n1.5,up,7,-2\n2.5,up,7.1,-3\n3.5,down,7.2,-4\n",
        "%time,field.name0,field.name1,field.position0,field.position1\n"
        + "".join(f"1700000000{i}00000000,a,b,{a},{b}\n" for i, (a, b) in enumerate(VALUES)),
    ],
)
def test_a_table_as_people_save_it_reads_like_the_clean_one(tmp_path, text):
    recording = read(tmp_path, text)
    assert (recording.name, recording.rate, recording.channels) == ("wave", 10, ("a", "b"))
    assert recording.values.tolist() == VALUES


def test_a_table_without_times_or_header_takes_the_given_rate(tmp_path):
    recording = read(tmp_path, "1.5,-2\n2.5,-3\n3.5,-4\n", rate=25)
    assert (recording.rate, recording.channels) == (25, ("channel1", "channel2"))
    assert recording.values.tolist() == VALUES


def test_a_slow_table_keeps_its_own_rate(tmp_path):
    recording = read(tmp_path, "time,a\n0,1\n0.5,2\n1,3\n")
    assert (recording.rate, recording.values.tolist()) == (2, [[1], [2], [3]])


def test_an_empty_cell_is_never_read_as_zero(tmp_path):
    values = read(tmp_path, "time,a,b\n0,1,\n0.1,,5\n0.2,3,6\n").values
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
        (b"\x89PNG\xff\xfe", "UTF-8"),
        ("a,b\n1,2\n", "--rate"),
        (CLEAN.replace("2.5", "2.x5"), "line 3: '2.x5' in the column a"),
        (CLEAN.replace("0.2", "0.05"), "line 4: the time goes backwards"),
        (CLEAN.replace("0.1", ""), "line 3: the time is missing"),
        (CLEAN.replace("-3", "-3,7"), "line 3: there are more cells"),
        (CLEAN.replace("b", "a"), "two columns named a"),
        (CLEAN.replace("b", "Cue time"), "several time columns"),
        ("time;a\n0;1,5\n0,1;1.234,5\n", "line 3"),
        ("time,a\n0,1\n0.1,1\n0.2,1\n1e12,2\n", "over the limit"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


def test_an_unknown_channel_is_refused_with_the_known_ones(tmp_path):
    with pytest.raises(InputError, match=r"no channel c\. It has: a, b"):
        read(tmp_path, CLEAN, channels=["a", "c"])
