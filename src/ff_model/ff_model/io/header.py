"""The JSON entry `description` of a model file. docs/model.md describes the format."""

from typing import Annotated, Any

from pydantic import BaseModel, Field, FiniteFloat, NonNegativeInt, PositiveInt, ValidationError

from ff_model.relations.repertoire import Point, Repertoire
from ff_model.relations.routine import Step

FORMAT_VERSION = 2
MOVES = "moves/"
"""The prefix of the operators' arrays."""

_Positive = Annotated[FiniteFloat, Field(gt=0)]


class ProgramEntry(BaseModel):
    """A motor program: its primitive's number, its file's name, and its pose by channel."""

    primitive: NonNegativeInt
    path: str
    pose: dict[str, FiniteFloat]


class BehaviourEntry(BaseModel):
    """Each passage is the number of a higher network, and a count of segments."""

    name: str
    passages: list[tuple[NonNegativeInt, PositiveInt]] = Field(min_length=1)
    error: float | None


class LessonEntry(BaseModel):
    """`length` counts its segments."""

    name: str
    length: PositiveInt


class TakeEntry(BaseModel):
    """The fields of a `Take`, with the number of rows in place of its `values`."""

    name: str
    label: str
    values: PositiveInt
    cuts: tuple[NonNegativeInt, ...]
    aside: str
    variant: bool = False


class RoutineEntry(BaseModel):
    """The fields of a `Routine` but for its network."""

    name: str
    steps: tuple[Step, ...]
    known: tuple[str, ...]
    parked: dict[str, Point]
    memory: NonNegativeInt
    reach: _Positive


class MovesEntry(BaseModel):
    """A `MoveLibrary`. Its `skills` are a model of their own, whose arrays have a prefix."""

    repertoire: Repertoire
    routines: list[RoutineEntry]
    skills: "Header"


class Header(BaseModel):
    """All of a model that is not an array. Format 1 has no `takes`, `robot` or `moves`.

    `segmenter` has the heading gain, the time scale in steps, and the least steps of a segment.
    """

    format: PositiveInt
    rate: _Positive
    channels: tuple[str, ...]
    joints: tuple[str, ...]
    rig: str
    settings: dict[str, Any]
    primitives: tuple[str, ...]
    programs: list[ProgramEntry]
    behaviours: list[BehaviourEntry] = Field(min_length=1)
    lessons: list[LessonEntry]
    takes: list[TakeEntry] = []
    robot: dict[str, Any] | None = None
    moves: MovesEntry | None = None
    segmenter: tuple[_Positive, Annotated[FiniteFloat, Field(ge=1)], PositiveInt] | None = None

    @classmethod
    def of(cls, parsed: Any) -> "Header":
        """The header in parsed JSON. Raises ValueError, with one line on the first wrong field."""
        try:
            return cls.model_validate(parsed)
        except ValidationError as error:
            first = error.errors()[0]
            field = ".".join(map(str, first["loc"]))
            raise ValueError(f"its description is wrong at {field} ({first['msg']})") from error
