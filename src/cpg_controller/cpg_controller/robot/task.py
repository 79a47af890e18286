"""What a program is to do: which buttons to press, and when."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ff_model.arrays import Floats, interpolate

# The share of a stroke in which it speeds up, and that in which it slows down.
_RAMP = 0.25


@dataclass(frozen=True)
class ButtonTask:
    """A run starts at the first button and is back there after `duration` seconds.

    `places` is (buttons, 2), in metres. They may all be moved by up to `largest_shift` in x and
    in y. While a mark is followed, they are moved by as much as it is from `centre`.
    """

    name: str
    buttons: tuple[str, ...]
    places: Floats
    times: Floats
    duration: float
    largest_shift: float
    centre: Floats
    follow: str = ""

    @property
    def strokes(self) -> int:
        """One from each button to the next, and one back to the first."""
        return len(self.buttons)

    def path(self, progress: Floats) -> Floats:
        """The (n, 2) places on the straight way between the buttons, after (n,) strokes."""
        return interpolate(progress, np.arange(self.strokes + 1.0), self._tour)

    def progress(self, times: Floats) -> Floats:
        """How many strokes are done at some times of a run. Each begins and ends at rest."""
        even = np.interp(times, [*self.times, self.duration], np.arange(self.strokes + 1))
        done, part = np.divmod(even, 1)
        speeding, slowing = np.minimum(part, _RAMP), np.minimum(1 - part, _RAMP)
        ramps = (speeding**2 + _RAMP**2 - slowing**2) / (2 * _RAMP)
        return done + (ramps + np.clip(part - _RAMP, 0, 1 - 2 * _RAMP)) / (1 - _RAMP)

    @cached_property
    def _tour(self) -> Floats:
        return np.vstack([self.places, self.places[0]])
