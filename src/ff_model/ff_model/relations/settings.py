"""The constants that shape how moves are read and chosen. Lengths are shares of a take's size."""

from typing import NamedTuple


class RelationSettings(NamedTuple):
    """One set serves every task."""

    tolerance: float = 0.03
    """A thing this near to a place is at it."""

    far: float = 0.5
    """A thing this far from every move of a routine's takes is parked, and has no part in them."""

    same_grip: float = 0.15
    """Of the gripper's range: things that are held at widths this alike may be of one kind."""

    scatter: float = 1.5
    """A container reaches this many times as far as things were typically put from its middle."""

    least_room: float = 0.5
    """Of the room that the lessons left between things: with less, a place is not free."""

    nearness: float = 0.05
    """The room that a free place may lack for each unit of way that it saves."""

    hindrance: float = 2.5
    """A thing this many times as far from a way as one that was cleared is not in it at all."""

    most_takes: int = 24
    """An operator or a routine learns from at most this many, since more add only time."""

    most_moves: int = 200
    """No plan is longer, so that a routine which never ends is noticed."""


RELATIONS = RelationSettings()
