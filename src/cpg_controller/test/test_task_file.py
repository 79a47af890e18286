import pytest

from cpg_controller.robot.task_file import read_task
from ff_model.errors import InputError

CLEAN = "buttons:\n  - {x: 0.2, y: -0.05, time: 0}\n  - {x: 0.25, y: 0, time: 1.5}\n"
SHORT = "buttons: [[0.2, -0.05], [0.25, 0]]\ninterval: 1.5\n"


def read(tmp_path, content):
    path = tmp_path / "two.yaml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_task(path)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        SHORT,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("x: 0.2,", "X: '2e-1',").replace("time", "Time") + "follow:\n",
        CLEAN.replace("-0.05", "−.05"),
    ],
)
def test_a_task_as_people_type_it(tmp_path, content):
    task = read(tmp_path, content)
    assert (task.name, task.buttons, task.duration, task.follow) == ("two", ("1", "2"), 3, "")
    assert (task.places.tolist(), task.times.tolist()) == ([[0.2, -0.05], [0.25, 0]], [0, 1.5])
    assert (task.largest_shift, *task.centre) == pytest.approx((0.02, 0.225, -0.025))


def test_every_entry_is_read(tmp_path):
    named = CLEAN.replace("{x: 0.2,", "{name: no, x: 0.2,")
    task = read(tmp_path, named + "name: 01\nduration: 4\nshift: 0\ncenter: [1, 2]\nfollow: cup")
    assert (task.name, task.buttons, task.duration, task.follow) == ("01", ("no", "2"), 4, "cup")
    assert (task.largest_shift, *task.centre) == (0, 1, 2)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "must have entries"),
        (CLEAN.replace("  - ", "\t- "), "not YAML, at line 2"),
        (b"PK\x03\x04\xff", "UTF-8"),
        ("buttons: [[0.2, 0]]\ninterval: 1", "list of 2 to 24"),
        (CLEAN + "shfit: 0.1", "'shfit', which is none of"),
        (CLEAN + "buttons: []", "buttons is given twice"),
        (CLEAN + "interval: 1", "either a time"),
        (CLEAN + "duration: 1.5", "time to return"),
        (CLEAN + "shift: 2 cm", "no unit, not '2 cm'"),
        (CLEAN + "name: ../up", "no slash"),
        (CLEAN.replace("0.25", "0,25"), "decimal comma"),
        (SHORT.replace("0.25", "0,25"), "button 2 must be"),
        (CLEAN.replace("0.25", "250"), "in metres"),
        (CLEAN.replace("0.25", "nan"), "the x of button 2"),
        (CLEAN.replace(", time: 1.5", ""), "time of button 2 is missing"),
        (CLEAN.replace("1.5", "0"), "button 2 must come"),
    ],
)
def test_a_bad_task_names_its_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content)
