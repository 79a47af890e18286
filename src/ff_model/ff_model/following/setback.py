"""The report that a motion cannot go on as planned."""

import math
from typing import NamedTuple


class Setback(NamedTuple):
    """The motion cannot go on as it is.

    Attributes:
        reason: What has failed. It is empty if nothing has, as when a thing was only moved.
        resume: The step from which to go on, or -1 if nothing helps.
        miss: How far the outcome is from holding, in its tolerances.
    """

    reason: str
    resume: int = -1
    miss: float = math.inf
