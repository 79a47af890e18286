"""The headers of motion-capture exports, which spread a column's name over several rows."""

import re
from collections import Counter

from ff_recordings.table.header import Header, Rows, carried_on, units_by_name
from ff_recordings.table.table import NUMBER
from ff_recordings.units import unit_of

_SPARE_MARKER = re.compile(r"unlabell?ed|^\*\d+", re.IGNORECASE)
# Nexus writes each kind of data below its title and its rate. These are in order of preference.
VICON_SECTIONS = (
    "Objects",
    "Trajectories",
    "Segments",
    "Joints",
    "Model Outputs",
    "Devices",
    "Events",
)
_SECTION = re.compile(rf"^({'|'.join(VICON_SECTIONS)})[,;\t]*\n(?=\d+[,;\t]*$)", re.MULTILINE)


def vicon_section(text: str) -> tuple[str, int, list[str]]:
    """Of a Vicon export: the section to read, the lines above it, and the others' titles."""
    titles = list(_SECTION.finditer(text))
    if not titles:
        return text, 0, []
    best = min(titles, key=lambda title: VICON_SECTIONS.index(title[1]))
    end = next((title.start() for title in titles if title.start() > best.start()), None)
    others = [title[1] for title in titles if title is not best]
    return text[best.start() : end], text.count("\n", 0, best.start()), others


def mocap_header(rows: Rows) -> Header | None:
    """The header of an export of Motive, Vicon or Qualisys, or of a TRC file. Else None."""
    starts = {row[0]: i for i, row in reversed(list(enumerate(rows))) if row}
    if "Format Version" in starts and "Frame" in starts:
        return _motive(rows, starts["Frame"])
    if "PathFileType" in starts and "Frame#" in starts and "DataRate" in starts:
        return _trc(rows, starts["DataRate"], starts["Frame#"])
    if "NO_OF_FRAMES" in starts and "MARKER_NAMES" in starts:
        return _qualisys(rows, starts)
    if starts.get("Frame", 0) > 2 and rows[starts["Frame"]][1:2] == ["Sub Frame"]:
        return _vicon(rows, starts["Frame"])
    return None


def _motive(rows: Rows, at: int) -> Header:
    about = dict(zip(rows[0][::2], rows[0][1::2], strict=False))
    width = len(rows[at])
    # Older releases do not label the rows of types and names, which come first.
    kinds, things = (carried_on(row, width) for row in [r for r in rows[1:at] if any(r)][:2])
    parts = carried_on(rows[at - 1], width)
    posed = {t for t, axis in zip(things, rows[at], strict=True) if axis == "W"}
    names, units, spare = rows[at][:2], {}, []
    for kind, thing, part, axis in [*zip(kinds, things, parts, rows[at], strict=True)][2:]:
        turn = ("q" if thing in posed else "r") * (part == "Rotation")
        name = f"{_plain(thing)}_{turn}{axis.lower() or _plain(part).lower()}"
        # A body's markers are there twice: as they were seen, and as its pose puts them.
        fitted = kind.endswith(" Marker")
        names.append(f"fitted_{name}" if fitted else name)
        if fitted or not axis or _SPARE_MARKER.search(thing):
            spare.append(names[-1])
        units[names[-1]] = {"": unit_of(about.get("Length Units", "")), "r": "deg"}.get(turn, "")
    return Header(at + 1, names, units, spare=spare)


def _trc(rows: Rows, facts: int, at: int) -> Header:
    about = dict(zip(rows[facts], rows[facts + 1], strict=False))
    names = marker_channels(rows[at][2:])
    units = dict.fromkeys(names, unit_of(about.get("Units", "")))
    return Header(at + 2, ["frame", "time_s", *names], units)


def _qualisys(rows: Rows, starts: dict[str, int]) -> Header:
    names = marker_channels(rows[starts["MARKER_NAMES"]][1:])
    first = next((i for i, r in enumerate(rows) if r and NUMBER.fullmatch(r[0])), len(rows) - 1)
    timed = sum(map(bool, rows[first])) == len(names) + 2 or "Frame" in starts
    rate = _rate(rows[starts.get("FREQUENCY", 0)][1:])
    return Header(first, ["frame", "time_s"] * timed + names, dict.fromkeys(names, "mm"), rate)


def _vicon(rows: Rows, at: int) -> Header:
    things = carried_on(rows[at - 1], len(rows[at]))[2:]
    short = {thing: _plain(thing.rpartition(":")[2]) for thing in things}
    uses = Counter(short.values())
    names = ["frame", "sub frame"] + [
        f"{short[thing] if uses[short[thing]] == 1 else _plain(thing)}_"
        + re.sub("^t(?=[xyz]$)", "", axis.lower())
        if axis
        else ""
        for thing, axis in zip(things, rows[at][2:], strict=True)
    ]
    spare = [name for name, thing in zip(names[2:], things, strict=True) if "*" in thing and name]
    units = units_by_name(names, rows[at + 1] if rows[at + 1 :] else [])
    return Header(at + 2, names, units, _rate(rows[at - 2]), spare)


def marker_channels(names: list[str]) -> list[str]:
    """The x, y and z of each marker that has a name."""
    return [f"{_plain(name)}_{axis}" for name in names if name for axis in "xyz"]


def _plain(name: str) -> str:
    return re.sub(r"[\s:]+", "_", name.strip())


def _rate(cells: list[str]) -> float | None:
    return float(cells[0]) if cells and re.fullmatch(r"[1-9]\d*(\.\d*)?", cells[0]) else None
