"""Bringing a model of an earlier format up to the present one."""

from collections import Counter
from dataclasses import replace

import numpy as np

from ff_model.levels.demonstration import Demonstration, Take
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
