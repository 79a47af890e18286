from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from ff_description.scene import Camera, Scene, upright
from ff_description.transforms import frame_of_row
from ff_model.data.rotations import from_vectors, yaw
from ff_model.errors import InputError
from staging import bar, fingers, miss, shoot
from vision_tracker.images import decode_depth
from vision_tracker.rig.lens import Lens
from vision_tracker.rig.rig import Rig
from vision_tracker.rig.rig_file import parse_rig, rig_text
from vision_tracker.tracker import MarkTracker

BOWL, CUBES = Scene.load("bowl"), Scene.load("cubes")
SIDE = BOWL.thing("cube").size[2]
RED = BOWL.thing("cube").colour


def slanted(scene, degrees):
    at = [0.22 + 0.6 * np.sin(np.radians(degrees)), 0, 0.6 * np.cos(np.radians(degrees))]
    return replace(scene, camera=Camera.looking(at, [0.22, 0, 0]))


def tracker_of(scene):
    return MarkTracker(parse_rig(rig_text(Rig.of_scene(scene))))


def standing(x, y, turn=0.4, above=0.0):
    return upright([x, y, SIDE / 2 + above], turn)


def assert_right(seen, poses):
    for name, pose in poses.items():
        millimetres, degrees = miss(seen, name, pose)
        assert (millimetres < 2, degrees < 2) == (True, True), (name, millimetres, degrees)


@pytest.mark.parametrize("degrees", [0, 30, 50])
def test_things_have_their_poses_anywhere_and_on_or_in_each_other(degrees):
    bowl, cubes, rng = slanted(BOWL, degrees), slanted(CUBES, degrees), np.random.default_rng(0)
    tracker = tracker_of(bowl)
    assert tracker.rig.channels[6:] == ("cube_qw", "bowl_x", "bowl_y", "bowl_z")
    for _ in range(3):
        poses = bowl.scatter(rng)
        assert_right(tracker.observe(shoot(bowl, poses)), poses)
    floor = poses["bowl"][2, 3] + tracker.rig.solids["bowl"].floor
    poses["cube"] = standing(*poses["bowl"][:2, 3] - 0.008, above=floor)
    assert_right(tracker.observe(shoot(bowl, poses)), poses)

    tracker, tower = tracker_of(cubes), {"red": standing(0.2, 0.12)}
    tracker.observe(shoot(cubes, tower))
    tower["green"] = standing(0.204, 0.118, 1.0, above=SIDE)
    tower["blue"] = standing(0.25, -0.1, above=0.06)
    assert_right(tracker.observe(shoot(cubes, tower)), tower)


def test_a_partly_hidden_cube_has_its_pose_or_none():
    tracker, rng, cold, warm = tracker_of(CUBES), np.random.default_rng(0), [], []
    for trial in range(16):
        poses = {"red": CUBES.scatter(rng)["red"]}
        before = tracker.rig.camera.slid(poses["red"][:3, 3], 0.07)
        # A link that is parallel to an edge looks most like that edge.
        turn = yaw(poses["red"]) if trial % 2 else rng.uniform(0, 3)
        link = bar(
            [0.1, 0.02, 0.01], upright(before + rng.uniform(-0.02, 0.02, 3) * [1, 1, 0], turn)
        )
        hidden = shoot(CUBES, poses, [link])
        tracker.reset()
        cold.append(miss(tracker.observe(hidden), "red", poses["red"]))
        tracker.observe(shoot(CUBES, poses))
        warm.append(miss(tracker.observe(hidden), "red", poses["red"]))
    assert np.nanmax([cold, warm]) < 2
    assert np.isfinite(cold).mean() > 0.5
    assert np.isfinite(warm).mean() > 0.9


def test_a_cube_that_fingers_lift_is_not_left_on_the_table():
    tracker, misses = tracker_of(CUBES), []
    for turn in (0.1, 0.9):
        for above in (0, 0, 0.005, 0.01, 0.02, 0.04):
            pose = standing(0.24, -0.05, turn, above)
            seen = tracker.observe(shoot(CUBES, {"red": pose}, fingers(pose, SIDE)))
            misses.append(miss(seen, "red", pose))
    assert np.nanmax(misses) < 2
    assert np.isfinite(misses[1::6]).all()


def test_a_bowl_behind_the_arm_stays_exactly_where_it_was():
    tracker, poses = tracker_of(BOWL), {"bowl": BOWL.poses["bowl"]}
    first = tracker.observe(shoot(BOWL, poses))
    arm = bar([0.3, 0.05, 0.03], poses["bowl"] @ upright([0.02, 0.03, 0.06], 0.3))
    later = tracker.observe(shoot(BOWL, poses, [arm], frame=1))
    assert [later[f"bowl_{axis}"] for axis in "xyz"] == [first[f"bowl_{axis}"] for axis in "xyz"]


def test_a_cube_turns_on_past_its_symmetry_with_no_jump():
    tracker, turns = tracker_of(CUBES), np.arange(0.2, 7, 0.45)
    images = (shoot(CUBES, {"red": standing(0.22, 0, turn)}) for turn in turns)
    rows = np.array([list(tracker.observe(image).values())[:7] for image in images])
    assert np.unwrap([yaw(frame_of_row(row)) for row in rows]) == pytest.approx(turns, abs=0.03)
    assert np.abs(np.diff(rows[:, 3:], axis=0)).max() < 0.25


def test_a_brick_on_its_side_and_a_leaning_cube_have_their_tilts():
    brick = replace(CUBES.thing("green"), size=np.array([0.05, 0.03, 0.02]))
    scene = replace(CUBES, things={"red": CUBES.thing("red"), "green": brick})
    poses = {"red": standing(0.2, 0.1, above=0.006), "green": upright([0.25, -0.1, 0.015], 0.5)}
    poses["red"][:3, :3] = from_vectors(np.array([0.3, 0.2, 0])) @ poses["red"][:3, :3]
    poses["green"][:3, :3] = poses["green"][:3, :3] @ from_vectors(np.array([np.pi / 2, 0, 0]))
    assert_right(tracker_of(scene).observe(shoot(scene, poses)), poses)


def test_a_patch_of_its_colour_is_never_the_cube():
    scene, poses = slanted(BOWL, 0), {"cube": standing(0.2, 0.1)}
    tracker = tracker_of(scene)
    patches = [bar([s, s, 0.001], upright([x, 0, 0]), RED) for x, s in ((0.22, 0.07), (0.3, 0.02))]
    assert np.isnan(tracker.observe(shoot(scene, {}, patches))["cube_x"])
    patches.append(bar([0.036, 0.036, 0.001], upright([0.14, 0, 0]), RED))
    assert_right(tracker.observe(shoot(scene, poses, patches)), poses)
    assert np.isnan(tracker.observe(shoot(scene, {}, patches))["cube_x"])


def test_a_depth_image_gives_the_height_where_the_size_misleads():
    scene = slanted(BOWL, 0)
    small = replace(scene.thing("cube"), size=np.full(3, SIDE * 0.98))
    poses = {"cube": standing(0.2, 0.05, above=0.04)}
    image, depth = shoot(replace(scene, things={"cube": small}), poses, depth=True)
    assert miss(tracker_of(scene).observe(image), "cube", poses["cube"])[0] > 8
    header = SimpleNamespace(frame_id="camera")
    data = np.nan_to_num(1000 * depth).round().astype("<u2").tobytes()
    fields = {"encoding": "16UC1", "width": 640, "height": 480, "step": 1280, "is_bigendian": 0}
    message = SimpleNamespace(header=header, data=data, **fields)
    metres = decode_depth(message, message, (640, 480))
    assert_right(tracker_of(scene).observe(image, metres), poses)
    with pytest.raises(InputError, match="not aligned"):
        decode_depth(message, SimpleNamespace(header=SimpleNamespace(frame_id="rgb")), (640, 480))

    picture = bar([0.033, 0.033, 0.001], upright([0.22, 0, 0]), RED)
    assert np.isnan(tracker_of(scene).observe(*shoot(scene, {}, [picture], depth=True))["cube_x"])


def test_a_webcams_distortion_blur_gamma_and_compression_shift_nothing():
    rig, rng = Rig.of_scene(BOWL), np.random.default_rng(0)
    lens = Lens("plumb_bob", rig.lens.matrix, (-0.2, 0.05, 0, 0, 0))
    tracker = MarkTracker(replace(rig, camera=replace(rig.camera, lens=lens)))
    pixels = np.mgrid[:480, :640][::-1].reshape(2, -1).T
    source = rig.lens.distort(lens.undistort(pixels)).reshape(480, 640, 2).astype(np.float32)
    for _ in range(4):
        poses = BOWL.scatter(rng)
        light = cv2.remap(shoot(BOWL, poses), source, None, cv2.INTER_LINEAR) / np.float32(255)
        image = 230 * cv2.GaussianBlur(light**2.2, (0, 0), 0.8) ** (1 / 2.2)
        image = cv2.imdecode(cv2.imencode(".jpg", image.astype(np.uint8)[..., ::-1])[1], 1)
        assert_right(tracker.observe(image[..., ::-1].copy()), poses)


@pytest.mark.parametrize(("colour", "cause"), [((0.9, 0.9, 0.9), "grey"), (RED, "tell red from")])
def test_a_scene_whose_things_cannot_be_told_apart_is_refused(colour, cause):
    things = CUBES.things | {"green": replace(CUBES.thing("green"), colour=colour)}
    with pytest.raises(InputError, match=cause):
        Rig.of_scene(replace(CUBES, things=things))
