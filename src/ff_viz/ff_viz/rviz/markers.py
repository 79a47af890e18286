"""A snapshot as markers for rviz, laid out over the table."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from geometry_msgs.msg import Point, Quaternion, Vector3
from scipy.spatial import ConvexHull
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker

from ff_description.scene import Scene, Thing
from ff_model.arrays import Floats
from ff_model.data import rotations
from ff_viz.colours import primitive_colour, rgb
from ff_viz.live.snapshot import Snapshot, Trajectory, segments_of
from ff_viz.names import in_ascii, shortened
from ff_viz.table.frames import AXIS_COLOURS
from ff_viz.table.state import TableState

# Metres. The bars and the text stand at the table's far edge, as the shipped layout sees it.
_BOARD_X, _BARS_Z, _BAR_REACH, _BARS_WIDTH = 0.43, 0.055, 0.035, 0.36
_TEXT_HEIGHT, _SPACE_SHARE = 0.016, 0.6
_MOST_IN_LEGEND, _LEGEND_PITCH = 6, 0.06
_WHITE, _GREY = (1.0, 1.0, 1.0), (0.7, 0.7, 0.7)
_PAD = (0.014, 0.002, 0.02)
_PLAIN_SHAPES = {"box": Marker.CUBE, "cylinder": Marker.CYLINDER}


def draw_markers(snapshot: Snapshot, table: TableState) -> list[Marker]:
    """The markers for a snapshot and the table as it is. Ids count from 0 in each namespace."""
    layers = {
        "marks": _marks(snapshot, table),
        "gripper": _gripper(table),
        "frames": _frames(snapshot),
        "moves": _moves(snapshot),
        "past": _path(snapshot, [snapshot.recalled], Marker.LINE_STRIP, (0.002, 0, 0)),
        # Beads, so that the future differs from the past by more than colour.
        "plan": _path(snapshot, [snapshot.ahead], Marker.SPHERE_LIST, [0.006] * 3),
        "key": _legend(snapshot),
        "rivals": _path(snapshot, snapshot.rivals, Marker.LINE_STRIP, (0.0015, 0, 0), alpha=0.3),
        "pb": _bars(snapshot),
        "status": _status(snapshot),
    }
    markers = []
    for namespace, layer in layers.items():
        for number, marker in enumerate(layer):
            marker.ns, marker.id = namespace, number
            markers.append(marker)
    return markers


def _marks(snapshot: Snapshot, table: TableState) -> Iterator[Marker]:
    hand = snapshot.hand_path(snapshot.recalled.take(slice(-1, None)))[0]
    hand = hand if (pose := table.hand) is None else pose[:3, 3]
    if np.isfinite(hand).all() and table.width is None:
        yield _marker(Marker.SPHERE, hand, [0.018] * 3, Scene.hand_mark_colour)
    for name, thing in table.things.items():
        pose, alpha = table.poses[name], 0.3 if name in table.hidden else 0.9
        kind = _PLAIN_SHAPES.get(thing.shape, Marker.TRIANGLE_LIST)
        marker = _marker(kind, pose[:3, 3], thing.size.tolist(), thing.colour, alpha)
        if kind == Marker.TRIANGLE_LIST:
            marker.scale, marker.points = Vector3(x=1.0, y=1.0, z=1.0), _triangles(thing)
        yield _turned(marker, pose)
        yield _text(name, pose[:3, 3] + [0, 0, thing.size[2] / 2 + _TEXT_HEIGHT], _GREY, 0.7)


@lru_cache(maxsize=64)
def _triangles(thing: Thing) -> list[Point]:
    """The corners of its faces. Each must turn anticlockwise, seen from outside."""
    points = []
    for hull in map(ConvexHull, thing.pieces):
        for (a, b, c), normal in zip(hull.points[hull.simplices], hull.equations, strict=True):
            corners = (a, b, c) if np.cross(b - a, c - a) @ normal[:3] > 0 else (a, c, b)
            points += _points(np.array(corners))
    return points


def _gripper(table: TableState) -> Iterator[Marker]:
    """A pad for each finger, and the millimetres between them."""
    gripper, hand, width = table.chain and table.chain.gripper, table.hand, table.width
    if not gripper or hand is None or width is None:
        return
    for side in (-1, 1):
        across = gripper.centre(width) + side * (width + _PAD[1]) / 2
        yield _turned(_marker(Marker.CUBE, hand[:3] @ [0, across, 0, 1], _PAD, _WHITE), hand)
    yield _text(f"{1000 * width:.0f} mm", hand[:3] @ [0.04, 0, -0.03, 1], _WHITE, 0.7)


def _frames(snapshot: Snapshot) -> Iterator[Marker]:
    for words, frame in snapshot.frames:
        axes = _marker(Marker.LINE_LIST, (0, 0, 0), (0.002, 0, 0), _WHITE)
        axes.points = _points(frame.axes.reshape(-1, 3))
        axes.colors = [_rgba(rgb(colour), 1.0) for colour in AXIS_COLOURS for _ in range(2)]
        yield axes
        yield _text(words, frame.axes[2, 1] + [0, 0, _TEXT_HEIGHT / 2], _WHITE, 0.7)


def _moves(snapshot: Snapshot) -> Iterator[Marker]:
    for words, arc in snapshot.arcs:
        line = _marker(Marker.LINE_STRIP, (0, 0, 0), (0.002, 0, 0), _WHITE)
        line.points = _points(arc)
        yield line
        yield _marker(Marker.SPHERE, arc[-1], [0.01] * 3, _WHITE)
        yield _text(words, arc[len(arc) // 2] + [0, 0, _TEXT_HEIGHT / 2], _WHITE, 0.7)


def _path(
    snapshot: Snapshot,
    paths: list[Trajectory],
    kind: int,
    size: Sequence[float],
    alpha: float = 1.0,
) -> Iterator[Marker]:
    """The hand's places on each path, in the colours of its primitives."""
    for trajectory in paths:
        places = snapshot.hand_path(trajectory)
        known = np.isfinite(places).all(axis=1)
        if known.sum() > (kind == Marker.LINE_STRIP):
            primitives = trajectory.primitive[known].tolist()
            colours = {each: _rgba(_colour(each), alpha) for each in set(primitives)}
            marker = _marker(kind, (0, 0, 0), size, _WHITE, alpha)
            marker.points, marker.colors = _points(places[known]), [*map(colours.get, primitives)]
            yield marker


def _legend(snapshot: Snapshot) -> Iterator[Marker]:
    """The primitives to come, in a row before the bars. On the path their names would collide."""
    names = snapshot.model.primitives.names if snapshot.model else ()
    coming = segments_of(snapshot.ahead.primitive)[:_MOST_IN_LEGEND]
    x = _BOARD_X - 0.045
    if coming:
        yield _text("plan", (x, _LEGEND_PITCH * len(coming) / 2 + 0.02, 0), _WHITE, 0.9)
    for slot, (_, _, primitive) in enumerate(coming):
        y = _LEGEND_PITCH * ((len(coming) - 1) / 2 - slot)
        yield _marker(
            Marker.CUBE, (x, y, 0), (0.012, 0.9 * _LEGEND_PITCH, 0.002), _colour(primitive)
        )
        yield _text(shortened(names[primitive], 9), (x - 0.02, y, 0), _WHITE, 0.75)


def _bars(snapshot: Snapshot) -> Iterator[Marker]:
    """A bar for each PB unit, up or down from a baseline, in the current primitive's colour."""
    if snapshot.model is None or not len(snapshot.bias):
        return
    names, count = snapshot.model.primitives.names, len(snapshot.bias)
    colour = _colour(names.index(snapshot.primitive) if snapshot.primitive in names else -1)
    pitch = min(0.03, _BARS_WIDTH / count)
    yield _marker(Marker.CUBE, (_BOARD_X, 0, _BARS_Z), (0.012, pitch * count, 0.001), _GREY)
    yield _text("PB", (_BOARD_X, pitch * count / 2 + 0.025, _BARS_Z), _WHITE)
    for unit, value in enumerate(np.nan_to_num(snapshot.bias)):
        y, height = pitch * ((count - 1) / 2 - unit), _BAR_REACH * value
        # rviz complains of a scale of 0.
        size = (0.01, 0.7 * pitch, max(abs(height), 1e-4))
        yield _marker(Marker.CUBE, (_BOARD_X, y, _BARS_Z + height / 2), size, colour)


def _status(snapshot: Snapshot) -> Iterator[Marker]:
    top = _BARS_Z + _BAR_REACH
    yield _text(snapshot.headline, (_BOARD_X, 0, top + 0.055), _WHITE, 1.4)
    if np.isfinite(surprise := snapshot.surprise[-1]):
        yield _text(f"surprise {surprise:.3f}", (_BOARD_X, 0, top + 0.025), _WHITE)


def _colour(primitive: int) -> Sequence[float]:
    return rgb(primitive_colour(primitive)) if primitive >= 0 else _GREY


def _points(places: Floats) -> list[Point]:
    return [Point(x=x, y=y, z=z) for x, y, z in places.tolist()]


def _turned(marker: Marker, pose: Floats) -> Marker:
    x, y, z, w = rotations.to_quaternions(pose[:3, :3], np.array([0, 0, 0, 1.0])).tolist()
    marker.pose.orientation = Quaternion(x=x, y=y, z=z, w=w)
    return marker


def _text(text: str, place: Any, colour: Sequence[float], size: float = 1.0) -> Marker:
    """rviz2 looks glyphs up byte by byte, and makes spaces far too wide unless scale.x is set."""
    height = size * _TEXT_HEIGHT
    marker = _marker(Marker.TEXT_VIEW_FACING, place, (_SPACE_SHARE * height, 0, height), colour)
    marker.text = in_ascii(text)
    return marker


def _marker(
    kind: int, place: Any, size: Sequence[float], colour: Sequence[float], alpha: float = 1.0
) -> Marker:
    marker = Marker(type=kind, color=_rgba(colour, alpha))
    marker.pose.position = Point(**dict(zip("xyz", map(float, place), strict=True)))
    marker.scale = Vector3(**dict(zip("xyz", map(float, size), strict=True)))
    return marker


def _rgba(colour: Sequence[float], alpha: float) -> ColorRGBA:
    return ColorRGBA(**dict(zip("rgb", map(float, colour), strict=True)), a=alpha)
