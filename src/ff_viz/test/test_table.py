import math
import re
from dataclasses import replace

import numpy as np
import pytest
from visualization_msgs.msg import Marker

from ff_description.robot import load_robot
from ff_description.scene import Scene, upright
from ff_experiments.tabletop.trials import Setup, teach
from ff_model.data import rotations
from ff_model.learning.training import train
from ff_model.settings import Settings
from ff_model.task.frames import Frame
from ff_viz.live.snapshot import Snapshot, Trajectory
from ff_viz.report.page import write_report
from ff_viz.rviz.markers import draw_markers
from ff_viz.table.frames import labelled, primitive_frames
from ff_viz.table.picture import Orbit, TablePicture, pixels_of
from ff_viz.table.state import TableState, shape_of
from ff_viz.widgets.hand_target import HandTarget
from vision_tracker.rig.rig import Rig


@pytest.fixture(scope="module")
def table():
    chain, scene = load_robot("so101").chain, Scene.load("bowl")
    gripper = float(chain.gripper.position(0.05))
    poses = scene.poses | {"cube": upright([0.2, -0.1, 0.015], 0.4)}
    return TableState(chain, np.zeros(5), gripper, scene.things, poses, frozenset(["cube"]))


def test_the_picture_has_each_thing_where_it_is_even_from_among_them(table):
    picture, orbit = TablePicture(), Orbit(np.array([0.2, 0, 0]), 0.6)
    camera = orbit.camera((320, 240))
    for place in ([0.2, -0.1, 0.015], [0.3, -0.05, 0.05]):
        moved = replace(table, poses=table.poses | {"cube": upright(place)})
        column, row = pixels_of(camera, np.array(place)).round().astype(int)
        red, green, blue = picture.draw(moved, camera)[row, column].tolist()
        assert red > 3 * max(green, blue)
    near = orbit.moved(math.pi, -9, zoom=99).camera((320, 240))
    assert near.position[2] > 0
    assert picture.draw(table, near).shape == (240, 320, 3)


def test_a_thing_has_the_rigs_shape_then_the_scenes_and_else_a_stand_in():
    scene = Scene.load("bowl")
    rig = Rig.of_scene(scene)
    smaller = replace(rig, solids={"cube": replace(rig.solids["cube"], size=(0.02,) * 3)})
    assert shape_of("cube", True, rig, scene) is scene.things["cube"]
    cube = shape_of("cube", True, smaller, scene)
    assert cube.colour == pytest.approx(scene.things["cube"].colour)
    assert cube.pose_at((0.1, 0.2))[:3, 3].tolist() == [0.1, 0.2, 0.01]
    assert [shape_of("cup", turns, rig).shape for turns in (True, False)] == ["box", "cylinder"]


def test_rviz_gets_the_shapes_the_poses_and_the_fingers(table):
    past = Trajectory.unknown(2, 0, 0)
    markers = draw_markers(Snapshot(None, (), 10.0, 0, past, past, np.zeros(2), past), table)
    cube, _, bowl, _ = (each for each in markers if each.ns == "marks")
    assert (cube.type, cube.scale.x) == (Marker.CUBE, 0.03)
    assert cube.pose.orientation.z == pytest.approx(math.sin(0.2))
    assert cube.color.a < bowl.color.a
    assert max(math.hypot(point.x, point.y) for point in bowl.points) == pytest.approx(0.055)
    *pads, _ = (each for each in markers if each.ns == "gripper")
    left, right = ((p.pose.position.x, p.pose.position.y, p.pose.position.z) for p in pads)
    assert math.dist(left, right) - pads[0].scale.y == pytest.approx(0.05)


def test_the_gripper_key_opens_a_grasp_only_as_far_as_the_things_need(table):
    gripper = table.chain.gripper
    target = HandTarget.at_hand(table, table.hand, Scene.load("bowl"))
    assert "opening" not in target.request()
    target.work_gripper(replace(table, gripper=float(gripper.position(0.03))))
    position = gripper.closed + target.opening * (gripper.open - gripper.closed)
    assert 0.03 * math.sqrt(2) < gripper.width(position) < 0.06
    target.work_gripper(table)
    target.lift(-9, table.hand)
    assert (target.request()["opening"], target.request()["z"]) == ([0], [0.01])


def test_a_primitives_frame_is_a_things_and_moves_with_it(tmp_path):
    rng = np.random.default_rng(0)
    takes = teach("bowl", Setup.drawn(rng), 1, rng)
    model = train(takes, Settings(lower_updates=10, higher_updates=100))
    taught = primitive_frames(model, takes[0].name)
    moves = [Frame(rotations.about_z(0.3), np.array([0.1, 0, 0]))] * 99
    moved = primitive_frames(model, takes[0].name, moves)
    things = list(dict.fromkeys(frame.thing for _, frame in labelled(model, taught)))
    assert len(things) == 2
    for before, after in zip(taught, moved, strict=True):
        expected = upright([0.1, 0, 0], 0.3) @ before.pose if before.thing else np.eye(4)
        assert after.pose == pytest.approx(expected)
    write_report(tmp_path / "r.html", model)
    named = " ".join(re.findall("Frame: ([^<]+)", (tmp_path / "r.html").read_text()))
    assert all(thing in named for thing in things)
