"""A picture of the table from any side, by the simulator's renderer, which needs no OpenGL."""

import math
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from ff_description.scene import Camera
from ff_description.transforms import transformed
from ff_model.arrays import Floats
from ff_sim.renderer import Pixels, Renderer, Solid
from ff_viz.table.state import TableState

_TABLE, _GRID, _SHADOW = (226, 222, 214), (203, 199, 191), (184, 180, 172)
# In metres. The grid's lines are drawn a cell at a time, since some pass behind the camera.
_CELL, _GRID_REACH = 0.1, 0.8
_NEAREST, _FURTHEST = 0.15, 4.0
_LOWEST, _HIGHEST = 0.05, 1.55
# A point that is nearer to the camera than this is not drawn, so that no pixel overflows.
_LEAST_DEPTH = 0.02
_SUBPIXEL_BITS = 4


@dataclass(frozen=True)
class Orbit:
    """A viewpoint, `distance` metres from a (3,) `centre`. Its angles are in radians."""

    centre: Floats
    distance: float
    azimuth: float = -0.45
    elevation: float = 0.5

    @classmethod
    def over(cls, places: Floats, least: float = 0.4) -> "Orbit":
        """One that shows (n, 3) places and some room round them, from `least` metres or more."""
        low, high = places.min(axis=0), places.max(axis=0)
        return cls((low + high) / 2, max(least, 1.4 * math.dist(low, high)))

    def moved(self, round_by: float = 0.0, up_by: float = 0.0, zoom: float = 1.0) -> "Orbit":
        """The viewpoint after a move, which stays above the table."""
        elevation = min(max(self.elevation + up_by, _LOWEST), _HIGHEST)
        distance = min(max(self.distance / zoom, _NEAREST), _FURTHEST)
        return replace(
            self, distance=distance, azimuth=self.azimuth + round_by, elevation=elevation
        )

    def camera(self, size: tuple[int, int]) -> Camera:
        """For a picture of this width and height."""
        flat = math.cos(self.elevation) * np.exp(1j * self.azimuth)
        way = np.array([flat.real, flat.imag, math.sin(self.elevation)])
        return Camera.looking(self.centre + self.distance * way, self.centre, size=size)


def pixels_of(camera: Camera, points: Floats) -> Floats:
    """The (..., 2) columns and rows of (..., 3) points. They are NaN behind the camera."""
    depths = (points - camera.position) @ camera.pose[:3, 2]
    return camera.project(np.where(depths[..., None] > _LEAST_DEPTH, points, np.nan))


def draw_lines(picture: Pixels, lines: Floats, colour: Any, width: int = 1) -> None:
    """Draw (lines, points, 2) pixels in a colour of 0 to 255, but for lines that have a NaN."""
    known = _fixed(lines[np.isfinite(lines).all(axis=(1, 2))])
    cv2.polylines(picture, list(known), False, colour, width, cv2.LINE_AA, _SUBPIXEL_BITS)


class TablePicture:
    """Draws the arm and the things on a grid of 10 cm. Shadows fall straight down."""

    def __init__(self) -> None:
        self._shown = TableState()
        self._points: list[Floats] = []
        self._renderer: Renderer | None = None
        self._counts: list[int] = []
        ticks = np.arange(-_GRID_REACH, _GRID_REACH + _CELL / 2, _CELL)
        along = [[[x, y, 0], [x + _CELL, y, 0]] for x in ticks[:-1] for y in ticks]
        self._grid = np.vstack([along, np.array(along)[..., [1, 0, 2]]])

    def draw(self, state: TableState, camera: Camera) -> Pixels:
        """(height, width, 3) in RGB."""
        if _shapes(state) != _shapes(self._shown):
            self._take_shapes(state)
        poses = [state.poses[name] for name in state.things]
        if state.chain is not None and state.joints is not None:
            poses += list(state.chain.shape_frames(state.joints, state.gripper))
        picture = np.tile(np.full((camera.size[0], 3), _TABLE, np.uint8), (camera.size[1], 1, 1))
        draw_lines(picture, pixels_of(camera, self._grid), _GRID)
        if self._renderer is None:
            return picture
        for points, pose in zip(self._points, poses, strict=True):
            below = pixels_of(camera, transformed(pose, points) * [1, 1, 0])
            if np.isfinite(below).all():
                outline = cv2.convexHull(_fixed(below))
                cv2.fillConvexPoly(picture, outline, _SHADOW, cv2.LINE_AA, _SUBPIXEL_BITS)
        red, green, blue = (each / 255 for each in _TABLE)
        drawn = self._renderer.draw(
            camera, np.repeat(poses, self._counts, axis=0), (red, green, blue)
        )
        cv2.copyTo(picture, cv2.inRange(drawn, np.array(_TABLE), np.array(_TABLE)), drawn)
        return drawn

    def _take_shapes(self, state: TableState) -> None:
        bodies = [[Solid(p, each.colour) for p in each.outline] for each in state.things.values()]
        if state.chain is not None and state.joints is not None:
            bodies += [[Solid(each.points, each.colour)] for each in state.chain.shapes]
        self._shown, self._counts = state, list(map(len, bodies))
        self._points = [np.vstack([solid.points for solid in body]) for body in bodies]
        self._renderer = Renderer([solid for body in bodies for solid in body]) if bodies else None


def _shapes(state: TableState) -> list[object]:
    """A key that changes with the shapes to draw, and not with their poses."""
    return [id(state.chain), state.joints is None, *state.things.values()]


def _fixed(pixels: Floats) -> Any:
    return np.rint(pixels * 2**_SUBPIXEL_BITS).astype(np.int32)
