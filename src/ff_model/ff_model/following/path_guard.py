"""Stopping a motion that goes to no thing, when a thing now lies in the hand's taught path."""

import numpy as np
from numpy.linalg import norm

from ff_model.arrays import Floats
from ff_model.following.setback import Setback
from ff_model.following.settings import FOLLOWING
from ff_model.task.task import Task


class PathGuard:
    """Watches the things of a task that has no keys.

    Attributes:
        waiting: After `check`, whether the arm must not move, as a thing is in its way.
    """

    def __init__(self, task: Task, imagining: bool) -> None:
        self.waiting, self._task, self._waited = False, task, 0
        paths = task.paths
        # A dry run does not wait. Otherwise the thing may be a glitch, or be taken away.
        self._patience = 0 if imagining else FOLLOWING.unseen_seconds * paths.rate
        self._steps_ahead = round(FOLLOWING.path_seconds * paths.rate)
        # What the lesson's hand passed closely, it may pass closely again.
        taught = norm(paths.places - paths.hand, axis=2).min(axis=1)
        self._clearances = [min(task.slip(i), gap / 2) for i, gap in enumerate(taught.tolist())]

    def check(self, measured: Floats, step: int) -> Setback | None:
        """Take a row of channels at a step. Returns a setback once it has waited in vain."""
        body, ahead = self._task.body, self._task.paths.hand[step : step + self._steps_ahead]
        blocking = [
            thing.name
            for thing, clearance in zip(body.roles.things, self._clearances, strict=True)
            if np.any(norm(ahead - body.position(measured, thing), axis=1) < clearance)
        ]
        self.waiting = bool(blocking)
        self._waited = self._waited + 1 if blocking else 0
        if self._waited <= self._patience:
            return None
        return Setback(f"{blocking[0]} lies in the hand's way, where no take had it")
