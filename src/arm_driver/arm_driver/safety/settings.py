"""The constants that shape the safety layer. The limits that users set are in `limiter.Limits`."""

from typing import NamedTuple


class Timeouts(NamedTuple):
    """In seconds."""

    stale: float = 0.11
    """If an input of the motion is silent for this long, the arm brakes. Senders run at 10 Hz."""
    lost: float = 1.5
    """If it is silent for this long, the lease ends. A busy computer is back sooner."""
    blocked: float = 3.0
    """A lagging arm that gets nowhere for this long is stopped. A person may hold it briefly."""
    clock_jump: float = 0.25
    """A stamp that is off by more than this shows a jump of the clock, and not jitter."""


class ReferenceSettings(NamedTuple):
    """How the reference moves. A *share* is a fraction of the speed limit."""

    approach_share: float = 0.3
    """A new owner's first pose may be anywhere, so it is approached slowly."""
    arrived_seconds: float = 0.01
    """A target that is this near at full speed has been reached."""
    leader_seconds: float = 0.2
    """An arm that is kept further than this from its leader stays slow, as it may come free."""
    resting_share: float = 0.01
    """A reference that is slower than this is as near to its target as the limits allow."""
    least_share: float = 0.001
    """If less speed than this is allowed, the reference brakes."""
    longest_lead: float = 1.85
    """In units of `max_lag`: how far the reference may run ahead of the arm.

    So a freed arm does not lunge, and stays within a controller's path tolerance.
    """
    sync_lead: float = 0.5
    """In units of `max_lag`: an idle arm that is further from the reference has been moved."""
    settle_seconds: float = 0.5
    """The servos get the reference for this long after it stops, in case a message is lost."""
    back_off_seconds: float = 0.25
    """A stopped arm that still lags after this long is pushing against something."""
    response_seconds: float = 0.08
    """The time constant with which an error decays, and how far ahead the table is looked for."""
    table_margin: float = 0.001
    """Metres. The hand slides this far above its lowest height, so that it need not brake."""


class ShapeSettings(NamedTuple):
    """How the links' shapes slide along the table, each other and obstacles. Lengths are metres."""

    range: float = 0.03
    """The arm slows down for what is this near. One that comes too fast for that brakes instead."""
    own_range: float = 0.008
    """The same between its own links, many of which are always near each other."""
    skin: float = 0.0005
    """A shape slides at this distance, so that it need not brake."""
    response_seconds: float = 0.04
    """The time constant with which the last of a gap closes. It is two of the driver's cycles."""
    horizon_seconds: float = 0.12
    """A motion that would touch nothing within this time is left as it is."""
    braking_share: float = 0.25
    """Of the acceleration limit. The rest is left for the motion along the surface."""
    leaving_speed: float = 0.05
    """Metres a second at which a commanded arm backs out of a slight overlap."""
    least_lever: float = 0.005
    """Metres a radian. A gap that the joints change less is not worth a quick turn of theirs."""
    passes: int = 6
    """The contacts that are resolved in one cycle, the worst first."""


class JointFilterSettings(NamedTuple):
    """Which joint states are believed."""

    noise: float = 0.05
    """Radians by which two readings of one pose may differ."""
    headroom: float = 2.0
    """A joint may move this many times as fast as its limit and its last speed together."""
    shortest_seconds: float = 0.02
    """Speed is measured over at least this time, because messages arrive in bursts."""
    doubt_seconds: float = 0.3
    """A jump is believed once no reading has shown the old pose for this long."""
    contradiction_seconds: float = 2.0
    """Readings must agree for this long after a contradiction. A second publisher may be slow."""
    memory_seconds: float = 5.0
    """Readings are kept for this long, to compare late ones with."""
    same_moment_seconds: float = 0.1
    """A late reading is compared with those whose stamps are this near its own."""
    steady_seconds: float = 0.25
    """The arm rests if its readings stay within the two bands below for this long."""
    steady_radians: float = 0.025
    """Above the tremor of an arm that a person holds."""
    steady_strokes: float = 0.1
    """Of a gripper's range. Its readings are coarser than a joint's."""


class HandCheckSettings(NamedTuple):
    """When the camera is blamed for seeing the hand in the wrong place."""

    latest_seconds: float = 0.3
    """An image may be this much older than its stamp, since many drivers stamp on arrival."""
    earliest_seconds: float = 0.1
    """It may be this much newer, since the joint states are late too."""
    memory_seconds: float = 2.0
    """Poses and misses are forgotten after this long."""
    misses: int = 3
    """This many wrong frames in a row are needed, so that one false detection stops nothing."""
    missing_seconds: float = 0.15
    """They must also span this time, for a fast camera."""
    mapped_height: float = 0.02
    """Metres: the hand's height when a table is mapped.

    At another height, a camera that looks down at 45 degrees misplaces the mark by the difference.
    """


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


TIMEOUTS = Timeouts()
REFERENCE = ReferenceSettings()
SHAPES = ShapeSettings()
JOINT_FILTER = JointFilterSettings()
HAND_CHECK = HandCheckSettings()
HAND_OVER = HandOverSettings()
