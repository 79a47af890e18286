"""The tables that ROS's tools write: PlotJuggler's export, and `rostopic echo -p`."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from ff_model.arrays import Floats
from ff_model.errors import InputError, listing
from ff_recordings.csv.cells import Cells
from ff_recordings.raw import choose_topics, topic_names

_HEADER = re.compile(r"(.*[./])?header[./](seq|stamp|frame_id)([./]\w+)?")
_ECHOED_POSITION = re.compile(r"field\.position(\d+)")
# As PlotJuggler's releases spell it: topic/joint/position, topic/position[0] and topic/position.0.
_PLOTTED_POSITION = re.compile(
    r"(?P<topic>.+)/(?:(?P<joint>[^/]+)/position|position(?:\[(?P<a>\d+)\]|\.(?P<b>\d+)))"
)


@dataclass(frozen=True)
class RosLayout:
    """`joints` has each joint's positions, and `spent` the columns that are no further channels.

    `stamps`, in seconds, are truer than the table's own times.
    """

    joints: dict[str, Floats] = field(default_factory=dict)
    spent: frozenset[str] = frozenset()
    stamps: Floats | None = None


def ros_layout(cells: Cells, topic: str | None) -> RosLayout:
    """What the columns' names tell. For a plain table that is nothing."""
    columns: list[str] = list(cells.frame)
    headers = frozenset(filter(_HEADER.fullmatch, columns))
    if joints := _echoed_joints(cells):
        return RosLayout(joints, frozenset(columns), _stamps(cells, "field.header.stamp", 1e-9))
    topics: dict[str, dict[str, str]] = defaultdict(dict)
    for match in filter(None, map(_PLOTTED_POSITION.fullmatch, columns)):
        name = match["joint"] or f"position{match['a'] or match['b']}"
        if match["joint"] is None:
            name = _name_in(cells, "name".join(match.string.rsplit("position", 1))) or name
        topics[match["topic"]][name] = match.string
    if not topics:
        return RosLayout({}, headers, _stamps(cells, "field.header.stamp", 1e-9))
    if (asked := topic_names(topic)) and asked.isdisjoint(name.strip("/") for name in topics):
        raise InputError(f"{cells.path} has no topic {topic}. It has: {listing(topics)}.")
    chosen = choose_topics(cells.path, topics, asked)
    joints = {name: cells.numbers(at) for each in chosen for name, at in topics[each].items()}
    spent = headers | {name for name in columns if name.startswith(tuple(f"{t}/" for t in topics))}
    return RosLayout(joints, spent, _stamps(cells, f"{chosen[0]}/header/stamp", 1.0))


def _echoed_joints(cells: Cells) -> dict[str, Floats]:
    """Each row names its joints, in whatever order."""
    joints: dict[str, Floats] = defaultdict(lambda: np.full(len(cells.frame), np.nan))
    for match in filter(None, map(_ECHOED_POSITION.fullmatch, cells.frame)):
        if (names := cells.frame.get(f"field.name{match[1]}")) is not None:
            positions = cells.numbers(match.string)
            for name in names.dropna().unique():
                rows = np.asarray(names == name)
                joints[str(name)][rows] = positions[rows]
    return dict(joints)


def _name_in(cells: Cells, column: str) -> str:
    names = cells.frame[column].dropna().unique() if column in cells.frame else []
    if len(names) > 1:
        raise InputError(f"The joints of {cells.path} change their order. Give its bag instead.")
    return "".join(map(str, names))


def _stamps(cells: Cells, column: str, unit: float) -> Floats | None:
    """NaN in the rows of other topics, and before the first /clock. None unless they rise."""
    if column in cells.frame:
        stamps = cells.numbers(column) * unit
    elif {f"{column}/sec", f"{column}/nanosec"} <= set(cells.frame):
        stamps = cells.numbers(f"{column}/sec") + 1e-9 * cells.numbers(f"{column}/nanosec")
    else:
        return None
    steps = np.diff(stamps[stamps > 0])
    return np.where(stamps > 0, stamps, np.nan) if steps.any() and steps.min() >= 0 else None
