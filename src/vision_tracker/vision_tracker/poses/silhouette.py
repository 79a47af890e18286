"""The poses in which a solid's silhouette explains an outline."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from ff_description.transforms import frame_of, transformed
from ff_model.arrays import Floats
from ff_model.data.rotations import about_z, yaw
from vision_tracker.poses.kernels import RESTING, TILTED, UPRIGHT, fit_outline
from vision_tracker.rig.camera import PinholeCamera
from vision_tracker.rig.things import Solid


@dataclass(frozen=True)
class FitSettings:
    """When a silhouette explains an outline."""

    tolerance: tuple[float, float] = (0.6, 0.02)
    """A point is on the edge within so many pixels, plus this share of the solid's radius."""
    most_outside: float = 0.03
    """The share of points that may lie outside, where three colours meet and mislead."""
    whole: float = 0.9
    """With this share of its edge seen, no other pose can explain the outline."""
    exact: float = 0.1
    """With a misfit of fewer pixels than this too, no other is looked for."""
    lead: float = 0.1
    """One pose must show this much more of its edge than another to be the better."""
    turns: int = 12
    """The yaws from which a search starts. A fit converges from half the step between two."""
    tilt: float = 0.3
    """In radians. A tilted solid is sought from this far to each side."""
    coarse_points: int = 40
    """A search first fits only about this many points of the outline, to save time."""
    corners: int = 5
    """The directions from which a silhouette is pushed onto a partly hidden outline."""


SETTINGS = FitSettings()

_ON_SIDE = (
    np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]]),
    np.array([[0.0, 0, 1], [0, 1, 0], [-1, 0, 0]]),
)


class Fit(NamedTuple):
    """A (4, 4) pose, and the figures that `fit_outline` gives for it."""

    pose: Floats
    seen: float
    outside: float
    misfit: float
    bias: float
    uncertainty: float
    loss: float

    @property
    def place(self) -> Floats:
        """(3,) in metres."""
        return self.pose[:3, 3]

    @property
    def level(self) -> bool:
        """Whether one of its axes is exactly vertical."""
        return math.isclose(np.abs(self.pose[2, :3]).max(), 1, abs_tol=1e-9)

    @property
    def possible(self) -> bool:
        """Whether the outline lies within the silhouette."""
        return self.outside <= SETTINGS.most_outside


class SolidView:
    """A solid as one camera sees it. `margin` is as for `fit_outline`."""

    def __init__(self, solid: Solid, camera: PinholeCamera) -> None:
        self.solid, self.camera, self.margin = solid, camera, 0.0
        self.radius = float(np.linalg.norm(solid.hull, axis=1).max())
        self.symmetry, self.focal = solid.symmetry, camera.lens.matrix[0]

    @cached_property
    def stances(self) -> list[Floats]:
        """The (3, 3) rotations in which it can lie and look different. The first is upright."""
        sides = {"box": _ON_SIDE, "cylinder": _ON_SIDE[:1]}.get(self.solid.shape, ())
        by_height = {round(self.resting_height(each), 4): each for each in sides}
        if self.solid.shape == "box":
            by_height.pop(round(self.resting_height(np.eye(3)), 4), None)
        overturned = [_ON_SIDE[0] @ _ON_SIDE[0]] * (self.solid.shape in ("bowl", "mesh"))
        return [np.eye(3), *by_height.values(), *overturned]

    def resting_height(self, rotation: Floats) -> float:
        """The metres from its lowest point up to its origin, when it has this rotation."""
        return -float((self.solid.hull @ rotation[2, :3]).min())

    def scale(self, place: Floats) -> float:
        """The pixels in a metre at a (3,) place."""
        return self.focal / math.dist(place, self.camera.position)

    def corners(self, pose: Floats) -> Floats:
        """(corners, 3) in the base frame."""
        return transformed(pose, self.solid.hull)

    def apart(self, first: Floats, second: Floats) -> float:
        """About how many pixels lie between its silhouettes in two (4, 4) poses."""
        place = first[:3, 3]
        shift = math.dist(place, self.camera.slid(second[:3, 3], place[2]))
        turn = self.turned_like(second, first)[:3, :3] - first[:3, :3]
        swing = np.abs(turn if self.symmetry else turn[:, 2]).max() * self.radius
        return float(max(shift, swing / 2) * self.scale(place))

    def turned_like(self, pose: Floats, like: Floats) -> Floats:
        """Of the (4, 4) poses that look the same as one, the nearest to another."""
        if self.symmetry < 2:
            return pose
        turn, step = pose[:3, :3], math.tau / self.symmetry
        return frame_of(
            pose[:3, 3], turn @ about_z(step * round(yaw(turn.T @ like[:3, :3]) / step))
        )


class Outline:
    """Fits a solid to the (points, 2) columns and rows of a patch's edge."""

    def __init__(self, view: SolidView, pixels: Floats) -> None:
        self._view, self._camera = view, view.camera
        self._points = view.focal * view.camera.lens.undistort(pixels)
        self._coarse = self._points[:: 1 + len(pixels) // SETTINGS.coarse_points].copy()

    def fit(self, start: Floats, free: int, reach: float = 0.0, coarse: bool = False) -> Fit:
        """The nearest pose to a (4, 4) start. `free` and `reach` are as for `fit_outline`."""
        view, pose = self._view, start.copy()
        least, share = SETTINGS.tolerance
        figures = fit_outline(
            self._coarse if coarse else self._points,
            view.solid.hull,
            self._camera.pose,
            view.focal,
            pose,
            free,
            view.symmetry == 0,
            -math.inf if free == RESTING else view.resting_height(pose),
            reach,
            least + share * view.radius * view.scale(pose[:3, 3]),
            view.margin,
        )
        return Fit(pose, *figures)

    def fit_at(self, start: Floats, height: float) -> Fit:
        """The nearest pose whose origin has a height."""
        pose = frame_of(self._camera.slid(start[:3, 3], height), start[:3, :3])
        return self.fit(pose, RESTING, 1.0)

    def tilted(self, start: Floats) -> Fit:
        """The best pose near a (4, 4) start, if the solid need not be level."""
        fits = (self.fit(start, TILTED, reach) for reach in (0.0, 1.5, 4.0))
        return min(fits, key=lambda fit: fit.loss)

    def levelled(self, start: Floats) -> Fit:
        """The nearest level pose to a (4, 4) start that tilts a little."""
        up = start[:3, np.abs(start[2, :3]).argmax()]
        axis = np.cross(up * np.sign(up[2]), [0, 0, 1])
        angle = math.acos(min(1, abs(up[2])))
        return self.fit(_turned(start, axis / np.sinc(angle / math.pi)), UPRIGHT, 1.5)

    def search(self) -> Fit | None:
        """The pose that shows the most of its edge, or None if another would do nearly as well."""
        view = self._view
        upright, *others = view.stances
        fits = self._centred(upright)
        if (best := _best(fits)) and best.seen >= SETTINGS.whole and best.misfit < SETTINGS.exact:
            return best
        whole = [fit for stance in others for fit in self._centred(stance)]
        if self._is_convex():
            whole += self._leaning(min(fits, key=lambda fit: fit.loss).pose)
        whole = [fit for fit in whole if fit.possible and fit.seen >= SETTINGS.whole]
        fits += self._cornered(upright)
        best = _best(fits)
        # A partly hidden solid can look much like a whole one that leans.
        other = min(whole, key=lambda fit: fit.loss, default=None)
        if other and (best is None or other.misfit < best.misfit):
            return other
        if best is None:
            return None
        rivals = (f for f in fits if f.possible and f.seen > best.seen - SETTINGS.lead)
        return None if any(view.apart(best.pose, f.pose) > 2 for f in rivals) else best

    def _cornered(self, stance: Floats) -> Iterator[Fit]:
        """Pushed in from each side, a silhouette stops where the outline meets its edges."""
        view, reached = self._view, set()
        for start in self._starts(stance):
            cell = 1 / view.scale(start[:3, 3])
            for angle in (math.tau * i / SETTINGS.corners for i in range(SETTINGS.corners)):
                aside = start.copy()
                aside[:2, 3] += view.radius * math.cos(angle), view.radius * math.sin(angle)
                rough = self.fit(aside, RESTING, 2.0, coarse=True)
                if (key := tuple((rough.place // cell).tolist())) not in reached:
                    reached.add(key)
                    yield self.fit(rough.pose, UPRIGHT, 1.5)

    def _is_convex(self) -> bool:
        hull = cv2.convexHull(self._points.astype(np.float32))
        depths = (cv2.pointPolygonTest(hull, point, True) for point in self._coarse.tolist())
        return all(depth < 2 * SETTINGS.tolerance[0] for depth in depths)

    def _leaning(self, start: Floats) -> list[Fit]:
        axes = SETTINGS.tilt * np.array([[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0]])
        fits = [self.fit(_turned(start, axis), TILTED, 4.0, coarse=True) for axis in axes]
        return [self.tilted(min(fits, key=lambda fit: fit.loss).pose)]

    def _centred(self, stance: Floats) -> list[Fit]:
        view, starts = self._view, self._starts(stance)
        return [self._settle(s, view.radius * view.scale(s[:3, 3]) / 3) for s in starts]

    def _settle(self, start: Floats, reach: float) -> Fit:
        return self.fit(self.fit(start, RESTING, reach, coarse=True).pose, UPRIGHT, 1.5)

    def _starts(self, stance: Floats) -> list[Floats]:
        """Poses at the outline's middle: on the table, or as high as its size needs."""
        view, camera = self._view, self._camera
        middle, radius = cv2.minEnclosingCircle(self._points.astype(np.float32))
        ray = camera.pose[:3, :3] @ [middle[0] / view.focal, middle[1] / view.focal, 1]
        to_table = (
            (view.resting_height(stance) - camera.position[2]) / ray[2] if ray[2] < 0 else math.inf
        )
        place = camera.position + ray * min(to_table, view.focal * view.radius / max(radius, 1))
        symmetry = view.symmetry if stance is view.stances[0] else 2 * (view.solid.shape != "mesh")
        count = SETTINGS.turns // symmetry if symmetry else 1
        steps = range(SETTINGS.turns if view.symmetry == 1 else count)
        return [frame_of(place, about_z(i * math.tau / SETTINGS.turns) @ stance) for i in steps]


def _turned(pose: Floats, rotation_vector: Floats) -> Floats:
    return frame_of(pose[:3, 3], cv2.Rodrigues(rotation_vector)[0] @ pose[:3, :3])


def _best(fits: list[Fit]) -> Fit | None:
    possible = (fit for fit in fits if fit.possible)
    return max(possible, key=lambda fit: fit.seen - fit.misfit / 4, default=None)
