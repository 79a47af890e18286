"""Images of a scene's things, with whatever else a test puts in front of them."""

from functools import cache
from itertools import product

import cv2
import numpy as np

from ff_description.scene import upright
from ff_sim import renderer
from vision_tracker.poses.rows import pose_of

GREY = (0.25, 0.25, 0.27)


def bar(size, pose, colour=GREY):
    corners = np.array(list(product([-0.5, 0.5], repeat=3))) * size
    return renderer.Solid(corners @ pose[:3, :3].T + pose[:3, 3], colour)


def fingers(pose, gap=0.03):
    """Two fingers that come from above, on either side of a pose."""
    return [
        bar([0.014, 0.008, 0.07], pose @ upright([0, s * (gap / 2 + 0.004), 0.028]))
        for s in (-1, 1)
    ]


def solids_of(thing):
    if thing.shape != "bowl":
        return list(thing.pieces)
    radius, half, base = thing.size[0] / 2, thing.size[2] / 2, thing.pieces[0]
    foot, floor = np.hypot(*base.T[:2]).max(), base[:, 2].max()
    section = [(foot, -half), (foot - 0.004, floor), (radius, half), (radius - 0.004, half)]
    angles = np.arange(40) * np.pi / 20
    ring = np.array([[[r * np.cos(a), r * np.sin(a), z] for r, z in section] for a in angles])
    return [ring[:, :2].reshape(-1, 3), *(np.vstack([ring[i - 1], ring[i]]) for i in range(40))]


@cache
def noise(size):
    return np.random.default_rng(0).normal(0, 3, (4, size[1], size[0], 3)).round().astype(np.int16)


def shoot(scene, poses, others=(), frame=0, depth=False):
    """The image of things in poses, and its depth image too if that is asked for."""
    solids = [
        renderer.Solid(points @ pose[:3, :3].T + pose[:3, 3], scene.things[name].colour)
        for name, pose in poses.items()
        for points in solids_of(scene.things[name])
    ] + list(others)
    drawing, still = renderer.Renderer(solids), np.tile(np.eye(4), (len(solids), 1, 1))
    image = drawing.draw(scene.camera, still, scene.table_colour)
    image = cv2.add(image, noise(scene.camera.size)[frame % 4], dtype=cv2.CV_8U)
    return (image, drawing.depth(scene.camera, still)) if depth else image


def miss(seen, name, pose):
    """Millimetres, and degrees from the nearest of a cube's like turns. NaN if it is not seen."""
    row = [seen[key] for key in seen if key.startswith(f"{name}_")]
    distance = 1000 * np.linalg.norm(row[:3] - pose[:3, 3])
    if len(row) == 3:
        return distance, 0 * distance
    between = pose_of(row)[:3, :3].T @ pose[:3, :3]
    return distance, np.degrees(np.arccos(np.minimum(np.abs(between).max(axis=0).min(), 1)))
