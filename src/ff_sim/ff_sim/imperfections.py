"""The ways in which real servos and sensors fall short, and a servo that shows them."""

from dataclasses import dataclass

import numpy as np

from ff_model.arrays import Floats

# The shoulder and the elbow sag. They are the first joints that bear a fair share of the weight.
_SAG_SHARES, _FAIR_SHARE = np.array([1, 0.5]), 0.2
# In rad/s. A step of the target is left to the position loop, and not fed forward as a speed.
_FASTEST_FEED_FORWARD = 1.0


@dataclass(frozen=True, kw_only=True)
class Imperfections:
    """The faults of a simulated rig. A limp arm shows only those of the sensors.

    A slide's radian is 10 cm, and a gripper's is its whole stroke.
    """

    camera_frames_late: int = 0
    """How many frames old the marks' places are when they are reported."""
    servo_lag: float = 0.0
    """The time constant of each motor, in seconds."""
    sag: float = 0.0
    """How far the shoulder gives way under the arm's weight, in radians."""
    backlash: float = 0.0
    """The play in each gear, in radians."""
    joint_noise: float = 0.0
    """The standard deviation of a joint's reading, in radians."""
    mark_noise: float = 0.0
    """The standard deviation of a mark's place, in metres."""


PERFECT = Imperfections()
NOISY = Imperfections(joint_noise=0.003, mark_noise=0.002)
CHEAP = Imperfections(
    camera_frames_late=1,
    servo_lag=0.1,
    sag=0.03,
    backlash=0.02,
    joint_noise=0.003,
    mark_noise=0.002,
)


class DriveTrain:
    """A lagging motor and a loose gear for each joint, which start at (joints,) `positions`.

    `radian` is what counts as one for each joint, and `loads` are the torques of the arm's weight.
    While `pinned` holds joint positions, the joints are kept there whatever their targets are.
    """

    def __init__(
        self, imperfections: Imperfections, positions: Floats, radian: Floats, loads: Floats
    ) -> None:
        self.pinned: Floats | None = None
        self._imperfections = imperfections
        self._motor = self._link = positions
        self._play, self._sag = radian * imperfections.backlash / 2, np.zeros(len(positions))
        work = np.abs(loads * radian).round(6)
        bearing = np.flatnonzero(work > _FAIR_SHARE * work.max())[: len(_SAG_SHARES)]
        shares = _SAG_SHARES[: len(bearing)]
        self._sag[bearing] = imperfections.sag * shares * (np.sign(loads) * radian)[bearing]

    def follow(self, targets: Floats, dt: float) -> tuple[Floats, Floats]:
        """The positions and velocities of the links after `dt` seconds, each (joints,)."""
        lag, play = self._imperfections.servo_lag, self._play
        self._motor = self._motor + dt / (dt + lag) * (targets - self._motor)
        link = self._link.clip(self._motor - play, self._motor + play)
        if self.pinned is not None:
            self._motor = link = self.pinned
        velocities, self._link = (link - self._link) / dt, link
        return link + self._sag, velocities.clip(-_FASTEST_FEED_FORWARD, _FASTEST_FEED_FORWARD)
