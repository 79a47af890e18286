"""Planning: a search through imagined situations for the moves that bring a goal about."""

import heapq
import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import count

import numpy as np
from numpy.typing import ArrayLike

from ff_model.arrays import Floats
from ff_model.errors import InputError
from ff_model.relations.placing import aside, move_to, onto
from ff_model.relations.repertoire import NO_KIND, Move
from ff_model.relations.settings import RELATIONS
from ff_model.relations.situation import Situation

Wanted = Mapping[str, str | ArrayLike]
"""For each thing, another to be on or in, or a place: x, y and perhaps z."""


class Goal:
    """An outcome that is asked for. Raises InputError if it is malformed or contradicts itself.

    Attributes:
        things: All that it names.
    """

    def __init__(self, wanted: Wanted) -> None:
        if not isinstance(wanted, Mapping) or not wanted:
            raise InputError("A goal maps at least one thing to another thing, or to a place.")
        self._onto = {thing: to for thing, to in wanted.items() if isinstance(to, str)}
        self._at = {
            thing: _place(thing, to) for thing, to in wanted.items() if thing not in self._onto
        }
        self.things = tuple(dict.fromkeys([*wanted, *self._onto.values()]))
        for thing in self._onto:
            chain = [thing]
            while (below := self._onto.get(chain[-1])) and len(chain) <= len(wanted):
                chain.append(below)
                if below == thing:
                    raise InputError(f"The goal has {' on '.join(chain)}, which cannot be.")

    def __str__(self) -> str:
        places = {thing: ",".join(f"{v:g}" for v in at) for thing, at in self._at.items()}
        return " ".join(f"{thing}={to}" for thing, to in (self._onto | places).items())

    def plan(
        self, situation: Situation, made: Sequence[Move], held: str, avoided: Sequence[Floats]
    ) -> list[Move]:
        """The moves from a situation, with none if the goal holds. See `Chooser`."""
        return _Search(situation, self._onto, self._at, avoided).run(held)


def parse_goal(entries: Sequence[str]) -> Wanted:
    """The goal in words such as red=blue and green=0.2,0.1."""
    wanted: dict[str, str | list[float]] = {}
    for entry in entries:
        thing, _, to = (part.strip() for part in entry.partition("="))
        if not (thing and to) or thing in wanted:
            raise InputError(
                f"Name each thing once, as in red=blue or green=0.2,0.1: not {entry!r}."
            )
        try:
            wanted[thing] = [float(number) for number in to.split(",")] if "," in to else to
        except ValueError as error:
            raise InputError(
                f"The place in {entry!r} must be numbers, with commas between."
            ) from error
    return wanted


def _place(thing: str, given: ArrayLike) -> Floats:
    try:
        place = np.array(given, float)
    except (TypeError, ValueError):
        place = np.empty(0)
    if place.shape not in ((2,), (3,)) or not np.isfinite(place).all():
        raise InputError(
            f"The goal of {thing} must be a thing, or x, y and perhaps z: not {given!r}."
        )
    return place


class _Search:
    """Best-first. A move that settles a thing is never regretted, so only the others branch."""

    def __init__(
        self,
        start: Situation,
        targets: Mapping[str, str],
        places: Mapping[str, Floats],
        avoided: Sequence[Floats],
    ) -> None:
        self._start, self._repertoire = start, start.repertoire
        self._onto, self._at = dict(targets), dict[str, Floats]()
        for thing in sorted(places, key=lambda thing: places[thing][2:].sum()):
            self._read_place(thing, places)
        self._avoided = [*avoided, *self._at.values()]
        self._claims: dict[str, str] = {}
        for thing, target in self._onto.items():
            operator = start.operator(thing, target)
            if operator is None and not start.holds(thing, target):
                raise InputError(
                    f"No lesson shows a thing like {thing} put on or in one like {target}."
                )
            if (
                not (operator and operator.shares)
                and self._claims.setdefault(target, thing) != thing
            ):
                raise InputError(
                    f"The goal has both {self._claims[target]} and {thing} at {target}, "
                    "and no lesson shows such a thing holding two."
                )

    def _read_place(self, thing: str, places: Mapping[str, Floats]) -> None:
        """A place is on the table, or else on top of what will lie beneath it."""
        start, repertoire, place = self._start, self._repertoire, places[thing]
        kind = start.kinds[thing]
        height = repertoire.kinds[kind].height if kind != NO_KIND else start.place(thing)[2]
        if len(place) == 2 or abs(place[2] - height) < repertoire.tolerance:
            self._at[thing] = there = np.append(place[:2], height)
            if math.dist(there, start.place(thing)) > repertoire.size and not repertoire.is_near(
                there
            ):
                raise InputError(f"The place for {thing} is far beyond where the lessons went.")
            for other, at in self._at.items():
                if other != thing and math.dist(at[:2], place[:2]) < repertoire.tolerance:
                    raise InputError(f"The goal has both {other} and {thing} at one place.")
            return
        for other in (
            name
            for name in start.poses
            if name != thing and name not in self._onto.keys() - places.keys()
        ):
            below = self._at.get(other, places.get(other, start.place(other)))
            operator = start.operator(thing, other)
            if (
                operator
                and len(below) == 3
                and math.dist(below + operator.end, place) < repertoire.reach(operator)
            ):
                self._onto[thing] = other
                return
        raise InputError(
            f"Nothing would bear {thing} at a height of {place[2]:g}. "
            f"On the table it is at {height:.3g}."
        )

    def run(self, held: str) -> list[Move]:
        """The moves, of which the first is of the thing that is `held`, if any."""
        order, seen = count(), set()
        queue = [(0, next(order), self._start, list[Move]())]
        while queue:
            _, _, situation, moves = heapq.heappop(queue)
            first = held if not moves else ""
            unsettled = [first] if first else self._unsettled(situation)
            if not unsettled:
                return moves
            for move in self._moves(situation, unsettled, bool(first)):
                following = situation.after(move)
                moved = frozenset(each.thing for each in (*moves, move))
                key = (
                    frozenset(following.supports.items()),
                    moved,
                    frozenset(left := self._unsettled(following)),
                )
                if key not in seen and len(moves) < RELATIONS.most_moves:
                    seen.add(key)
                    # Counting what is left twice finds a short plan far sooner than the shortest.
                    cost = len(moves) + 2 * len(left)
                    heapq.heappush(queue, (cost, -next(order), following, [*moves, move]))
        raise InputError("No sequence of the moves that were shown brings that goal about.")

    def _unsettled(self, situation: Situation) -> list[str]:
        """The things that must still be moved."""
        wrong = {name for name in situation.poses if self._is_wrong(situation, name)}
        unsettled = []
        for name in situation.poses:
            below = (u for u in situation.beneath(name) if not self._lifts_load(u))
            if name in wrong or not wrong.isdisjoint(below):
                unsettled.append(name)
        return unsettled

    def _is_wrong(self, situation: Situation, name: str) -> bool:
        if name in self._onto:
            return not situation.holds(name, self._onto[name])
        if name in self._at:
            return math.dist(situation.place(name), self._at[name]) > self._repertoire.tolerance
        claimed = self._claims.get(situation.supports.get(name, ""), name) != name
        return claimed or any(self._is_at(situation, name, thing) for thing in self._at)

    def _is_at(self, situation: Situation, name: str, thing: str) -> bool:
        """Whether a thing is in the way at the place to which another must still go."""
        place, repertoire = self._at[thing], self._repertoire
        number = repertoire.anywhere(situation.kinds[thing])
        if name == thing or number is None or not self._is_wrong(situation, thing):
            return False
        # What cannot be moved is in the way only if it takes up the very place.
        movable = repertoire.anywhere(situation.kinds[name]) is not None
        room = repertoire.operators[number].room * (1 + movable * RELATIONS.least_room) / 2
        return math.dist(situation.place(name)[:2], place[:2]) < room

    def _lifts_load(self, name: str) -> bool:
        kind = self._start.kinds[name]
        return any(each.lifts_load for each in self._repertoire.operators if each.thing == kind)

    def _moves(self, situation: Situation, unsettled: list[str], held: bool) -> Iterator[Move]:
        clear = [n for n in unsettled if held or not situation.loads[n] or self._lifts_load(n)]
        waiting = self._unsettled(situation) if held else unsettled
        for name in clear:
            if move := self._settling(situation, name, waiting):
                yield move
                return
        for name in clear:
            blocks = any(self._is_at(situation, name, thing) for thing in self._at)
            if held or blocks or name in situation.supports:
                yield aside(situation, self._anywhere(name), name, self._avoided)

    def _settling(self, situation: Situation, name: str, unsettled: list[str]) -> Move | None:
        """The move after which a thing may stay, if it can be made now."""
        if target := self._onto.get(name):
            number = self._repertoire.onto(situation.kinds[name], situation.kinds[target])
            if number is None:
                raise InputError(f"No lesson shows how to put {name} back on {target}.")
            full = situation.loads[target] and not self._repertoire.operators[number].shares
            return None if full or target in unsettled else onto(situation, number, name, target)
        if name not in self._at:
            return aside(situation, self._anywhere(name), name, self._avoided)
        if any(self._is_at(situation, other, name) for other in unsettled):
            return None
        return move_to(situation, self._anywhere(name), name, "", self._at[name])

    def _anywhere(self, name: str) -> int:
        number = self._repertoire.anywhere(self._start.kinds[name])
        if number is None:
            raise InputError(
                f"{name} must be moved, and no lesson shows how to move a thing like it."
            )
        return number
