import json
import math

import pytest

from ff_description.errors import DescriptionError
from ff_description.robot import load_robot
from ff_description.robot.calibration import Motor, read_calibration

ENTRY = {"id": 1, "drive_mode": 0, "homing_offset": -70, "range_min": 1000, "range_max": 3048}


@pytest.mark.parametrize(("drive_mode", "percent"), [(0, 50), (1, -50)])
def test_every_unit_of_one_position_gives_one_angle(drive_mode, percent):
    motor = Motor("elbow_flex", **ENTRY | {"drive_mode": drive_mode})
    said = {"ticks": 2536, "percent": percent, "degrees": 512 * 360 / 4095}
    for unit, value in said.items():
        assert motor.radians(value, unit) == pytest.approx(math.copysign(math.pi / 4, percent))


@pytest.mark.parametrize(("drive_mode", "shut"), [(0, 1000), (1, 3048)])
def test_the_gripper_closes_where_the_robots_does(drive_mode, shut):
    motor = Motor("gripper", **ENTRY | {"drive_mode": drive_mode})
    closed = load_robot("so101").chain.gripper.lower
    assert motor.radians(shut, "ticks") == pytest.approx(closed)
    assert motor.radians([0, 50], "percent") == pytest.approx([closed, closed + math.pi / 2])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_read_in_any_encoding(tmp_path, encoding):
    (path := tmp_path / "arm.json").write_text(json.dumps({"gripper": ENTRY}), encoding)
    assert read_calibration(path) == {"gripper": Motor("gripper", **ENTRY)}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ([], "lists no motors"),
        ({"motor_names": [], "start_pos": []}, "early releases"),
        ({"a": ENTRY, "b": ENTRY}, "one id"),
        ({"a": ENTRY | {"id": 300}}, "the id 300"),
        ({"a": ENTRY | {"range_min": None}}, "range_min"),
        ({"a": ENTRY | {"range_max": 1000}}, "from end to end"),
        (" " * 200_000, "over 100 kB"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, cause):
    (path := tmp_path / "arm.json").write_text(json.dumps(content))
    with pytest.raises(DescriptionError, match=cause):
        read_calibration(path)
