"""The report that a motion cannot go on as planned."""

import math
from typing import NamedTuple


class Setback(NamedTuple):
    """The motion cannot go on as it is, for this `reason`, but could from the step `resume`.

    Without a reason nothing has failed, and without a step nothing helps. `miss` is how far the
    outcome is from holding, in its tolerances.
    """

    reason: str
    resume: int = -1
    miss: float = math.inf
