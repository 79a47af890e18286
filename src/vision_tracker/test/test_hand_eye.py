from dataclasses import replace
from itertools import product

import cv2
import numpy as np
import pytest

from ff_description.scene import Scene, upright
from ff_description.transforms import frame_of_row
from ff_model.data.rotations import angle, from_vectors
from ff_model.errors import InputError
from staging import fingers, marker_image, miss, shoot
from vision_tracker.images import ColourImage
from vision_tracker.poses.hand_eye import Grip, View, locate_camera
from vision_tracker.poses.markers import MarkerDetector, only_marker
from vision_tracker.poses.outlines import Tracer
from vision_tracker.rig.rig import Rig
from vision_tracker.rig.rig_file import parse_rig, rig_text
from vision_tracker.rig.things import Marker
from vision_tracker.tracker import MarkTracker

SCENE = Scene.load("bowl")
RIG = Rig.of_scene(SCENE)
HELD = upright([0.004, -0.003, 0], 0.06)


def hands():
    for i, place in enumerate(product((0.18, 0.26), (-0.12, -0.04, 0.04, 0.12), (0.04, 0.1))):
        pose = upright(place, 0.6 * (i % 3 - 1))
        tilt = from_vectors(0.25 * np.array([np.cos(2.4 * i), np.sin(2.4 * i), 0]))
        pose[:3, :3] = tilt @ pose[:3, :3]
        yield pose


def worst_millimetres(camera):
    points = np.array(list(product((0.15, 0.3), (-0.17, 0.17), [0.015])))
    rays = camera.rays(SCENE.camera.project(points))
    found = [camera.slid(camera.position + ray, 0.015) for ray in rays]
    return 1000 * np.linalg.norm(found - points, axis=1).max()


def test_a_cube_between_the_fingers_shows_where_the_camera_is_and_its_focal_length():
    shots = [shoot(SCENE, {"cube": hand @ HELD}, fingers(hand @ HELD)) for hand in hands()]
    for shot in shots:
        shot[20:120, 20:120] = 215, 25, 25
    outlines = Tracer(RIG.marks["cube"]).trace_moving([ColourImage(shot) for shot in shots])
    views = [view for view in map(View, hands(), outlines) if view.pixels is not None]
    grip = Grip(np.eye(4), np.array([0, 0, 1.0]))
    camera, error = locate_camera(views, RIG.solids["cube"], grip, None, (640, 480))
    assert (worst_millimetres(camera) < 1, error < 0.001) == (True, True)
    assert camera.lens.matrix[0] == pytest.approx(RIG.lens.matrix[0], rel=0.01)

    with pytest.raises(InputError, match="only 5 places"):
        locate_camera(views[:5], RIG.solids["cube"], grip, None, (640, 480))
    shuffled = [View(a.hand, b.pixels) for a, b in zip(views, views[5:] + views[:5], strict=True)]
    with pytest.raises(InputError, match="held firmly"):
        locate_camera(shuffled, None, grip, None, (640, 480))


def test_a_marker_on_the_hand_shows_it_too():
    marker, fixed = Marker("4x4_50", 3, 0.04), upright([0.01, 0, 0.005], 2.0)
    images = (ColourImage(marker_image(SCENE, marker, hand @ fixed)) for hand in hands())
    corners = (MarkerDetector([marker]).find(image)[0].outline[:, 0] for image in images)
    views = list(map(View, hands(), corners))
    camera, _ = locate_camera(views, marker, Grip(np.eye(4)), RIG.lens, (640, 480))
    assert worst_millimetres(camera) < 2


@pytest.mark.parametrize("family", ["4x4_1000", "apriltag_36h11"])
def test_a_marker_gives_a_whole_pose(family):
    marker, rng = Marker(family, 7, 0.04, above=0.015), np.random.default_rng(0)
    rig = parse_rig(rig_text(replace(RIG, marks={}, solids={}, markers={"lid": marker})))
    tracker = MarkTracker(rig)
    for tilt in (0, 0, 0.2, 0.4):
        pose = upright(rng.uniform([0.18, -0.15, 0.015], [0.28, 0.15, 0.1]), rng.uniform(-3, 3))
        pose[:3, :3] = from_vectors(np.array([tilt, 0, 0])) @ pose[:3, :3]
        image = marker_image(SCENE, marker, pose)
        seen = tracker.observe(image)
        assert miss(seen, "lid", pose)[0] < 2
        assert angle(frame_of_row(list(seen.values()))[:3, :3], pose[:3, :3]) < np.radians(2)
    assert only_marker(ColourImage(image), []) == (family, 7)
    with pytest.raises(InputError, match="0 new markers"):
        only_marker(ColourImage(image), [marker])
    assert np.isnan(list(tracker.observe(cv2.flip(image, 0)).values())).all()
