"""Where the higher level believes the things to rest."""

import math
from collections import deque
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from ff_model.relations.repertoire import NO_KIND, Repertoire
from ff_model.relations.situation import Situation
from ff_model.task.paths import Pose

if TYPE_CHECKING:
    from ff_description.scene import Thing


class Lookout:
    """A thing rests where its last `count` sightings agree, and stays there while it is hidden.

    Attributes:
        poses: Where each thing last rested.
        moving: The things that are seen, and not at rest.
        hidden: For how many steps each has not been seen.
    """

    def __init__(self, repertoire: Repertoire, count: int, shapes: Mapping[str, "Thing"]) -> None:
        self.poses: dict[str, Pose] = {}
        self.moving: set[str] = set()
        self.hidden: dict[str, int] = {}
        self._repertoire, self._count, self._shapes = repertoire, count, shapes
        self._recent: dict[str, deque[list[float]]] = {}
        self._kinds: dict[str, int] = {}

    def see(self, seen: Mapping[str, Pose]) -> None:
        """Take one step's sightings."""
        self.moving = set()
        self.hidden = {name: steps + 1 for name, steps in self.hidden.items()} | dict.fromkeys(
            seen, 0
        )
        for name, pose in seen.items():
            recent = self._recent.setdefault(name, deque(maxlen=self._count))
            recent.append(pose.place.tolist())
            wander = max(math.dist(recent[-1], each) for each in recent)
            if len(recent) < self._count or wander > self._repertoire.tolerance:
                self.moving.add(name)
            else:
                mean = [sum(axis) / self._count for axis in zip(*recent, strict=True)]
                self.poses[name] = Pose(np.array(mean), pose.turn)

    def assume(self, name: str, pose: Pose) -> None:
        """Take a pose on trust, until the thing is seen at rest again."""
        self.poses[name] = pose
        self._recent.pop(name, None)

    def situation(self) -> Situation:
        """The situation as it is believed to be."""
        for name, pose in self.poses.items():
            if self._kinds.get(name, NO_KIND) == NO_KIND:
                self._kinds[name] = self._repertoire.kind_of(name, pose.place[2], self._shapes)
        return Situation.of(self._repertoire, dict(self.poses), dict(self._kinds))
