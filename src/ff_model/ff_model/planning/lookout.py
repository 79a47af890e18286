"""Where the higher level believes the things to rest."""

import math
from collections import defaultdict, deque
from collections.abc import Mapping
from statistics import median
from typing import TYPE_CHECKING

import numpy as np

from ff_model.relations.repertoire import NO_KIND, Repertoire
from ff_model.relations.situation import Situation
from ff_model.task.paths import Pose

if TYPE_CHECKING:
    from ff_description.scene import Thing


class Lookout:
    """A thing rests where its last `count` sightings agree, and stays there while it is hidden.

    It must also be where it was `history` sightings ago, or one that is carried slowly would rest.

    Attributes:
        poses: Where each thing last rested.
        moving: The things that are seen, and not known to rest.
        disturbed: Those of them that have surely moved, whatever the tracker's noise.
        hidden: Those that were seen once, but not in the last step.
    """

    def __init__(
        self, repertoire: Repertoire, count: int, history: int, shapes: Mapping[str, "Thing"]
    ) -> None:
        self.poses: dict[str, Pose] = {}
        self.moving, self.disturbed, self.hidden = set[str](), set[str](), set[str]()
        self._repertoire, self._count, self._shapes = repertoire, count, shapes
        self._recent = defaultdict[str, deque[list[float]]](lambda: deque(maxlen=history))
        self._kinds: dict[str, int] = {}

    def see(self, seen: Mapping[str, Pose]) -> None:
        """Take one step's sightings."""
        self.moving, self.disturbed, self.hidden = set(), set(), self.poses.keys() - seen.keys()
        count, tolerance = self._count, self._repertoire.tolerance
        for name, pose in seen.items():
            self._recent[name].append(pose.place.tolist())
            places = list(self._recent[name])
            then, now = (
                [median(axis) for axis in zip(*own, strict=True)]
                for own in (places[:count], places[-count:])
            )
            wander = max(math.dist(now, each) for each in places[-count:])
            if math.dist(then, now) > tolerance:
                self.disturbed.add(name)
            if name in self.disturbed or len(places) < count or wander > tolerance:
                self.moving.add(name)
            else:
                self.poses[name] = Pose(np.array(now), pose.turn)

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
