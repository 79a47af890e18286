"""Bringing a model of an earlier format up to the present one."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from ff_model.io.files import Kind
from ff_model.io.npz import read_json
from ff_model.levels.demonstration import Demonstration, Take
from ff_model.levels.schedule import ProgramRef
from ff_model.model import Model
from ff_model.task.robots import robot_of


def from_format_1(model: Model) -> Model:
    """Format 1 had a lesson for each take, and no robot. Its networks serve as they are.

    A behaviour's lesson is now the take whose plan it has. All its takes give the frames.
    """
    votes = Counter((lesson.name, lesson.order) for lesson in model.lessons)
    counts = Counter(lesson.name for lesson in model.lessons if lesson.name)
    chosen: dict[str, Demonstration] = {}
    for lesson in model.lessons:
        best = chosen.setdefault(lesson.name, lesson)
        if votes[lesson.name, lesson.order] > votes[best.name, best.order]:
            chosen[lesson.name] = lesson
    takes, numbers = [], Counter[str]()
    for lesson in (each for each in model.lessons if counts[each.name] > 1):
        numbers[lesson.name] += 1
        alike = lesson.order == chosen[lesson.name].order
        cuts = (0, *(segment.end for segment in lesson.segments)) if alike else ()
        takes.append(Take(lesson.name, f"take {numbers[lesson.name]}", lesson.values, cuts))
    lessons = tuple(e if chosen[e.name] is e else replace(e, name="") for e in model.lessons)
    values = model.scaling.unscale(np.vstack([lesson.values for lesson in lessons]))
    robot = robot_of(model.channels, values, None)
    joints = model.joints or (robot.names if robot else ())
    return replace(model, lessons=lessons, takes=tuple(takes), robot=robot, joints=joints)


def with_program_files(model: Model, folder: Path) -> Model:
    """Format 1 held only the path of a motor program. Its file is taken in, once it is found."""
    programs = {
        index: program if program.content else _found(model, index, folder)
        for index, program in model.programs.items()
    }
    return replace(model, primitives=replace(model.primitives, programs=programs))


def _found(model: Model, index: int, folder: Path) -> ProgramRef:
    """The file is where it was, or has moved along with the model, which is now in `folder`."""
    program, steps = model.programs[index], model.primitives.durations[index]
    stored = Path(program.path)

    def is_the_program(path: Path) -> bool:
        header = read_json(path, "header")
        # At its stored path the program may have been trained again. Elsewhere, it could be another
        # of the same name, so its length must match.
        as_long = max(1, round(header["task.duration"] * model.rate)) == steps
        return header["kind"] == "Program" and (path == folder / stored or as_long)

    places = (folder.joinpath(*stored.parts[first:]) for first in range(len(stored.parts)))
    found = next(filter(Kind("a motor program", is_the_program).matches, places), None)
    return program._replace(path=stored.name, content=found.read_bytes()) if found else program
