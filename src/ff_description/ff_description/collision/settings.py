"""The constants that shape collision checks, planning and travel. Lengths are in metres."""

from typing import NamedTuple


class Margins(NamedTuple):
    """The gaps that a planned path keeps. Wider ones are not measured."""

    things: float = 0.012
    """A camera misplaces a thing by some millimetres, and lagging servos cut corners."""
    table: float = 0.004
    """Its height is known, and hands work close to it."""
    itself: float = 0.003
    """Convex shapes are larger than the links already."""


class CollisionSettings(NamedTuple):
    """One set serves every arm and scene."""

    unknown_size: float = 0.06
    """A thing that the scene does not describe is a cylinder this wide and high."""
    touch: float = 0.003
    """Shapes that overlap by less only touch, as far as a camera and convex shapes can tell."""
    grip_slack: float = 0.008
    """Fingers that are this much wider than a thing may still hold it, as a pivoting jaw does."""
    postures: int = 48
    """The random postures that show which of the arm's shapes always touch."""


class PlannerSettings(NamedTuple):
    """How a free path is searched for."""

    step: float = 0.008
    """No point of the arm moves further between two checks, which is less than the margin."""
    close_step: float = 0.003
    """The same near an end of the path that is within a margin."""
    leaving: tuple[float, float] = (0.05, 0.15)
    """Between these distances from an end that is within a margin, the full margin returns."""
    slack: float = 0.0003
    """By how much a path may deepen the touch that an end has, since no joint line is straight."""
    lifts: tuple[float, ...] = (0.02, 0.05, 0.1, 0.2, 0.35)
    """The heights by which the hand is raised before a random search, which is slower."""
    lift_steps: int = 6
    """Of inverse kinematics for each of them. A raised pose need not be exact."""
    checks: int = 12000
    """The search gives up after this many. Counting them, and not seconds, keeps it repeatable."""
    spreads: tuple[float, float] = (0.02, 2.0)
    """In radians: random postures lie this far from known ones, to find gaps and ways round."""
    shortcuts: int = 25
    """The attempts to shorten a path that the random search found."""


class ParkingSettings(NamedTuple):
    """Where an arm rests if its parameters do not say."""

    height: float = 0.012
    """Of the hand's lowest point: a harmless fall, and above the driver's default floor."""
    reaches: tuple[float, ...] = (0.35, 0.5, 0.7, 0.85)
    """The hand's distances from the base, as shares of the arm's length. Nearer is better."""
    bearings: tuple[float, ...] = (0, 0.5, -0.5, 1, -1)
    """In radians from where the hand is, in case something lies there."""


class Pace(NamedTuple):
    """Limits in radians and seconds, which are gentle because a person may be near the arm."""

    speed: float = 0.75
    acceleration: float = 2.0
    jerk: float = 10.0
    hand_speed: float = 0.25
    """In metres a second, the speed that ISO 10218 allows near a person."""


MARGINS = Margins()
COLLISION = CollisionSettings()
PLANNER = PlannerSettings()
PARKING = ParkingSettings()
PACE = Pace()
APPROACH_SHARE = 0.3
"""Of the speed limit. A recording's first pose may be anywhere, so it is approached slowly."""
