"""The tables that ROS's tools write: PlotJuggler's, `rostopic echo -p` and `ros2 topic echo`."""

import re
from collections import defaultdict
from itertools import takewhile

import numpy as np
import pandas as pd

from ff_model.arrays import Floats
from ff_model.errors import InputError, listing
from ff_recordings.options import choose_topics, distinct_names, topic_names
from ff_recordings.table.table import Table
from ff_ros.topics.channels import AXES

_HEADER = re.compile(r"(.*[./])?header[./](seq|stamp|frame_id)([./]\w+)?")
_ECHOED = re.compile(
    r"field\.(?P<part>(?:.+\.)?)(?P<point>(?:actual|feedback)\.positions|position)(?P<i>\d+)"
)
# As PlotJuggler's releases spell it: topic/joint/position, topic/position[0] and topic/position.0.
_PLOTTED = re.compile(
    r"(?P<topic>.+)/(?:(?P<joint>[^/]+)/position|position(?:\[(?P<a>\d+)\]|\.(?P<b>\d+)))"
)
_NANOSECONDS = 10**9


def spread_joint_names(table: Table) -> None:
    """If a cell lists the joints, as in ['a', 'b'], lay the table out as `rostopic echo` does."""
    if "name" not in table.columns or not table.first("name").startswith(("[", "(")):
        return
    names = pd.Series(table.columns["name"]).str.findall(r"""['"]([^'"]+)['"]""")
    for part in ("position", "velocity", "effort"):
        whole = table.columns.pop(part, np.empty(0))
        own = [table.columns.pop(n) for n in list(table.columns) if re.fullmatch(rf"{part}_\d+", n)]
        for i, values in enumerate(whole.T if whole.ndim == 2 else own):
            table.columns[f"field.{part}{i}"] = values
            table.columns[f"field.name{i}"] = names.str.get(i).to_numpy()
    del table.columns["name"]


def name_echoed_columns(table: Table) -> None:
    """Name the columns of `ros2 topic echo --csv`, which begin with a stamp and a frame."""
    names = list(table.columns)
    if table.named or len(names) < 4 or any(table.columns[n].dtype.kind != "i" for n in names[:2]):
        return
    no_frame = names[2] != "channel3"
    words = list(takewhile(table.is_text, names[2:]))
    if table.columns[names[1]].max() >= _NANOSECONDS or not (words or no_frame):
        return
    count = len(words) - (not no_frame)
    values = names[2 + len(words) :]
    own = [f"field.{part}{i}" for part in ("name", "position") for i in range(count)]
    own += [f"field.{part}{i}" for part in ("velocity", "effort") for i in range(count)]
    if not count and len(values) == len(AXES):
        own = [f"hand_{axis}" for axis in AXES]
    own = ["sec", "nanosec", *["header.frame_id"] * (not no_frame), *own]
    table.columns = dict(zip(own + names[len(own) :], table.columns.values(), strict=False))
    table.named = True


def take_joints(table: Table, topic: str | None) -> Floats | None:
    """Add a column for each joint, and make those that it came from spare.

    Returns the headers' stamps in seconds, which are more exact than the file's times, or None.
    """
    headers = set(filter(_HEADER.fullmatch, table.columns))
    stamps = _stamps(table, "field.header.stamp", 1e-9)
    if joints := _echoed_joints(table):
        used = {n for n in table.columns if re.search(r"(names?|position)\d+$", n)}
        rest = [name for name in table.columns if name.startswith("field.")]
    elif topics := _plotted_topics(table):
        if (asked := topic_names(topic)) and asked.isdisjoint(name.strip("/") for name in topics):
            raise InputError(f"{table.path} has no topic {topic}. It has: {listing(topics)}.")
        chosen = choose_topics(table.path, topics, asked)
        names = distinct_names({each: list(topics[each]) for each in chosen})
        sources = {
            name: column
            for each in chosen
            for name, column in zip(names[each], topics[each].values(), strict=True)
        }
        joints = {name: table.numbers(column) for name, column in sources.items()}
        rest = [name for name in table.columns if name.startswith(tuple(f"{t}/" for t in topics))]
        used = {*sources.values(), *(name for name in rest if table.is_text(name))}
        stamps = _stamps(table, f"{chosen[0]}/header/stamp", 1.0)
    else:
        used, rest = set(), []
    table.spare |= used | headers
    table.leave_out([n for n in rest if n not in table.spare], "they are not the joints' positions")
    table.columns = joints | {n: each for n, each in table.columns.items() if n not in joints}
    table.joints += joints
    return stamps


def _echoed_joints(table: Table) -> dict[str, Floats]:
    """The positions from `rostopic echo`, where each row names its joints in any order."""
    joints: dict[tuple[str, str], Floats] = defaultdict(lambda: np.full(len(table), np.nan))
    for match in filter(None, map(_ECHOED.fullmatch, table.columns)):
        field = "name" if match["point"] == "position" else "joint_names"
        if (names := table.columns.get(f"field.{match['part']}{field}{match['i']}")) is not None:
            positions = table.numbers(match.string)
            for name in pd.Series(names).dropna().unique():
                rows = names == name
                joints[match["part"], str(name)][rows] = positions[rows]
    own = {part: [name for p, name in joints if p == part] for part, _ in joints}
    distinct = distinct_names(own)
    return {distinct[p][own[p].index(name)]: values for (p, name), values in joints.items()}


def _plotted_topics(table: Table) -> dict[str, dict[str, str]]:
    """For each topic of joint states, the column of each joint."""
    topics: dict[str, dict[str, str]] = defaultdict(dict)
    for match in filter(None, map(_PLOTTED.fullmatch, table.columns)):
        name = match["joint"] or f"position{match['a'] or match['b']}"
        if match["joint"] is None:
            name = _name_in(table, "name".join(match.string.rsplit("position", 1))) or name
        topics[match["topic"]][name] = match.string
    return topics


def _name_in(table: Table, column: str) -> str:
    names = pd.Series(table.columns.get(column, [])).dropna().unique()
    if len(names) > 1:
        raise InputError(f"The joints of {table.path} change their order. Give its bag instead.")
    return "".join(map(str, names))


def _stamps(table: Table, column: str, unit: float) -> Floats | None:
    """Seconds, or None unless they rise. NaN for other topics, and before the first /clock."""
    if column not in table.columns:
        return None
    stamps = table.numbers(column) * unit
    steps = np.diff(stamps[stamps > 0])
    rising = steps.any() and steps.min() >= 0 and np.mean(steps == 0) < 0.1
    return np.where(stamps > 0, stamps, np.nan) if rising else None
