"""The constants that shape the safety layer. The limits that users set are in `limiter.Limits`."""

from typing import NamedTuple


class HandOverSettings(NamedTuple):
    """How one sender's motion fades into the next one's."""

    least_seconds: float = 0.4
    """Even a small difference takes this long, so that it cannot be seen as a twitch."""
    speed_share: float = 0.3
    """Of the speed limit. A wide gap closes as slowly as a first approach."""
    acceleration_share: float = 0.1
    """Of the acceleration limit. The rest is left for the new sender's own motion."""
    matching_seconds: float = 0.1
    """The acceleration is raised to match the velocities in this time, or the arm would stray."""
    ramp_seconds: float = 0.05
    """The acceleration builds up over this time, which sets the limit of jerk."""


HAND_OVER = HandOverSettings()
