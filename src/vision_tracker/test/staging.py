"""Images of a scene's things, with whatever else a test puts in front of them."""

from functools import cache
from itertools import product

import cv2
import numpy as np

from ff_description.scene import upright
from ff_description.transforms import frame_of_row
from ff_sim import renderer
from vision_tracker.rig.things import FAMILIES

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


@cache
def noise(size):
    return np.random.default_rng(0).normal(0, 3, (4, size[1], size[0], 3)).round().astype(np.int16)


def shoot(scene, poses, others=(), frame=0, depth=False):
    """The image of things in poses, and its depth image too if that is asked for."""
    solids = [
        renderer.Solid(points @ pose[:3, :3].T + pose[:3, 3], scene.things[name].colour)
        for name, pose in poses.items()
        for points in scene.things[name].outline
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
    between = frame_of_row(row)[:3, :3].T @ pose[:3, :3]
    return distance, np.degrees(np.arccos(np.minimum(np.abs(between).max(axis=0).min(), 1)))


def marker_image(scene, marker, pose):
    """A marker on white, drawn at twice the size so that its edges are smooth."""
    dictionary = cv2.aruco.getPredefinedDictionary(FAMILIES[marker.family])
    print_ = cv2.aruco.generateImageMarker(dictionary, marker.id, 240)
    square = np.float32([[0, 0], [240, 0], [240, 240], [0, 240]]) - 0.5
    corners = 2 * scene.camera.project(marker.corners @ pose[:3, :3].T + pose[:3, 3]) + 0.5
    warp = cv2.getPerspectiveTransform(square, corners.astype(np.float32))
    size = tuple(2 * side for side in scene.camera.size)
    large = cv2.warpPerspective(
        cv2.blur(np.pad(print_, 9, constant_values=255), (3, 3)),
        warp @ [[1, 0, -9], [0, 1, -9], [0, 0, 1]],
        size,
        borderValue=255,
    )
    grey = cv2.resize(large, scene.camera.size, interpolation=cv2.INTER_AREA)
    image = cv2.cvtColor(grey // 5 * 4 + 20, cv2.COLOR_GRAY2RGB)
    return cv2.add(image, noise(scene.camera.size)[0], dtype=cv2.CV_8U)
