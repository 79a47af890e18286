"""The constants that shape how the higher level plans, tries again and gives up."""

from typing import NamedTuple


class PlanningSettings(NamedTuple):
    """One set serves every model."""

    horizon_seconds: float = 1.5
    """How far a plan reaches ahead, so that the lower level goes on if the next one is late."""

    replan_steps: int = 12
    """A plan is made anew after this many steps, and not in every period, to save time."""

    held_seconds: float = 10.0
    """A goal fails if something holds the arm back for longer than a person's touch would."""

    disturbed_seconds: float = 30.0
    """A plan waits this long for a person to put one of its things down again."""

    stalled_seconds: float = 40.0
    """A goal fails if the motion waits for this long, which is ample for a distant start."""

    settle_seconds: float = 0.3
    """A goal is finished once the arm has been on its target for this long."""

    cyclic_gap: float = 0.15
    """In half ranges: a behaviour that ends further from its start returns there to repeat."""

    tries: int = 5
    """A goal fails after this many failed tries. By then it has varied its tactics."""

    setbacks: int = 20
    """A goal fails after this many setbacks, so that a moving thing is not chased for ever."""

    progress_share: float = 0.7
    """A try that leaves under this share of the least miss is progress, and is not counted."""

    guided_miss: float = 0.15
    """Of a motion's size: a guided start that misses a behaviour by more is not its start."""

    guided_margin: float = 1.5
    """Any other behaviour must miss a guided start by this many times as much as the best."""


PLANNING = PlanningSettings()
