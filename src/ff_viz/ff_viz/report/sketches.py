"""The geometry of the report's inline drawings: cards, the graph of primitives, the animation."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import cv2
import numpy as np
from matplotlib.colors import to_hex

from ff_model.arrays import Floats
from ff_model.data.channels import PoseColumns
from ff_model.data.recording import bridge_gaps
from ff_model.levels.demonstration import some_uses, uses
from ff_model.model import Model
from ff_viz.plots.timeline import Timeline
from ff_viz.report.scenes import shapes

SIZE = 100.0
"""A path is drawn in a box of this width."""

_MARGIN = 8.0
_MOST_POINTS = 40
# On a ring of more primitives than this, the arrows bow inwards by this share of its radius.
_FEW, _BOW = 12, 0.16
NODE_RADIUS = 17.0


class Plane:
    """Lays states out flat: the hand from above, or else their two main directions."""

    def __init__(self, model: Model, states: Floats) -> None:
        self.from_above = model.body.has_hand
        self.things = model.body.roles.things if self.from_above else ()
        self._model = model
        main = np.linalg.svd(states - states.mean(axis=0), full_matrices=False)[2][:2]
        self._main = np.pad(main, [(0, 2 - len(main)), (0, 0)]).T
        flat = np.vstack([self._flat(states, thing) for thing in (None, *self.things)])
        self._low, extent = flat.min(axis=0), np.ptp(flat, axis=0)
        self.scale = (SIZE - 2 * _MARGIN) / max(float(extent.max()), 1e-9)
        self.height = max(0.5 * SIZE, 2 * _MARGIN + self.scale * float(extent[1]))
        self._corner = (np.array([SIZE, self.height]) - self.scale * extent) / 2

    def points(self, states: Floats, thing: PoseColumns | None = None) -> Floats:
        """The (steps, 2) places in the box of the hand, or of a thing, in scaled states."""
        return (self._corner + self.scale * (self._flat(states, thing) - self._low)).round(1)

    def _flat(self, states: Floats, thing: PoseColumns | None) -> Floats:
        if not self.from_above:
            return states @ self._main
        body, values = self._model.body, self._model.scaling.unscale(states)
        return _from_above(body.position(values, thing) if thing else body.hand(values)[0])


def _from_above(places: Floats) -> Floats:
    """x points up the page, and y to the left."""
    return -places[:, [1, 0]]


@dataclass(frozen=True)
class Card:
    """One primitive. Each path is a list of points, and `uses` counts by behaviour."""

    primitive: int
    seconds: tuple[float, float, float]
    uses: Counter[str]
    paths: list[list[list[float]]]
    program: bool


def cards(model: Model, plane: Plane) -> list[Card]:
    """The least, the typical and the greatest duration, and the paths that were taught."""
    made = []
    for primitive, typical in enumerate(model.primitives.durations.tolist()):
        own = list(uses(model.lessons, primitive))
        steps = [use.segment.duration for use in own] or [typical]
        counts = Counter(use.lesson.name or "(removed)" for use in own)
        for name in _composed(model):
            counts.update(name for chunk in model.plan(name) if chunk.primitive == primitive)
        paths = []
        for lesson, (start, end, _), _ in some_uses(model.lessons, primitive):
            rows = np.linspace(start, end, min(_MOST_POINTS, end - start + 1)).round().astype(int)
            paths.append(plane.points(lesson.bridged[rows]).tolist())
        seconds = min(steps) / model.rate, typical / model.rate, max(steps) / model.rate
        made.append(Card(primitive, seconds, counts, paths, primitive in model.programs))
    return made


def succession(model: Model) -> dict[str, Any]:
    """The primitives on a ring, and an arrow from each to those that have followed it."""
    orders = [lesson.order for lesson in model.lessons]
    orders += [tuple(chunk.primitive for chunk in model.plan(name)) for name in _composed(model)]
    counts = Counter(pair for order in orders for pair in pairwise(order))
    # In the order of first use, most arrows join neighbours.
    ring = list(dict.fromkeys([*sum(orders, ()), *range(len(model.primitives.names))]))
    radius = min(330.0, max(130.0, 18.0 * len(ring))) + 7.0 * max(0, len(ring) - 30)
    turns = np.exp(2j * np.pi * (np.arange(len(ring)) / len(ring) - 0.25))
    outward = dict(zip(ring, turns.tolist(), strict=True))
    arrows = []
    for (a, b), count in counts.items():
        start, end = radius * outward[a], radius * outward[b]
        if a == b:
            bends = [start - 4 * NODE_RADIUS * outward[a] * np.exp(1j * t) for t in (-0.6, 0.6)]
        else:
            # Bowed inwards, or it would run behind the nodes between its ends.
            inwards = 1 - _BOW * (len(ring) > _FEW)
            bends = [inwards * (start + (end - start) * (share + 0.1j)) for share in (1 / 3, 2 / 3)]
        start, end = (
            at + gap * (bend - at) / abs(bend - at)
            for at, bend, gap in ((start, bends[0], NODE_RADIUS), (end, bends[1], NODE_RADIUS + 6))
        )
        curve = [f"{point.real:.1f},{point.imag:.1f}" for point in (start, *bends, end)]
        middle = (start + 3 * sum(bends) + end) / 8
        arrows.append({"from": a, "to": b, "count": count, "curve": curve, "middle": middle})
    return {"radius": radius, "outward": outward, "arrows": arrows, "node": NODE_RADIUS}


def film(model: Model, run: Timeline) -> dict[str, Any]:
    """What the page's script needs to play a run."""
    states = bridge_gaps(model.scaled(run.recording))
    plane, primitive = Plane(model, states), np.full(len(states), -1)
    for segment in run.segments:
        primitive[segment.start : segment.end + 1] = segment.primitive
    return {
        "rate": model.rate,
        "height": plane.height,
        "scale": plane.scale,
        "hand": plane.points(states).tolist(),
        "things": [_film_thing(model, plane, states, each) for each in plane.things],
        "primitive": primitive.tolist(),
        "behaviour": list(run.behaviours) or [run.recording.name],
        "names": model.primitives.names,
        "codes": model.primitives.codes.tolist(),
    }


def _film_thing(model: Model, plane: Plane, states: Floats, columns: PoseColumns) -> dict[str, Any]:
    """A thing's outline from above, and at each step its place and its clockwise degrees."""
    thing = shapes(model)[columns.name]
    corners = plane.scale * _from_above(np.vstack(thing.outline))
    turns = model.body.rotation(model.scaling.unscale(states), columns)
    yaws = np.zeros(len(states)) if turns is None else np.arctan2(turns[:, 1, 0], turns[:, 0, 0])
    return {
        "name": columns.name,
        "outline": cv2.convexHull(corners.astype(np.float32))[:, 0].astype(float).round(1).tolist(),
        "colour": to_hex(thing.colour),
        "path": np.c_[plane.points(states, columns), -np.degrees(yaws).round()].tolist(),
    }


def _composed(model: Model) -> list[str]:
    taught = {lesson.name for lesson in model.lessons}
    return [name for name in model.behaviours if name not in taught]
