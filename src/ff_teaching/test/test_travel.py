import numpy as np
import pytest

from ff_teaching.motion.travel import SETTINGS, path_through

RADIAN = np.array([1, 1, 0.1])


def test_a_path_passes_its_stops_within_the_limits_of_speed_acceleration_and_jerk():
    stops = np.array([[0, 0, 0], [0, 0, 0], [2, -1, 0.01], [1.99, -1, 0.2]])
    path = path_through(stops, RADIAN)
    assert [np.abs(path - stop).max(axis=1).min() for stop in stops] == pytest.approx([0] * 4)
    at_rest = np.pad(path, ((3, 3), (0, 0)), "edge") / RADIAN
    peaks = [np.abs(np.diff(at_rest, n, axis=0)).max() * SETTINGS.rate**n for n in (1, 2, 3)]
    assert peaks == pytest.approx([SETTINGS.speed, SETTINGS.acceleration, SETTINGS.jerk], rel=0.01)


def test_each_leg_is_a_straight_line():
    goal = np.array([0.7, -0.2, 0.01])
    path = path_through(np.array([0 * goal, goal]), RADIAN)
    assert np.cross(path, goal) == pytest.approx(0, abs=1e-9)
