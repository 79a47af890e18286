"""Reading a task file. docs/motor-programs.md has the format."""

import re
import unicodedata
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
import yaml
from pydantic import BaseModel, BeforeValidator, Field, ValidationError, model_validator

from cpg_controller.robot.task import ButtonTask
from ff_description.text_yaml import load_as_text
from ff_model.arrays import Floats
from ff_model.errors import InputError, listing

_MOST_BUTTONS = 24
_SHORTEST_STROKE_SECONDS, _LONGEST_RUN_SECONDS = 0.1, 600.0
# A place beyond this was most likely given in millimetres.
_FURTHEST_METRES = 3.0
_LARGEST_BYTES = 2**16
_SPELLINGS = {"center": "centre"}
_EMPTY = ("", "~", "null")

# What to say of an entry, for each of pydantic's types of error.
_CAUSES = {
    "missing": "is missing",
    "value_error": "{error}",
    "string_type": "must be a word, not {input!r}",
    **dict.fromkeys(
        ("float_type", "float_parsing", "finite_number"),
        "must be a number with a decimal point and no unit, not {input!r}",
    ),
    **dict.fromkeys(
        ("list_type", "too_short", "too_long"),
        f"must be a list of 2 to {_MOST_BUTTONS}, each starting with '- '",
    ),
    **dict.fromkeys(
        ("greater_than_equal", "less_than_equal"), "must be 0 or more, in metres, not {input}"
    ),
}


def _plain_digits(value: Any) -> Any:
    """Word processors put a minus sign for a hyphen, and some keyboards type wide digits."""
    if isinstance(value, str):
        return unicodedata.normalize("NFKC", value).replace("−", "-")
    return value


_Number = Annotated[float, BeforeValidator(_plain_digits)]


class _Entries(BaseModel, allow_inf_nan=False, str_strip_whitespace=True):
    @model_validator(mode="before")
    @classmethod
    def _normalise(cls, content: Any) -> dict[str, Any]:
        """Keys may be in any case, and an entry with no value counts as absent."""
        if not isinstance(content, dict):
            raise ValueError(f"must have entries such as '{list(cls.model_fields)[1]}: ...'")
        entries = {}
        for written, value in content.items():
            key = _SPELLINGS.get(written.strip().lower(), written.strip().lower())
            if key.isdigit():
                raise ValueError(f"has a decimal comma, before {key}. Use a point")
            if key not in cls.model_fields:
                raise ValueError(f"has {written!r}, which is none of: {listing(cls.model_fields)}")
            if value not in _EMPTY:
                entries[key] = value
        return entries


class _Place(_Entries):
    name: str | None = None
    x: _Number
    y: _Number
    time: _Number | None = None

    @model_validator(mode="before")
    @classmethod
    def _expand_pair(cls, content: Any) -> Any:
        if not isinstance(content, list):
            return content
        if len(content) != 2:
            raise ValueError("must be [x, y], with decimal points, or have x, y and time")
        return {"x": content[0], "y": content[1]}

    @model_validator(mode="after")
    def _require_metres(self) -> Self:
        if max(abs(self.x), abs(self.y)) > _FURTHEST_METRES:
            raise ValueError(f"is at ({self.x:g}, {self.y:g}). Places are in metres")
        return self


class _TaskFile(_Entries):
    name: str | None = None
    buttons: list[_Place] = Field(min_length=2, max_length=_MOST_BUTTONS)
    interval: _Number | None = None
    duration: _Number | None = None
    shift: _Number = Field(0.02, ge=0, le=_FURTHEST_METRES)
    centre: _Place | None = None
    follow: str = ""


def read_task(path: Path) -> ButtonTask:
    """Raises InputError, naming the entry, if the file is not a task."""
    try:
        with path.open("rb") as file:
            content = file.read(_LARGEST_BYTES + 1)
        if len(content) > _LARGEST_BYTES:
            raise ValueError("it is too large to be one")
        return _task(_TaskFile.model_validate(load_as_text(content)), path.stem)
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
        cause = _first_cause(error) if isinstance(error, ValidationError) else error
        raise InputError(f"Cannot use the task {path}: {cause}.") from error


def _first_cause(error: ValidationError) -> str:
    """A sentence about the first wrong entry, such as "the x of button 2 is missing"."""
    fault = error.errors()[0]
    entry, *fields = fault["loc"] or ["it"]
    if entry == "buttons" and fields:
        entry = f"button {int(fields.pop(0)) + 1}"
    cause = _CAUSES.get(fault["type"], "is wrong: {msg}").format(**fault, **fault.get("ctx", {}))
    return f"the {fields[0]} of {entry} {cause}" if fields else f"{entry} {cause}"


def _task(file: _TaskFile, default_name: str) -> ButtonTask:
    name, times = file.name or default_name.strip(), _times(file)
    if not re.fullmatch(r"\w[^/\\\x00-\x1f]*", name):
        raise ValueError(f"the name {name!r} must begin with a letter or digit, and have no slash")
    duration = float(times[-1] + np.diff(times).mean()) if file.duration is None else file.duration
    if not times[-1] + _SHORTEST_STROKE_SECONDS - 1e-9 <= duration <= _LONGEST_RUN_SECONDS:
        raise ValueError(
            f"a run of {duration:g} s must leave time to return from the last button, "
            f"and last at most {_LONGEST_RUN_SECONDS:g} s"
        )
    places = np.array([(button.x, button.y) for button in file.buttons])
    middle = (places.min(axis=0) + places.max(axis=0)) / 2
    return ButtonTask(
        name=name,
        buttons=tuple(each.name or str(i) for i, each in enumerate(file.buttons, 1)),
        places=places,
        times=times,
        duration=duration,
        largest_shift=file.shift,
        centre=np.array([file.centre.x, file.centre.y]) if file.centre else middle,
        follow=file.follow,
    )


def _times(file: _TaskFile) -> Floats:
    times = np.array([button.time for button in file.buttons], float)
    untimed = np.isnan(times)
    if untimed.all() == (file.interval is None):
        raise ValueError("give either a time for each button, or one interval")
    if file.interval is not None:
        times = file.interval * np.arange(len(times))
    elif untimed.any():
        raise ValueError(f"the time of button {untimed.argmax() + 1} is missing")
    if times[0] < 0:
        raise ValueError("the time of button 1 must be 0 or more")
    if (early := np.diff(times) < _SHORTEST_STROKE_SECONDS - 1e-9).any():
        raise ValueError(
            f"button {early.argmax() + 2} must come at least {_SHORTEST_STROKE_SECONDS:g} s "
            "after the one before it"
        )
    return times
