"""In place of the working memory: a bias that a person holds, or blends, by hand."""

from collections.abc import Mapping, Sequence

import numpy as np

from ff_model.control.signals import FASTEST, SLOWEST, BottomUp, TopDown
from ff_model.rnn.regression import Rule
from ff_model.settings import require_within
from ff_model.skills.library import SkillLibrary


class HeldBias:
    """Runs the lower level once under a bias, of -1 to 1 for each PB unit, and then rests.

    A change acts at once during a run. After the run, a change starts another. `speed` is relative
    to the lessons.
    """

    behaviour, summary, finished = "", "", False

    def __init__(self, model: SkillLibrary, bias: Sequence[float], speed: float = 1.0) -> None:
        require_within("speed", speed, SLOWEST, FASTEST)
        self._model, self._speed, self._changes = model, speed, model.expectations.changes
        self._run = self._cursor = 0
        self.rule: Rule | None = None
        self._start_run(bias)

    @property
    def progress(self) -> float:
        return self._cursor / len(self._schedule)

    def hold(self, bias: Sequence[float]) -> None:
        """Raises InputError, and changes nothing, if the model has no such bias."""
        primitive = self._model.under(bias)[0].primitive[0]
        if self._cursor < len(self._schedule):
            self._schedule.bias[:], self._schedule.primitive[:] = bias, primitive
        elif not np.array_equal(bias, self._schedule.bias[0]):
            self._start_run(bias)

    def respect(self, max_speeds: Mapping[str, float]) -> None:
        """Slow down until the quickest motion that was taught would pass no limit."""
        self._speed = min(self._speed, self._model.speed_within(self._changes, max_speeds))

    def plan(self) -> TopDown:
        """The whole run. Nothing is expected of the senses."""
        indices = np.full(len(self._schedule), -1)
        return TopDown(
            run=self._run,
            join=0,
            start=self._start,
            first=0,
            schedule=self._schedule,
            indices=indices,
            speed=self._speed,
        )

    def update(self, evidence: BottomUp) -> None:
        """Take the lower level's report."""
        if evidence.run == self._run:
            self._cursor = evidence.cursor

    def _start_run(self, bias: Sequence[float]) -> None:
        self._schedule, start = self._model.under(bias)
        self._start = np.pad(start, (0, self._model.lower.sizes.context))
        self._run, self._cursor = self._run + 1, 0
