"""Finding a camera's pose from images of a thing that the hand holds in known poses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from scipy.optimize import least_squares

from ff_description.transforms import transformed
from ff_model.arrays import Floats
from ff_model.errors import InputError
from vision_tracker.rig.camera import PinholeCamera, opencv_pose
from vision_tracker.rig.lens import Lens
from vision_tracker.rig.things import Marker, Solid


@dataclass(frozen=True)
class HandEyeSettings:
    """Lengths are in metres."""

    fewest_views: int = 8
    """The camera and the grip have 13 unknowns, and each view gives at least two numbers."""
    grip_error: float = 0.01
    """How far the thing may be from where it is thought to be in the hand."""
    rest_error: float = 0.001
    """How well it is known that a thing that was gripped on the table was at its height."""
    blurs: tuple[float, ...] = (6.0, 2.0, 0.7)
    """In pixels. An edge further inside the silhouette than these, in turn, is a finger's."""
    worst_error: float = 0.005
    """A larger error means that the thing slipped, or that something else was seen."""


SETTINGS = HandEyeSettings()


class View(NamedTuple):
    """The hand's (4, 4) pose, and the thing's (points, 2) outline or a marker's four corners."""

    hand: Floats
    pixels: Floats


class Grip(NamedTuple):
    """The thing's supposed (4, 4) pose in the hand, and the (3,) vertical if it stood."""

    pose: Floats
    up: Floats | None = None


_Misses = Callable[[PinholeCamera, Floats, View], Floats]


def locate_camera(
    views: Sequence[View],
    thing: Solid | Marker | None,
    grip: Grip,
    lens: Lens | None,
    image_size: tuple[int, int],
) -> tuple[PinholeCamera, float]:
    """The camera, and the metres by which it usually misses the thing.

    `thing` is None for a flat mark. Without a `lens`, the focal length is found too. Raises
    InputError if no camera fits.
    """
    if len(views) < SETTINGS.fewest_views:
        raise InputError(
            f"The camera saw the thing at only {len(views)} places, and {SETTINGS.fewest_views} "
            "are needed. Does it look at the hand, and has the light changed?"
        )
    advice = "Is the thing held firmly, and is nothing else like it in view?"
    try:
        fit = _Adjustment(views, grip, lens, image_size)
        fit.run(_centre_misses, 3.0)
        if isinstance(thing, Marker):
            fit.take_turn(thing)
            misses = fit.run(lambda c, pose, view: _misses(c, pose, thing.corners, view), 1.0)
        elif isinstance(thing, Solid):
            for blur in SETTINGS.blurs:
                misses = fit.run(_outline_misses(thing, blur), blur)
        else:
            misses = fit.run(_centre_misses, 1.0)
        camera = fit.camera(fit.values)
    except (cv2.error, InputError) as error:
        raise InputError(f"The thing did not move with the hand. {advice}") from error
    distance = np.linalg.norm(views[0].hand[:3, 3] - camera.position)
    miss = float(np.median(misses) * distance / camera.lens.matrix[0])
    if not miss <= SETTINGS.worst_error:
        raise InputError(f"The places fit no camera, by {1000 * miss:.0f} mm. {advice}")
    return camera, miss


class _Adjustment:
    """`values` change the first guess: the camera's turn, shift and focus, then the grip's."""

    def __init__(
        self, views: Sequence[View], grip: Grip, lens: Lens | None, size: tuple[int, int]
    ) -> None:
        self._views, self._grip, self._lens, self._size = views, grip, lens, size
        self.values = np.zeros(13)
        places = np.array([(view.hand @ grip.pose)[:3, 3] for view in views])
        seen = self._lens_at(0.0).undistort(np.array([_middle(view) for view in views]))
        _, turn, shift = cv2.solvePnP(places, seen, np.eye(3), None, flags=cv2.SOLVEPNP_SQPNP)
        self._guess = np.linalg.inv(opencv_pose(turn, shift))

    def camera(self, values: Floats) -> PinholeCamera:
        return PinholeCamera(self._lens_at(values[6]), _moved(self._guess, values[:6]))

    def take_turn(self, marker: Marker) -> None:
        """Start from the turn in the hand that most views give a marker."""
        camera, turns = self.camera(self.values), []
        for view in self._views:
            seen = camera.lens.undistort(view.pixels)
            turn = cv2.solvePnP(marker.corners, seen, np.eye(3), None, flags=cv2.SOLVEPNP_SQPNP)[1]
            turns.append(view.hand[:3, :3].T @ camera.pose[:3, :3] @ cv2.Rodrigues(turn)[0])
        pose = self._grip.pose.copy()
        pose[:3, :3] = min(turns, key=lambda turn: np.abs(turn - np.array(turns)).sum())
        self._grip, self.values[7:] = self._grip._replace(pose=pose), 0.0

    def run(self, misses: _Misses, scale: float) -> list[float]:
        """Adjust `values`, and return each view's usual miss. `scale` is a large one, in pixels."""

        def each_view(values: Floats) -> list[Floats]:
            camera, held = self.camera(values), _moved(self._grip.pose, values[7:])
            return [misses(camera, view.hand @ held, view) for view in self._views]

        def residuals(values: Floats) -> Floats:
            shift, up = self._grip.pose[:3, :3] @ values[10:], self._grip.up
            rise = 0.0 if up is None else shift @ up / SETTINGS.rest_error
            priors = [*shift / SETTINGS.grip_error, rise, *values[6:10]]
            return np.concatenate([*each_view(values), priors])

        self.values = least_squares(
            residuals, self.values, loss="soft_l1", f_scale=scale, x_scale="jac", max_nfev=25
        ).x
        return [float(np.median(np.abs(each))) for each in each_view(self.values)]

    def _lens_at(self, focus: float) -> Lens:
        return self._lens or Lens.pinhole(float(self._size[0] * np.exp(focus)), self._size)


def _moved(pose: Floats, change: Floats) -> Floats:
    """A (4, 4) pose after a rotation vector and a shift, (6,), in its own frame."""
    return pose @ opencv_pose(change[:3], change[3:])


def _middle(view: View) -> Floats:
    return np.asarray(view.pixels.min(axis=0) + view.pixels.max(axis=0)) / 2


def _centre_misses(camera: PinholeCamera, pose: Floats, view: View) -> Floats:
    return np.asarray(camera.project(pose[None, :3, 3])[0] - _middle(view))


def _misses(camera: PinholeCamera, pose: Floats, points: Floats, view: View) -> Floats:
    return np.ravel(camera.project(transformed(pose, points)) - view.pixels)


def _outline_misses(solid: Solid, blur: float) -> _Misses:
    def misses(camera: PinholeCamera, pose: Floats, view: View) -> Floats:
        corners = camera.project(transformed(pose, solid.hull))
        order = cv2.convexHull(corners.astype(np.float32), returnPoints=False)
        ring = corners[order.ravel().astype(int)]
        normals = (np.roll(ring, -1, axis=0) - ring)[:, ::-1] * [1, -1]
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        outside = (view.pixels @ normals.T - (ring * normals).sum(axis=1)).max(axis=1)
        return np.asarray(outside / np.hypot(1, outside.clip(max=0) / blur))

    return misses
