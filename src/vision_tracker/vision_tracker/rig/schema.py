"""The entries that a rig file and a file of ROS's camera calibration must have.

Import this only to read a file: pydantic would delay the start of a tracker that has none.
"""

from dataclasses import fields
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, Field, ValidationError, field_validator, model_validator

from ff_model.errors import InputError, listing
from vision_tracker.rig.rig import FORMAT_VERSION, Mark
from vision_tracker.rig.things import Marker, Platform, Solid

_Schema = TypeVar("_Schema", bound=BaseModel)
_Pair = Annotated[list[float], Field(min_length=2, max_length=2)]
_SECTIONS = {"marks": Mark, "solids": Solid, "markers": Marker}
_COUNTS = {2: "two", 3: "three", 4: "four"}
_UNKNOWN = ("extra_forbidden", "unexpected_keyword_argument")
# What to say for each of pydantic's types of error.
_CAUSES = {
    "missing": "{name} is missing",
    "value_error": "{error}",
    "float_parsing": "{name} must have only numbers, with decimal points, not {input!r}",
    "finite_number": "{name} must be finite, not {input}",
    "float_type": "{name} must be one number",
    "int_parsing": "{name} must be a whole number, not {input!r}",
    "string_type": "{name} must be one word",
    **dict.fromkeys(("list_type", "tuple_type"), "{name} must be a list, not {input!r}"),
    "dict_type": "{name} must have a line for each mark, as in `hand: ...`",
    **dict.fromkeys(("too_short", "too_long"), "{name} must be {count} numbers, not {input}"),
    **dict.fromkeys(("model_type", "dataclass_type"), "{input!r:.40} is not `name: value` entries"),
    **dict.fromkeys(_UNKNOWN, "{name} is not one of {known}"),
}


class _Entries(BaseModel, allow_inf_nan=False):
    @model_validator(mode="before")
    @classmethod
    def _drop_empty(cls, given: Any) -> Any:
        """An entry with nothing after its colon counts as absent."""
        return {k: v for k, v in given.items() if v} if isinstance(given, dict) else given


class _Point(_Entries):
    pixel: _Pair
    metres: _Pair


class _Lens(_Entries):
    model: str
    matrix: list[float]
    distortion: list[float]


class _Camera(_Entries, extra="forbid"):
    position: Annotated[list[float], Field(min_length=3, max_length=3)]
    orientation: Annotated[list[float], Field(min_length=4, max_length=4)]
    frame: str = ""


class RigFile(_Entries, extra="forbid"):
    """docs/camera.md explains the entries."""

    format: float
    marks: dict[str, Mark] = Field(default_factory=dict)
    image_size: _Pair | None = None
    lens: _Lens | None = None
    table: list[_Point] | None = None
    camera: _Camera | None = None
    solids: dict[str, Solid] = Field(default_factory=dict)
    markers: dict[str, Marker] = Field(default_factory=dict)
    topics: dict[str, str] = Field(default_factory=dict)
    platforms: tuple[Platform, ...] = ()
    base_frame: str = ""

    @field_validator("format")
    @classmethod
    def _require_known(cls, version: float) -> float:
        if version > FORMAT_VERSION:
            raise InputError("it needs a newer release of ffmodel")
        return version


class _Matrix(_Entries):
    data: list[float]


class CameraCalibrationFile(_Entries):
    """The entries of ROS's file that describe the lens."""

    camera_matrix: _Matrix
    distortion_coefficients: _Matrix
    distortion_model: str = "plumb_bob"
    image_width: int
    image_height: int


def validate(schema: type[_Schema], entries: Any) -> _Schema:
    """Check what YAML loaded. Raises InputError that names the first wrong entry."""
    try:
        return schema.model_validate(entries or {})
    except ValidationError as error:
        # A newer format explains every other fault, and a misspelt entry explains a missing one.
        fault = min(
            error.errors(), key=lambda f: (f["loc"] != ("format",), f["type"] not in _UNKNOWN)
        )
        names = [part for part in fault["loc"] if isinstance(part, str)] or [""]
        kind = _SECTIONS.get(names[0]) if len(names) > 1 else None
        entry = {"camera": _Camera}.get(names[0], schema) if len(names) > 1 else schema
        context = fault.get("ctx", {})
        cause = _CAUSES.get(fault["type"], "{name} is wrong: {msg}").format(
            name=names[-1],
            known=listing([each.name for each in fields(kind)] if kind else entry.model_fields),
            count=_COUNTS.get(context.get("min_length") or context.get("max_length", 0), "other"),
            **fault,
            **context,
        )
        raise InputError(
            f"in the {names[0][:-1]} {names[1]}, {cause}" if kind else cause
        ) from error
