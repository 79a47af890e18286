"""Reading a task file. docs/motor-programs.md has the format."""

import math
import re
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from cpg_controller.robot.task import ButtonTask
from ff_description.text_yaml import load_as_text
from ff_model.arrays import Floats
from ff_model.errors import InputError, listing

MOST_BUTTONS = 24
DEFAULT_SHIFT = 0.02

_KEYS = ("name", "buttons", "interval", "duration", "shift", "centre", "follow")
_BUTTON_KEYS = ("name", "x", "y", "time")
_SPELLINGS = {"center": "centre"}
_SHORTEST_STROKE_SECONDS, _LONGEST_RUN_SECONDS = 0.1, 600.0
_FURTHEST_METRES = 3.0
_LARGEST_BYTES = 2**16


def read_task(path: Path) -> ButtonTask:
    """Raises InputError, naming the entry, if the file is not a task."""
    try:
        with path.open("rb") as file:
            content = file.read(_LARGEST_BYTES + 1)
        if len(content) > _LARGEST_BYTES:
            raise ValueError("it is too large to be one")
        return _task(load_as_text(content), path.stem)
    except OSError as error:
        raise InputError(f"Cannot read the task {path}: {error.strerror}.") from error
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(
            f"The task {path} is not YAML, at line {line}: {error.problem}."
        ) from error
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"The task {path} is not YAML text in UTF-8.") from error
    except ValueError as error:
        raise InputError(f"Cannot use the task {path}: {error}.") from error


def _task(content: Any, default_name: str) -> ButtonTask:
    entries = _entries(content, _KEYS, "it")
    listed = entries.get("buttons")
    if not (isinstance(listed, list) and 2 <= len(listed) <= MOST_BUTTONS):
        raise ValueError(f"buttons must be a list of 2 to {MOST_BUTTONS}, each starting with '- '")
    buttons = [_button(each, f"button {i + 1}") for i, each in enumerate(listed)]
    places = np.array([_place(each, f"button {i + 1}") for i, each in enumerate(buttons)])
    times = _times(buttons, entries.get("interval"))
    duration = times[-1] + np.diff(times).mean()
    duration = _number(entries.get("duration", duration), "duration")
    if not times[-1] + _SHORTEST_STROKE_SECONDS - 1e-9 <= duration <= _LONGEST_RUN_SECONDS:
        raise ValueError(
            f"a run of {duration:g} s must leave time to return from the last button, "
            f"and last at most {_LONGEST_RUN_SECONDS:g} s"
        )
    shift = _number(entries.get("shift", DEFAULT_SHIFT), "shift")
    if not 0 <= shift <= _FURTHEST_METRES:
        raise ValueError(f"shift must be 0 or more, in metres, not {shift:g}")
    centre: Floats = (places.min(axis=0) + places.max(axis=0)) / 2
    if "centre" in entries:
        centre = _place(_button(entries["centre"], "centre"), "centre")
    name = _text(entries.get("name", default_name), "name")
    if not re.fullmatch(r"\w[^/\\\x00-\x1f]*", name):
        raise ValueError(f"the name {name!r} must begin with a letter or digit, and have no slash")
    labels = tuple(_text(each.get("name", str(i + 1)), "a name") for i, each in enumerate(buttons))
    follow = _text(entries.get("follow", ""), "follow")
    return ButtonTask(name, labels, places, times, duration, shift, centre, follow)


def _entries(content: Any, allowed: tuple[str, ...], what: str) -> dict[str, Any]:
    """Keys in any case. An entry with no value counts as absent."""
    if not isinstance(content, dict):
        raise ValueError(f"{what} must have entries such as '{allowed[1]}: ...'")
    entries = {}
    for written, value in content.items():
        key = _SPELLINGS.get(written.strip().lower(), written.strip().lower())
        if key.isdigit():
            raise ValueError(f"{what} has a decimal comma, before {key}. Use a point")
        if key not in allowed:
            raise ValueError(f"{what} has {written!r}, which is none of: {listing(allowed)}")
        if value not in ("", "~", "null"):
            entries[key] = value
    return entries


def _button(content: Any, what: str) -> dict[str, Any]:
    """`[x, y]` is short for `{x: ..., y: ...}`."""
    if isinstance(content, list):
        if len(content) != 2:
            raise ValueError(f"{what} must be [x, y], with decimal points, or have x, y and time")
        return dict(zip("xy", content, strict=True))
    return _entries(content, _BUTTON_KEYS, what)


def _place(entries: dict[str, Any], what: str) -> Floats:
    place = np.array([_number(entries.get(axis), f"the {axis} of {what}") for axis in "xy"])
    if np.abs(place).max() > _FURTHEST_METRES:
        raise ValueError(f"{what} is at ({place[0]:g}, {place[1]:g}). Places are in metres")
    return place


def _times(buttons: list[dict[str, Any]], interval: Any) -> Floats:
    timed = ["time" in each for each in buttons]
    if any(timed) == (interval is not None):
        raise ValueError("give either a time for each button, or one interval")
    if interval is None:
        times = np.array(
            [
                _number(each.get("time"), f"the time of button {i + 1}")
                for i, each in enumerate(buttons)
            ]
        )
    else:
        times = _number(interval, "interval") * np.arange(len(buttons))
    if times[0] < 0:
        raise ValueError("the time of button 1 must be 0 or more")
    if (early := np.diff(times) < _SHORTEST_STROKE_SECONDS - 1e-9).any():
        raise ValueError(
            f"button {early.argmax() + 2} must come at least {_SHORTEST_STROKE_SECONDS:g} s "
            "after the one before it"
        )
    return times


def _number(value: Any, what: str) -> float:
    if value is None:
        raise ValueError(f"{what} is missing")
    try:
        number = float(str(value).replace("−", "-"))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f"{what} must be a number with a decimal point and no unit, not {value!r}")
    return number


def _text(value: Any, what: str) -> str:
    if not isinstance(value, str):
        raise ValueError(f"{what} must be a word, not {value!r}")
    return value.strip()
