"""How often a goal tries again."""

import math

from ff_model.errors import InputError
from ff_model.following.setback import Setback
from ff_model.planning.settings import PLANNING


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
            self._counted += (
                not setback.miss < PLANNING.progress_share * self._least_miss < math.inf
            )
            self._least_miss = min(self._least_miss, setback.miss)
        if (
            setback.resume < 0
            or self._counted >= PLANNING.tries
            or self._returns > PLANNING.setbacks
        ):
            again = f" after {self.failed} tries" * (self.failed > 1)
            raise InputError(f"Stopped{again}: {setback.reason or 'the things keep moving'}.")
