"""A snapshot as markers for rviz, laid out over the table."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker

from ff_description.scene import Scene
from ff_interfaces.msg import Tracks
from ff_model.arrays import Floats
from ff_ros.topics.channels import TABLE
from ff_viz.colours import primitive_colour, rgb
from ff_viz.live.snapshot import Snapshot, Trajectory, segments_of
from ff_viz.names import in_ascii, shortened

# Metres. The bars and the text stand at the table's far edge, as the shipped layout sees it.
_BOARD_X, _BARS_Z, _BAR_REACH, _BARS_WIDTH = 0.43, 0.055, 0.035, 0.36
_TEXT_HEIGHT, _SPACE_SHARE = 0.016, 0.6
_MOST_IN_KEY, _KEY_PITCH = 6, 0.06
_WHITE, _GREY = (1.0, 1.0, 1.0), (0.7, 0.7, 0.7)


def draw_markers(snapshot: Snapshot, tracks: Tracks, scene: Scene) -> list[Marker]:
    """The markers for a snapshot and the latest tracks. Ids count from 0 in each namespace.

    `scene` gives the sizes and the colours of the marks.
    """
    layers = {
        "marks": _marks(snapshot, tracks, scene),
        "past": _line(snapshot, snapshot.recalled, width=0.002),
        "plan": _plan(snapshot, snapshot.ahead),
        "key": _key(snapshot, snapshot.ahead),
        "rivals": _rivals(snapshot),
        "pb": _bars(snapshot),
        "status": _status(snapshot),
    }
    markers = []
    for namespace, layer in layers.items():
        for number, marker in enumerate(layer):
            marker.ns, marker.id = namespace, number
            markers.append(marker)
    return markers


def _marks(snapshot: Snapshot, tracks: Tracks, scene: Scene) -> Iterator[Marker]:
    on_table = tracks.header.frame_id == TABLE
    places = zip(tracks.names, tracks.x, tracks.y, strict=False) if on_table else ()
    seen = {name: (x, y) for name, x, y in places if np.isfinite(x + y)}
    hand, mark = (
        snapshot.hand_path(snapshot.recalled.take(slice(-1, None)))[0],
        seen.pop("hand", None),
    )
    if not np.isfinite(hand).all() and mark is not None:
        hand = np.array([*mark, scene.hand_height])
    if np.isfinite(hand).all():
        yield _marker(Marker.SPHERE, hand, [0.018] * 3, scene.hand_mark_colour)
    size = [2 * scene.object_radius, 2 * scene.object_radius, scene.object_height]
    for name, (x, y) in seen.items():
        colour = scene.object_colour if name == "object" else _GREY
        yield _marker(Marker.CYLINDER, (x, y, size[2] / 2), size, colour, 0.8)
        yield _text(name, (x, y, size[2] + _TEXT_HEIGHT), _GREY, 0.7)


def _line(
    snapshot: Snapshot, trajectory: Trajectory, width: float, alpha: float = 1.0
) -> Iterator[Marker]:
    path = snapshot.hand_path(trajectory)
    known = np.flatnonzero(np.isfinite(path).all(axis=1))
    if len(known) > 1:
        line = _marker(Marker.LINE_STRIP, (0, 0, 0), (width, 0, 0), _WHITE, alpha)
        yield _through(line, path[known], trajectory.primitive[known].tolist())


def _plan(snapshot: Snapshot, trajectory: Trajectory) -> Iterator[Marker]:
    """A bead for each step, so that the future differs from the past by more than colour."""
    path = snapshot.hand_path(trajectory)
    known = np.flatnonzero(np.isfinite(path).all(axis=1))
    if not len(known):
        return
    beads = _marker(Marker.SPHERE_LIST, (0, 0, 0), [0.006] * 3, _WHITE)
    yield _through(beads, path[known], trajectory.primitive[known].tolist())


def _key(snapshot: Snapshot, trajectory: Trajectory) -> Iterator[Marker]:
    """The primitives to come, in a row before the bars. On the path their names would collide."""
    names = snapshot.model.primitives.names if snapshot.model else ()
    coming = list(segments_of(trajectory.primitive))[:_MOST_IN_KEY]
    x = _BOARD_X - 0.045
    if coming:
        yield _text("plan", (x, _KEY_PITCH * len(coming) / 2 + 0.02, 0), _WHITE, 0.9)
    for slot, (_, _, primitive) in enumerate(coming):
        y = _KEY_PITCH * ((len(coming) - 1) / 2 - slot)
        yield _marker(Marker.CUBE, (x, y, 0), (0.012, 0.9 * _KEY_PITCH, 0.002), _colour(primitive))
        yield _text(shortened(names[primitive], 9), (x - 0.02, y, 0), _WHITE, 0.75)


def _rivals(snapshot: Snapshot) -> Iterator[Marker]:
    for rival in snapshot.rivals:
        yield from _line(snapshot, rival, width=0.0015, alpha=0.3)


def _bars(snapshot: Snapshot) -> Iterator[Marker]:
    """Each unit rises or falls from a shelf, in the colour of the primitive in force."""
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


def _through(marker: Marker, path: Floats, primitives: list[int]) -> Marker:
    colours = {each: _rgba(_colour(each), marker.color.a) for each in set(primitives)}
    marker.points = [Point(x=x, y=y, z=z) for x, y, z in path.tolist()]
    marker.colors = [colours[primitive] for primitive in primitives]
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
