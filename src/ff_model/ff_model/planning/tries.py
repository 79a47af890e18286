"""How often a goal tries again."""

import math

from ff_model.errors import InputError
from ff_model.following.setback import Setback

_TRIES = 5
# Even going back for a thing that was only moved must end some time.
_RETURNS = 20
# Of the least miss so far: a try that gets this much nearer is not counted.
_GAINED = 0.7


class Tries:
    """The setbacks of one lap. `failed` counts those in which something went wrong."""

    def __init__(self) -> None:
        self.failed = self._counted = self._returns = 0
        self._least_miss = math.inf

    def take(self, setback: Setback) -> None:
        """Raises InputError with the reason if there is to be no other try."""
        self._returns += 1
        if setback.reason:
            self.failed += 1
            self._counted += not setback.miss < _GAINED * self._least_miss < math.inf
            self._least_miss = min(self._least_miss, setback.miss)
        if setback.resume < 0 or self._counted >= _TRIES or self._returns > _RETURNS:
            again = f" after {self.failed} tries" * (self.failed > 1)
            raise InputError(f"Stopped{again}: {setback.reason or 'the things keep moving'}.")
