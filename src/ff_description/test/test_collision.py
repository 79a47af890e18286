from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from ff_description.collision import BlockedError, Route, Workspace, plan_path
from ff_description.collision.parking import park_poses
from ff_description.collision.route import braked
from ff_description.collision.settings import MARGINS, PACE
from ff_description.robot import load_robot
from ff_description.scene import Scene, upright

CHAIN, SCENE = load_robot("so101").chain, Scene.load("bowl")
CUBE = SCENE.thing("cube")
UNTURNED = (0, 0, 0, 1)


@pytest.fixture
def space():
    space = Workspace(CHAIN, SCENE)
    space.grip(CHAIN.gripper.position(0.05))
    return space


def over(space, *place):
    return space.solver.top_down(np.array(place), 0.0).joints


def least_gap(space, stops):
    return min(space.nearest(each)[0] for each in Route(CHAIN, stops).sampled(100))


def test_the_gap_to_the_table_is_the_height_of_the_lowest_point(space):
    posture = over(space, 0.2, 0, 0.012)
    points = CHAIN.shape_points(posture, CHAIN.gripper.position(0.05))
    lowest = min(p[:, 2].min() for p, s in zip(points, CHAIN.shapes, strict=True) if s.joints > 1)
    assert space.nearest(posture) == (pytest.approx(lowest, abs=2e-4), "the table")
    assert space.nearest(over(space, 0.2, 0, 0.05)) == (np.inf, "")


def test_the_slopes_are_the_gaps_derivatives(space):
    posture = over(space, 0.2, 0, 0.012) + 0.01
    gaps, slopes = space.slopes(posture)
    nudge = 1e-6 * np.arange(1, 6)
    change = space.slopes(posture + nudge)[0].min() - gaps.min()
    assert change == pytest.approx(slopes[gaps.argmin()] @ nudge, rel=0.01)


def test_a_folded_arm_meets_itself(space):
    gap, culprit = space.nearest(np.array([0, -0.6, 1.69, 1.65, 0]))
    assert (gap < 0, culprit) == (True, "itself")


def test_a_thing_has_its_own_shape_or_else_a_cautious_one_and_rests_on_the_table(space):
    posture = over(space, 0.2, 0, 0.06)
    space.see({"cube": (0.2, 0), "ghost": (np.nan, np.nan)})
    assert (space.nearest(posture)[0], space.poses["cube"][2, 3]) == (np.inf, 0.015)
    space.see({"mug": (0.2, 0)})
    space.see({"mug": (np.nan, np.nan)})
    assert space.nearest(posture)[1] == "mug"
    assert list(space.things) == ["cube", "mug"]


def test_a_box_whose_turn_is_not_seen_may_have_any(space):
    posture, gaps = over(space, 0.2, 0, 0.02), []
    for turn in (UNTURNED, Rotation.from_euler("z", 0.78).as_quat(), ()):
        space.see({"cube": (0.2, 0, 0.015, *turn)})
        gaps.append(space.nearest(posture)[0])
    assert gaps[2] <= gaps[1] + 3e-4 < gaps[0] - 0.004


def test_a_gripped_thing_moves_with_the_hand_and_is_lifted_over_what_the_fingers_would_clear(space):
    start, goal = over(space, 0.2, -0.12, 0.055), over(space, 0.2, 0.12, 0.055)
    rod = replace(CUBE, name="rod", size=np.array([0.03, 0.03, 0.08]))
    space = Workspace(CHAIN, replace(SCENE, things={"rod": rod, "cube": CUBE}))
    space.see({"rod": (0.2, -0.12, 0.05, *UNTURNED), "cube": (0.23, 0, 0.015, *UNTURNED)})
    space.grip(CHAIN.gripper.position(0.06))
    space.hold_what_is_gripped(start)
    assert space.held == ""
    space.grip(CHAIN.gripper.position(0.03))
    space.hold_what_is_gripped(start)
    assert space.nearest((start + goal) / 2)[1] == "cube"
    stops = plan_path(space, start, goal)
    assert (space.held, len(stops) > 2, least_gap(space, stops) > 0.003) == ("rod", True, True)


def test_a_free_line_is_the_path_and_a_blocked_one_is_gone_round_the_same_way_each_time(space):
    start, goal = over(space, 0.2, -0.12, 0.03), over(space, 0.2, 0.12, 0.03)
    assert len(plan_path(space, start, goal)) == 2
    space.see({"mug": (0.23, 0)})
    stops = plan_path(space, start, goal)
    assert least_gap(space, stops) > MARGINS.things / 2
    assert np.array_equal(stops, plan_path(space, start, goal))
    assert np.array_equal(stops[[0, -1]], [start, goal])


def test_a_path_leaves_a_touch_and_comes_close_to_a_thing_without_going_deeper(space):
    start, goal = over(space, 0.2, -0.1, 0.015), over(space, 0.2, 0.1, 0.015)
    space.see({"cube": (0.2, 0.1, 0.015, *UNTURNED), "mug": (0.225, -0.1)})
    (touch, _), (close, _) = space.nearest(start), space.nearest(goal)
    assert touch < 0 < close < MARGINS.things
    assert least_gap(space, plan_path(space, start, goal)) > touch - 0.001


def test_a_wall_too_high_to_cross_is_passed_by_a_search(space):
    wall = replace(CUBE, name="wall", size=np.array([0.2, 0.01, 0.6]), pose=upright([0.3, 0, 0.3]))
    start, goal = over(space, 0.2, -0.12, 0.03), over(space, 0.2, 0.12, 0.03)
    space = Workspace(CHAIN, replace(SCENE, obstacles={"wall": wall}))
    assert least_gap(space, plan_path(space, start, goal)) > 0


def test_a_refusal_names_what_is_in_the_way(space):
    start, goal = over(space, 0.2, -0.12, 0.03), over(space, 0.2, 0.12, 0.03)
    space.see({"mug": (0.2, 0.12)})
    with pytest.raises(BlockedError, match="mug is in the arm's way"):
        plan_path(space, start, goal)
    size, pose = np.array([0.6, 0.01, 1]), upright([0.33, 0, 0.5])
    walls = {"wall": replace(CUBE, name="wall", size=size, pose=pose)}
    stiff = replace(CHAIN, lower=np.minimum(start, goal) - 0.1, upper=np.maximum(start, goal) + 0.1)
    with pytest.raises(BlockedError, match="wall is in the arm's way"):
        plan_path(Workspace(stiff, replace(SCENE, obstacles=walls)), start, goal)


def test_a_route_brakes_and_passes_its_stops_within_the_pace():
    start, velocity, rate = np.zeros(5), np.array([0.5, -0.2, 0, 0, 0]), 200
    stops = np.array(
        [start, braked(CHAIN, start, velocity), [-1, 0.5, 0, 0, 0], [-1, 0.5, 0, 0, 2]]
    )
    path = Route(CHAIN, stops, PACE, velocity).sampled(rate)
    assert [np.abs(path - stop).max(axis=1).min() for stop in stops] == pytest.approx(
        [0] * 4, abs=1e-6
    )
    path = np.vstack([start - velocity / rate, path, path[-1], path[-1]])
    peaks = [np.abs(np.diff(path, n, axis=0)).max() * rate**n for n in (1, 2, 3)]
    assert peaks == pytest.approx([PACE.speed, PACE.acceleration, PACE.jerk], rel=0.01)
    hand_speed = np.linalg.norm(np.diff(CHAIN.hand(path), axis=0), axis=1).max() * rate
    assert hand_speed < 1.01 * PACE.hand_speed


def test_an_arm_parks_with_its_hand_just_over_the_table(space):
    posture = next(park_poses(space, over(space, 0.2, 0.1, 0.08)))
    fingers = [
        p for p, s in zip(CHAIN.shape_points(posture), CHAIN.shapes, strict=True) if s.joints == 5
    ]
    assert np.vstack(fingers)[:, 2].min() == pytest.approx(0.012, abs=0.005)
    assert space.nearest(posture)[0] > 0
