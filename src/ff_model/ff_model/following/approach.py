"""Keeping the first approach from swinging out, when its thing lies nearer than was taught."""

import math
from typing import NamedTuple

import numpy as np

from ff_model.arrays import Floats
from ff_model.task.frames import Frame
from ff_model.task.settings import TASK
from ff_model.task.task import Task


class Approach(NamedTuple):
    """The way to the first grasp. High above a thing, it does not matter from which side it comes.

    Attributes:
        start: (3,), where the hand set out.
        goal: (3,), where the lesson's hand arrived.
        end: The step at which it did.
        landing: How far from there, across the table, it was once it had come down.
    """

    start: Floats
    goal: Floats
    end: int
    landing: float

    @classmethod
    def of(cls, task: Task, start: Floats) -> "Approach | None":
        """It is None unless the task begins with a grasp."""
        key = task.keys[1] if len(task.keys) > 1 else None
        if not (key and key.handling and key.handling.grasp):
            return None
        goal = task.paths.hand[key.step]
        way = task.paths.hand[: key.step + 1] - goal
        low = way[way[:, 2] <= TASK.touch * task.paths.size]
        return cls(start, goal, key.step, float(np.hypot(low[:, 0], low[:, 1]).max()))

    def drawn_in(self, place: Floats, frame: Frame) -> Floats:
        """A target, no further from the goal in its present `frame` than the hand has to be."""
        goal = frame.apply(self.goal)
        furthest = max(self.landing, math.dist(self.start[:2], goal[:2]))
        if (away := math.dist(place[:2], goal[:2])) <= furthest:
            return place
        return np.append(goal[:2] + (place - goal)[:2] * furthest / away, place[2])
