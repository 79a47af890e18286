"""The CSV files that ROS's tools write: PlotJuggler's export, and `rostopic echo -p`."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from ff_model.arrays import Floats
from ff_model.errors import InputError, listing
from ff_recordings.csv.cells import Cells
from ff_recordings.options import choose_topics, topic_names

_HEADER = re.compile(r"(.*[./])?header[./](seq|stamp|frame_id)([./]\w+)?")
_ECHOED_POSITION = re.compile(r"field\.position(\d+)")
# As PlotJuggler's releases spell it: topic/joint/position, topic/position[0] and topic/position.0.
_PLOTTED_POSITION = re.compile(
    r"(?P<topic>.+)/(?:(?P<joint>[^/]+)/position|position(?:\[(?P<a>\d+)\]|\.(?P<b>\d+)))"
)


@dataclass(frozen=True)
class RosLayout:
    """What the names of an export's columns say.

    Attributes:
        joints: Each joint's positions, (rows,).
        consumed: The columns that are not channels of their own, such as headers and efforts.
        stamps: The headers' stamps in seconds, which are more exact than the file's time column.
    """

    joints: dict[str, Floats] = field(default_factory=dict)
    consumed: frozenset[str] = frozenset()
    stamps: Floats | None = None


def ros_layout(cells: Cells, topic: str | None) -> RosLayout:
    """The joints and stamps in a file. The layout of any other CSV file is empty."""
    columns: list[str] = list(cells.data)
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
    consumed = headers | {
        name for name in columns if name.startswith(tuple(f"{t}/" for t in topics))
    }
    return RosLayout(joints, consumed, _stamps(cells, f"{chosen[0]}/header/stamp", 1.0))


def _echoed_joints(cells: Cells) -> dict[str, Floats]:
    """The positions from `rostopic echo`, where each row names its joints in any order."""
    joints: dict[str, Floats] = defaultdict(lambda: np.full(len(cells.data), np.nan))
    for match in filter(None, map(_ECHOED_POSITION.fullmatch, cells.data)):
        if (names := cells.data.get(f"field.name{match[1]}")) is not None:
            positions = cells.numbers(match.string)
            for name in names.dropna().unique():
                rows = np.asarray(names == name)
                joints[str(name)][rows] = positions[rows]
    return dict(joints)


def _name_in(cells: Cells, column: str) -> str:
    names = cells.data[column].dropna().unique() if column in cells.data else []
    if len(names) > 1:
        raise InputError(f"The joints of {cells.path} change their order. Give its bag instead.")
    return "".join(map(str, names))


def _stamps(cells: Cells, column: str, unit: float) -> Floats | None:
    """Seconds, or None unless they rise. NaN for other topics, and before the first /clock."""
    if column in cells.data:
        stamps = cells.numbers(column) * unit
    elif {f"{column}/sec", f"{column}/nanosec"} <= set(cells.data):
        stamps = cells.numbers(f"{column}/sec") + 1e-9 * cells.numbers(f"{column}/nanosec")
    else:
        return None
    steps = np.diff(stamps[stamps > 0])
    return np.where(stamps > 0, stamps, np.nan) if steps.any() and steps.min() >= 0 else None
