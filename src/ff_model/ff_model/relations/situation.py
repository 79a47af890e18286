"""Where the things lie and what rests on what, and how a move changes that."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from ff_model.arrays import Floats
from ff_model.relations.repertoire import Move, Operator, Repertoire
from ff_model.task.paths import Pose


@dataclass(frozen=True)
class Situation:
    """The things that have been seen.

    Attributes:
        repertoire: What can be done with them.
        poses: By name.
        kinds: The number of each one's kind.
        supports: For each that is not on the table, what it is on or in.
    """

    repertoire: Repertoire
    poses: Mapping[str, Pose]
    kinds: Mapping[str, int]
    supports: Mapping[str, str]

    @classmethod
    def of(
        cls, repertoire: Repertoire, poses: Mapping[str, Pose], kinds: Mapping[str, int]
    ) -> "Situation":
        """The situation in which things have these poses."""
        bare, supports = cls(repertoire, poses, kinds, {}), dict[str, str]()
        for name in sorted(poses, key=lambda name: poses[name].place[2]):
            found = replace(bare, supports=supports)
            # Things of no height could otherwise each lie in the other.
            below = [u for u in poses if u != name and name not in found.beneath(u)]
            gaps = {
                u: math.dist(bare.place(name), bare.place(u)) for u in below if bare.is_on(name, u)
            }
            if gaps:
                supports[name] = min(gaps, key=gaps.__getitem__)
        return replace(bare, supports=supports)

    def place(self, name: str) -> Floats:
        return self.poses[name].place

    def operator(self, thing: str, target: str) -> Operator | None:
        """The operator that takes one thing on or into another, if there is any."""
        number = self.repertoire.onto(self.kinds[thing], self.kinds[target])
        return None if number is None else self.repertoire.operators[number]

    def is_on(self, thing: str, target: str) -> bool:
        """Whether a thing lies on or in another. In a container it may be heaped on others."""
        repertoire, operator = self.repertoire, self.operator(thing, target)
        offset = self.place(thing) - self.place(target)
        if operator is None:
            x, y, z = offset.tolist()
            return 2 * repertoire.band < z and math.hypot(x, y) < min(z, 2 * repertoire.tolerance)
        x, y, z = (offset - operator.offset(self.poses[target].turn)).tolist()
        level = (
            z > -repertoire.tolerance
            if repertoire.contains(operator)
            else abs(z) < operator.end[2] / 2
        )
        return bool(level and math.hypot(x, y) < repertoire.reach(operator))

    def beneath(self, name: str) -> Iterator[str]:
        """What a thing rests on, what that rests on, and so on."""
        while name := self.supports.get(name, ""):
            yield name

    @cached_property
    def loads(self) -> dict[str, list[str]]:
        """For each thing, those that lie right on or in it."""
        loads: dict[str, list[str]] = {name: [] for name in self.poses}
        for name, support in self.supports.items():
            loads[support].append(name)
        return loads

    def holds(self, thing: str, target: str) -> bool:
        """Whether a thing is where an operator to a target would leave it."""
        operator = self.operator(thing, target)
        if operator and self.repertoire.contains(operator):
            return target in self.beneath(thing) or self.is_on(thing, target)
        return self.supports.get(thing) == target

    def after(self, move: Move) -> "Situation":
        """The forward model: the situation that a move brings about."""
        end = move.end + self.place(move.target) if move.target else move.end
        shift, poses = end - self.place(move.thing), dict(self.poses)
        for name, pose in self.poses.items():
            if name == move.thing or move.thing in self.beneath(name):
                poses[name] = Pose(pose.place + shift, pose.turn)
        supports = {name: own for name, own in self.supports.items() if name != move.thing}
        if move.target:
            supports[move.thing] = move.target
        return Situation(self.repertoire, poses, self.kinds, supports)
