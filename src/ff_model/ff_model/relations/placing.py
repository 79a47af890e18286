"""Just where a move leaves its thing: on its target, at a free spot in it, or on the table."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.linalg import norm

from ff_model.arrays import Floats
from ff_model.errors import InputError
from ff_model.relations.repertoire import Move, Operator, Point, Repertoire
from ff_model.relations.settings import RELATIONS
from ff_model.relations.situation import Situation

_RING = np.exp(2j * np.pi * np.arange(12) / 12)[:, None].view(float)


def move_to(situation: Situation, number: int, thing: str, target: str, end: Floats) -> Move:
    """The move by an operator to an end, with the things that it may touch."""
    inside = [n for n in situation.poses if target in situation.beneath(n)]
    source = situation.supports.get(thing, "")
    touches = dict.fromkeys([source, *situation.loads.get(source, ()), *inside])
    seconds = situation.repertoire.operators[number].seconds
    way = np.array([situation.place(thing), end + situation.place(target) if target else end])
    return Move(
        number, thing, target, end, way, seconds, tuple(n for n in touches if n and n != thing)
    )


def onto(
    situation: Situation, number: int, thing: str, target: str, wish: Floats | None = None
) -> Move:
    """The move to a target. In one that holds several, it goes to a free spot near the `wish`."""
    repertoire = situation.repertoire
    operator, pose = repertoire.operators[number], situation.poses[target]
    end = operator.offset(pose.turn)
    if operator.shares:
        inside = [
            n for n in situation.poses if n not in (thing, target) and situation.holds(n, target)
        ]
        others = np.reshape([situation.place(n) - pose.place for n in inside], (-1, 3))
        near = end if wish is None else operator.offset(pose.turn, wish)
        end = _spot_among(repertoire, operator, others, end, operator.spread, near)
    return move_to(situation, number, thing, target, end)


def among(situation: Situation, number: int, thing: str, ends: Floats) -> Move:
    """The move to a free spot in the area of some (n, 3) places where things were gathered."""
    repertoire, middle = situation.repertoire, np.append(ends[:, :2].mean(axis=0), ends[:, 2].min())
    others = np.reshape([p.place for name, p in situation.poses.items() if name != thing], (-1, 3))
    spread = float(norm((ends - middle)[:, :2], axis=1).max())
    end = _spot_among(repertoire, repertoire.operators[number], others, middle, spread, middle)
    return move_to(situation, number, thing, "", end)


def _spot_among(
    repertoire: Repertoire,
    operator: Operator,
    others: Floats,
    middle: Floats,
    spread: float,
    near: Floats,
) -> Floats:
    """A free spot within `spread` of a middle, or else one on top of the (n, 3) others."""
    spots = np.vstack([middle[:2], *(middle[:2] + share * spread * _RING for share in (0.5, 1))])
    spot, room = _freest(spots, others, operator.room, norm(spots - near[:2], axis=1))
    layer = operator.layer(repertoire.tolerance)
    under = others[norm(others[:, :2] - spot, axis=1) < layer]
    if room < (1 + RELATIONS.least_room) / 2 * operator.room and len(under):
        # A heap is steadiest with each thing on the very middle of the topmost.
        return np.add(under[under[:, 2].argmax()], [0, 0, layer])
    return np.append(spot, middle[2])


def aside(
    situation: Situation,
    number: int,
    thing: str,
    avoided: Sequence[Floats] = (),
    wish: Floats | None = None,
) -> Move:
    """The move to a free place on the table, near the `wish` or the thing, clear of `avoided`.

    Raises InputError if there is none.
    """
    repertoire = situation.repertoire
    room = repertoire.operators[number].room
    spots, doubts = _spots(repertoire.places, room)
    others = [pose.place for name, pose in situation.poses.items() if name != thing]
    near = (situation.place(thing) if wish is None else wish)[:2]
    if wish is not None:
        spots, doubts = np.vstack([near, spots]), np.append(0, doubts)
    costs = norm(spots - near, axis=1) + doubts
    spot, left = _freest(spots, np.reshape([*others, *avoided], (-1, 3)), room, costs)
    if left < RELATIONS.least_room * room:
        raise InputError(f"There is no free place for {thing} where the lessons had things.")
    height = repertoire.kinds[situation.kinds[thing]].height
    return move_to(situation, number, thing, "", np.append(spot, height))


def _freest(spots: Floats, others: Floats, room: float, costs: Floats) -> tuple[Floats, float]:
    """The cheapest of (n, 2) spots with ample room to (m, 3) others, and the room that it has."""
    gaps = (spots[:, None] - others[:, :2]).view(complex)
    left = np.abs(gaps).min(axis=(1, 2), initial=1.25 * room)
    best = int((left - RELATIONS.nearness * costs).argmax())
    return spots[best], float(left[best])


@lru_cache(maxsize=8)
def _spots(places: tuple[Point, ...], room: float) -> tuple[Floats, Floats]:
    """Spots on the table, (n, 2), and a cost for how far each is from where a thing was seen."""
    seen = np.reshape(places, (-1, 3))[:, :2]
    spots = np.vstack([seen, *(seen + room * each for each in _RING[::2])])
    # A spot between such places is within reach too, but one beyond them may not be.
    outside = np.maximum(spots @ _RING.T - (seen @ _RING.T).max(axis=0), 0).max(axis=1)
    return spots, outside / RELATIONS.nearness
