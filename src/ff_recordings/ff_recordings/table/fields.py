"""Turning fields of vectors, and words, into channels whose names give their roles."""

import re
from unicodedata import normalize

import numpy as np
import pandas as pd

from ff_model.arrays import Floats
from ff_model.data.channels import COMMAND, HAND
from ff_model.data.recording import unnamed_channels
from ff_recordings import limits
from ff_recordings.table.table import Table

_OBSERVED = r"(?:obs(?:ervations?)?[./_])?"
# In order of preference.
_STATES = [
    re.compile(rf"(.*[./])?({name})", re.IGNORECASE)
    for name in (
        r"qpos|q|joints?([._ ]?(pos|positions?|angles?|states?))?",
        "states?|obs(ervations?)?",
    )
]
_ACTION = re.compile(r"actions?|commands?", re.IGNORECASE)
_PLACE = re.compile(
    rf"{_OBSERVED}(?P<thing>.*?)[._/]?(pos|position|xyz|translation)", re.IGNORECASE
)
_HAND = re.compile(r"(.*[._/])?(eef?|tcp|tool|hand|end_?effector|cartesian)|", re.IGNORECASE)
_DERIVED = re.compile(
    r"(.*[./_])?(q?vel|velocit(y|ies)|q?acc|accelerations?|efforts?|dq|qd|cos|sin)(_lin|_ang)?",
    re.IGNORECASE,
)
_FLAT = re.compile(rf"(?P<field>action|{_OBSERVED}state)[._\[]+(?P<part>[^\]]+)\]?")
# A spreadsheet may write a negative number as (0.5), which is no array.
_ARRAY = re.compile(r"(?!\([\d.]+\)$)[\[(]+\s*[-+]?(\d|\.\d|nan)")
_LONG_ROW = 10
# The word for 0, and the word for 1.
_SWITCHES = [("closed", "open"), ("close", "open"), ("closed", "opened"), ("false", "true")]
_SWITCHES += [("off", "on"), ("no", "yes"), ("released", "grasped"), ("release", "grasp")]


def stand_upright(table: Table) -> None:
    """Swap the rows and columns of a table without names that has a few very long rows."""
    if not table.named and len(table.columns) > _LONG_ROW * max(len(table), 4):
        values = table.matrix(list(table.columns))
        table.columns = dict(zip(unnamed_channels(len(values)), values, strict=True))
        table.lines = None
        table.faults.append("It has far more columns than rows, so each row is read as a channel.")


def unpack_arrays(table: Table) -> None:
    """Turn each column of text such as "[0.2 -0.4]" into numbers, (rows, width)."""
    for name, column in table.columns.items():
        if column.dtype.kind == "O" and _ARRAY.match(table.first(name)):
            table.columns[name] = _unpacked(table, name)


def name_fields(table: Table) -> None:
    """Give each number of a vector a column. A state is the joints, and an action their command."""
    vectors = {name: each for name, each in table.columns.items() if each.ndim > 1}
    widths = {name: each.shape[1] for name, each in vectors.items()}
    limits.require(sum(widths.values()), limits.COLUMNS, "columns", table.path)
    used = [name for name in vectors if name not in table.spare]
    state = next((name for like in _STATES for name in used if like.fullmatch(name)), None)
    action = next(filter(_ACTION.fullmatch, used), None)
    if action and state and widths[action] != widths[state]:
        table.leave_out([action], f"its size is not that of {state}")
    derived = list(filter(_DERIVED.fullmatch, used))
    # Beside nothing but the time, they are all that there is to learn.
    if len(derived) < max(len(vectors), len(table.columns) - 1):
        table.leave_out(derived, "they follow from the motion")
    columns = {}
    for name, values in table.columns.items():
        if name not in vectors:
            columns[name] = values
            continue
        own = _numbered(name, widths[name])
        if name in (state, action) and name not in table.spare:
            joints = [f"joint{i + 1}" for i in range(widths[name])]
            own = joints if name == state else [COMMAND + joint for joint in joints]
            table.joints += joints * (name == state)
        elif (place := _PLACE.fullmatch(name)) and widths[name] in (2, 3):
            thing = HAND if _HAND.fullmatch(place["thing"]) else place["thing"]
            own = [f"{thing}_{axis}" for axis in "xyz"[: widths[name]]]
        if not {*columns, *table.columns}.isdisjoint(own):
            own = _numbered(name, widths[name])
        table.spare.update(own if name in table.spare else ())
        columns |= dict(zip(own, values.T, strict=True))
        table.vectors[tuple(own)] = values
    if vectors and not table.named:
        new = dict(zip(columns, unnamed_channels(len(columns)), strict=True))
        columns = {new[name]: values for name, values in columns.items()}
        table.vectors = {tuple(new[n] for n in own): v for own, v in table.vectors.items()}
    table.columns = columns
    _name_flattened(table)


def read_switches(table: Table, names: list[str]) -> None:
    """Turn those of these columns of words into 0 and 1 that hold a pair such as open, closed."""
    for name in names:
        codes, found = pd.factorize(table.columns[name])
        words = [normalize("NFKC", str(word)).strip(" .").lower() for word in found]
        if pair := next((each for each in _SWITCHES if set(words) <= set(each)), None):
            table.columns[name] = np.array([*map(pair.index, words), np.nan])[codes]
            table.faults.append(f"In {name}, {pair[0]} is read as 0 and {pair[1]} as 1.")


def _numbered(name: str, width: int) -> list[str]:
    return [name] if width == 1 else [f"{name}_{i + 1}" for i in range(width)]


def _name_flattened(table: Table) -> None:
    """Pair columns such as action.elbow and observation.state.elbow."""
    found = [match for match in map(_FLAT.fullmatch, table.columns) if match]
    sent = {match["part"]: match.string for match in found if match["field"] == "action"}
    measured = {match["part"]: match.string for match in found if match["field"] != "action"}
    if sent.keys() != measured.keys() or not table.spare.isdisjoint(sent.values()):
        return
    for number, part in enumerate(measured, 1):
        joint = f"joint{number}" if part.isdigit() else part.removesuffix(".pos")
        if joint not in table.columns:
            table.columns[joint] = table.columns[measured[part]]
            table.columns[COMMAND + joint] = table.columns[sent[part]]
            table.spare |= {measured[part], sent[part]}
            table.joints.append(joint)


def _unpacked(table: Table, name: str) -> Floats:
    blanks = str.maketrans("[](),", "     ")
    cells = [c.translate(blanks).split() if isinstance(c, str) else [] for c in table.columns[name]]
    width = next(filter(None, map(len, cells)))
    limits.require_channel_count(table.path, width, len(cells))
    values = np.full((len(cells), width), np.nan)
    for row, cell in enumerate(cells):
        try:
            values[row] = np.reshape(np.array(cell, float), width) if cell else np.nan
        except ValueError:
            raise table.error(row, f"the array in {name} is not {width} numbers") from None
    return values
