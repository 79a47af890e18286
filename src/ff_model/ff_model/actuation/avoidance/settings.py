"""The constants that shape when a taught motion goes round a thing. Lengths are in metres."""

from typing import NamedTuple


class AvoidanceSettings(NamedTuple):
    """One set serves every model. The planner's own are in `ff_description.collision`."""

    chord: float = 0.02
    """The motion ahead is checked as straight lines, along which the taught hand moves this far."""

    chord_seconds: float = 0.5
    """They last no longer than this, since the frames move a slow hand too."""

    touch_seconds: float = 0.6
    """What the lesson touched may be touched this much sooner or later, since takes vary."""

    handling_radius: float = 0.03
    """Within this of a grasp or a release, the hand may touch the thing and what it is put on."""

    clearance: float = 0.005
    """A taught motion that would pass nearer goes round if it can. Only an overlap is refused."""

    opening_step: float = 0.002
    """The room for the fingers to open is tried in steps of this width."""

    moved: float = 0.005
    """The way is checked again once a thing has moved this far, and not for the camera's noise."""

    moved_radians: float = 0.15
    """The same for a thing's turn."""

    merging_seconds: float = 1.0
    """A switch joins the other behaviour this far ahead, so that no time is lost on the way."""

    resume_seconds: float = 0.4
    """After a route, the taught motion regains its speed over this time, and not with a jolt."""

    least_speed: float = 0.1
    """In radians a second: even after takes that hardly moved, the arm must get to its start."""


AVOIDANCE = AvoidanceSettings()
