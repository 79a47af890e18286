from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from ff_description.robot import load_robot
from ff_description.scene import Camera, Scene, upright
from ff_sim.camera import SceneView
from ff_sim.renderer import Renderer, Solid
from ff_sim.simulator import Simulator

CUBE = np.array(list(product([-0.5, 0.5], repeat=3)))


def cast(camera, points):
    """The depth of a hull at each pixel, by clipping each ray with the hull's planes."""
    pixels = np.stack(np.meshgrid(*map(np.arange, camera.size)), axis=-1)
    planes = ConvexHull(points).equations
    rates = camera.rays(pixels) @ planes[:, :3].T
    crossings = -(planes[:, :3] @ camera.position + planes[:, 3]) / rates
    enter = np.where(rates < 0, crossings, -np.inf).max(axis=-1)
    leave = np.where(rates > 0, crossings, np.inf).min(axis=-1)
    return np.where((enter > 0) & (enter < leave), enter, np.inf)


@pytest.mark.parametrize("seed", range(4))
def test_solids_that_cross_and_reach_behind_the_camera_match_ray_casting(seed):
    rng = np.random.default_rng(seed)
    camera = Camera.looking(rng.uniform(0.3, 0.5, 3), [0, 0, 0], rng.normal(), size=(80, 60))
    shapes = [rng.normal(0, 0.06, (12, 3)), rng.normal(0, 0.06, (12, 3)), CUBE * [5, 5, 0.02]]
    poses = np.array([np.eye(4)] * 3)
    poses[:2, :3, :3] = Rotation.from_rotvec(rng.normal(size=(2, 3))).as_matrix()
    renderer = Renderer([Solid(*pair) for pair in zip(shapes, np.eye(3), strict=True)])
    depths = np.array([cast(camera, s @ p[:3, :3].T) for s, p in zip(shapes, poses, strict=True)])
    seen = np.isfinite(depths.min(axis=0))
    expected = np.where(seen, depths.min(axis=0), np.nan)
    np.testing.assert_allclose(renderer.depth(camera, poses), expected, rtol=1e-4)
    for image in (renderer.draw(camera, poses, (0, 0, 0), rough) for rough in range(3)):
        assert (image.argmax(axis=2) == depths.argmin(axis=0))[seen].mean() > 0.98


def test_an_outline_has_its_true_area_and_centre():
    camera = Camera.looking([0, 0, 0.5], [0, 0, 0], size=(160, 120))
    pose = upright([0.0131, -0.0077, 0], 0.3)
    sheet = CUBE * [0.05, 0.05, 1e-6]
    cover = Renderer([Solid(sheet, (1, 1, 1))]).draw(camera, pose[None], (0, 0, 0))[..., 0] / 255
    assert cover.sum() == pytest.approx((0.1 * camera.matrix[0, 0]) ** 2, rel=0.005)
    centre = (np.indices(cover.shape)[::-1] * cover).sum(axis=(1, 2)) / cover.sum()
    assert centre == pytest.approx(camera.project(pose[:3, 3]), abs=0.03)


def red(image):
    return (image[..., 0].astype(int) - image[..., 1] > 60).sum()


def test_the_arm_hides_a_thing_behind_it_and_none_at_home():
    sim = Simulator("so101")
    poses, home = sim.poses, sim.positions
    whole = red(sim.view.draw(home, poses))
    assert red(sim.view.draw(home, {})) == 0
    bare = SceneView(replace(sim.chain, shapes=sim.chain.shapes[:1]), sim.scene)
    assert whole == red(bare.draw(home, poses)) > 1000
    eye, wrist = sim.scene.camera.position, sim.chain.frames(home[:-1])[-2, :3, 3]
    in_front, behind = ({"cube": upright(eye + share * (wrist - eye))} for share in (0.7, 1.6))
    assert red(sim.view.draw(home, in_front)) > whole
    assert red(sim.view.draw(home, behind)) == 0


def test_the_noise_has_the_scenes_size_and_is_new_in_each_frame():
    scene, chain = Scene.load("cubes"), load_robot("so101").chain
    view, state = SceneView(chain, scene), (np.zeros(6), scene.poses)
    clean = SceneView(chain, replace(scene, camera=replace(scene.camera, noise=0)))
    first, second = (view.photograph(*state, n) - 1.0 * clean.photograph(*state, 0) for n in (1, 2))
    assert first.std() == pytest.approx(255 * scene.camera.noise, rel=0.05)
    assert abs(first.mean()) < 0.02
    assert abs(np.corrcoef(first.ravel(), second.ravel())[0, 1]) < 0.02


def test_the_depth_image_shows_the_table_and_a_things_top():
    sim = Simulator("so101")
    camera, depth = sim.scene.camera, sim.depth()
    for point in ([0.3, 0, 0], [*sim.scene.thing().start, 0.03]):
        pixel = camera.project(np.array(point)).round().astype(int)
        height = (camera.position + depth[pixel[1], pixel[0]] * camera.rays(pixel))[2]
        assert height == pytest.approx(point[2], abs=1e-4)
