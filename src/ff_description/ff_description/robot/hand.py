"""Measuring the hand: the frame in which it works, and how wide its gripper opens."""

import math
from typing import NamedTuple

import numpy as np

from ff_description.chain import Floats, Gripper
from ff_description.robot.anatomy import outline
from ff_description.robot.parts import section
from ff_description.robot.settings import SETTINGS
from ff_description.robot.tree import Link
from ff_description.transforms import frame_of, transformed

# A direction within this cosine of one of a link's axes is taken to be that axis.
_ALONG = math.cos(math.radians(30))
_SAME_PLACE = 1e-3


class _Pad(NamedTuple):
    """A point that is fixed on a link."""

    link: Link
    point: Floats

    def track(self, poses: list[dict[Link, Floats]]) -> Floats:
        """Its (samples, 3) places in the palm's frame."""
        return np.array([transformed(each[self.link], self.point) for each in poses])


def measure_gripper(palm: Link, name: str, stroke: tuple[float, float]) -> tuple[Gripper, Floats]:
    """The gripper, and the (4, 4) grasp frame in the palm's. Concave fingers are cut into slabs.

    Args:
        palm: The arm's last link, from which only the fingers hang.
        name: The joint that all fingers follow.
        stroke: Its closed and its open position.
    """
    positions = np.linspace(*stroke, SETTINGS.gripper_samples)
    poses = [palm.poses({name: position}) for position in positions]
    fingers = list(palm.walk())[1:]
    fingers = [link for link in fingers if link.parts] or fingers
    z = _pointing(palm, fingers, poses[0])
    tips = [_tip(link, poses[0][link], z) for link in fingers]
    tracks = np.array([tip.track(poses) for tip in tips])
    moves = tracks[:, 1] - tracks[:, 0]
    moves -= np.outer(moves @ z, z)
    y = _unit(moves[(tracks[:, 0] @ z).argmax()], otherwise=_across(z))

    # A finger that does not move the other way is met by a jaw that is part of the palm.
    sides = [
        [tip for tip, move in zip(tips, moves, strict=True) if s * move @ y > 0] for s in (1, -1)
    ]
    sides = [sides[0] or tips, sides[1] or [_tip(palm, np.eye(4), z)]]
    for link in {tip.link for side in sides for tip in side}:
        link.parts = [s for part in link.parts for s in part.slabs(z @ poses[0][link][:3, :3])]
    first, second = (
        max((tip.track(poses) for tip in side), key=lambda t: t[0] @ z) for side in sides
    )
    usual = np.abs((first - second) @ y - SETTINGS.usual_width).argmin()
    if sides[1][0].link is palm and not palm.parts:
        second = first[[0] * len(first)]
    else:
        height = min(first[usual] @ z, second[usual] @ z) - SETTINGS.pad_depth
        first, second = (
            _pad(side, poses[usual], z, height, inward).track(poses)
            for side, inward in zip(sides, (-y, y), strict=True)
        )
    # A jaw that swings past a right angle opens no further, but each width needs one position.
    widths = np.maximum.accumulate((first - second) @ y) + 1e-6 * np.arange(len(positions))
    middles = (first + second) / 2
    origin = np.array([np.interp(SETTINGS.usual_width, widths, each) for each in middles.T])
    frame = frame_of(origin, np.column_stack([np.cross(y, z), y, z]))
    return Gripper(name, positions, widths, (middles - origin) @ y), frame


def bare_hand(arm: list[Link], told: str) -> tuple[str, Floats]:
    """The name and the (4, 4) frame of an arm's tip, with z back along the tool.

    `told` is the link at the tip. Without it, that is the one that lies furthest out.
    """
    last = arm[-1]
    places = {name: frame[:3, 3] for name, frame in last.frames.items()}
    points = np.vstack([*outline(last), *places.values()])
    # A last joint that rolls has its link round its axis. It points away from the joint before.
    middle, axis = (points.min(axis=0) + points.max(axis=0)) / 2, last.moving.axis
    behind = -np.linalg.inv(last.origin)[:3, 3]
    aside = np.linalg.norm(np.cross(middle, axis))
    if aside > np.ptp(points, axis=0).max() / 4 + _SAME_PLACE and aside > abs(middle @ axis):
        out = _snapped(middle, np.eye(3))
    else:
        out = math.copysign(1, (middle + behind) @ axis) * axis
    name = told or max(
        reversed(places), key=lambda n: places[n] @ out - np.linalg.norm(np.cross(places[n], out))
    )
    place = places[name]
    if not told and (beyond := (points @ out).max() - place @ out) > SETTINGS.pad_depth:
        place = place + beyond * out
    y = _across(out)
    return name, frame_of(place, np.column_stack([np.cross(y, -out), y, -out]))


def _pointing(palm: Link, fingers: list[Link], poses: dict[Link, Floats]) -> Floats:
    """The (3,) direction in which closed fingers point: an axis of the palm's or their own."""
    points = np.vstack([transformed(poses[link], np.vstack(outline(link))) for link in fingers])
    middle = _unit((points.min(axis=0) + points.max(axis=0)) / 2, otherwise=palm.moving.axis)
    on_axis = np.abs(middle).max() > _ALONG
    return _snapped(middle, np.eye(3) if on_axis else palm.children[0].origin[:3, :3].T)


def _tip(link: Link, pose: Floats, z: Floats) -> _Pad:
    """The middle of a link's far end."""
    points = np.vstack(outline(link))
    heights = transformed(pose, points) @ z
    return _Pad(link, points[heights > heights.max() - _SAME_PLACE].mean(axis=0))


def _pad(
    side: list[_Pad], poses: dict[Link, Floats], z: Floats, height: float, inward: Floats
) -> _Pad:
    """The middle of the innermost face of one side's fingers, at a height along z."""
    found = []
    for link, _ in side:
        for piece in outline(link):
            points = transformed(poses[link], piece)
            pairs = np.stack(np.broadcast_arrays(points[:, None], points), axis=2)
            found += [(link, point) for point in section(pairs.reshape(-1, 2, 3), z, height)]
    if not found:
        return max(side, key=lambda tip: transformed(poses[tip.link], tip.point) @ z)
    points = np.array([point for _, point in found])
    depths = points @ inward
    across = np.cross(z, inward)
    face = points[depths > depths.max() - _SAME_PLACE] @ across
    link, point = found[depths.argmax()]
    point = point + ((face.min() + face.max()) / 2 - point @ across) * across
    return _Pad(link, transformed(np.linalg.inv(poses[link]), point))


def _snapped(direction: Floats, axes: Floats) -> Floats:
    """The one of the (3, 3) rows, or its opposite, that is nearest a direction."""
    both = np.vstack([axes, -axes])
    return both[(both @ direction).argmax()]


def _across(direction: Floats) -> Floats:
    """A unit vector at right angles to a direction, and as near y as can be."""
    axis = np.eye(3)[1 if abs(direction[1]) < _ALONG else 0]
    return _unit(axis - direction * (axis @ direction), otherwise=axis)


def _unit(vector: Floats, otherwise: Floats) -> Floats:
    length = np.linalg.norm(vector)
    return vector / length if length > 1e-9 else otherwise
