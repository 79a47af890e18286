"""Trials that tell a situated controller from a replay of the lesson. Each runs both."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.linalg import norm

from ff_experiments.bench import NOISY, Bench, Flaws
from ff_experiments.paper_task import LEFT, plan_lesson
from ff_model.arrays import Floats
from ff_model.control.expectations import Expectations
from ff_model.data.recording import Recording
from ff_model.errors import InputError
from ff_model.learning.training import train
from ff_model.model import Model
from ff_model.planning.working_memory import WorkingMemory

CONTROLLERS = ("ffmodel", "replay")
# Further to the left the paddle is so askew that the teacher's own push misses by 20 mm.
TAUGHT_PLACES = ((0.2, -0.07), (0.29, -0.07), (0.2, 0.01), (0.29, 0.01))
LEAST_NOVELTY = 0.04

Row = dict[str, float | str]

_TAKES_OF_EACH_PLACE = 2
_HOLD_STEPS = 20
_SHOVE = np.array([0.0, -0.3, 0.0, 0.0])


def learn_pushing(seed: int) -> tuple[Model, list[Recording]]:
    """One behaviour, "push", taught with the object in several places."""
    bench, rng = Bench(), np.random.default_rng(seed)
    places = TAUGHT_PLACES * _TAKES_OF_EACH_PLACE
    takes = [bench.teach("push", plan_lesson("AO PO HO", bench.scene, rng, p)) for p in places]
    return train(takes, seed=seed), takes


def new_place(rng: np.random.Generator) -> Floats:
    """A place between the taught ones, and at least LEAST_NOVELTY from each."""
    while True:
        place = rng.uniform(np.min(TAUGHT_PLACES, axis=0), np.max(TAUGHT_PLACES, axis=0))
        if norm(place - TAUGHT_PLACES, axis=1).min() >= LEAST_NOVELTY:
            return place


def push_elsewhere(
    model: Model, takes: Sequence[Recording], controller: str, seed: int, flaws: Flaws = NOISY
) -> Row:
    """How far the object ends from 100 mm to its left. The replay is of the nearest lesson."""
    bench, place = Bench(flaws, seed), new_place(np.random.default_rng(seed))
    bench.table.place_object(*place)
    nearest = min(takes, key=lambda take: float(norm(take.values[0, -2:] - place)))
    stopped = _finish(_run(bench, controller, model, nearest))
    goal = place + np.subtract(LEFT, bench.scene.object_start)
    return {"x": place[0], "y": place[1], "miss_mm": _mm(norm(bench.object - goal)), **stopped}


def disturb(model: Model, lesson: Recording, controller: str, shove: bool, step: int) -> Row:
    """Hold the arm for 2 s from a step on, where it is or shoved aside, and then let go."""
    bench, path, speeds = _bench_for(lesson), [], []
    before = bench.table.positions
    for count, _ in enumerate(_run(bench, controller, model, lesson)):
        if count == step:
            caught = bench.table.positions
        if step <= count < step + _HOLD_STEPS:
            bench.pin(caught + shove * min(1, (count - step) / 5) * _SHOVE)
        else:
            bench.pin(None)
            path.append(bench.hand)
        speeds.append(np.abs(bench.table.positions - before).max() * lesson.rate)
        before = bench.table.positions
    taught = np.abs(np.diff(lesson.select(lesson.joints).values, axis=0)).max() * lesson.rate
    first, *later = speeds[step + _HOLD_STEPS + 1 :]
    return {
        # A position servo springs to its reference in the first step, whatever commands it.
        "spring_back_rad": round(float(first / lesson.rate), 3),
        "later_speed_over_taught": round(float(max(later) / taught), 2),
        "path_missed_mm": _mm(_distances(_hand_path(bench, lesson), np.array(path)).max()),
    }


def repeat(model: Model, lesson: Recording, controller: str, laps: int, speed: float) -> Row:
    """How far the hand strays from the lesson's path, in the first lap and in the last."""
    bench = _bench_for(lesson)
    path = np.array([bench.hand for _ in _run(bench, controller, model, lesson, laps, speed)])
    taught, lap = _hand_path(bench, lesson), len(path) // laps
    return {
        f"{name}_lap_mm": _mm(max(_distances(part, taught).max(), _distances(taught, part).max()))
        for name, part in (("first", path[: lap + 2]), ("last", path[-lap - 4 :]))
    }


def misplace(model: Model, lesson: Recording, controller: str, place: Floats) -> Row:
    """How far the hand goes, and why it stops, with the object where no lesson had it."""
    bench = Bench(NOISY)
    bench.table.place_object(*place)
    path: list[Floats] = []
    stopped = _finish(_run(bench, controller, model, lesson), lambda: path.append(bench.hand))
    return {"travel_mm": _mm(norm(np.array(path) - path[0], axis=1).max()), **stopped}


def _bench_for(lesson: Recording) -> Bench:
    bench = Bench(NOISY)
    bench.table.place_object(*lesson.values[0, -2:])
    return bench


def _run(
    bench: Bench, controller: str, model: Model, lesson: Recording, laps: int = 1, speed: float = 1
) -> Iterator[Any]:
    if controller == "replay":
        return (target for _ in range(laps) for target in bench.replay(lesson, speed))
    known = Expectations.of(model)
    return bench.perform(model, known, WorkingMemory(model, known, [lesson.name], laps, speed))


def _finish(steps: Iterator[Any], each_step: Callable[[], None] = lambda: None) -> Row:
    try:
        for _ in steps:
            each_step()
    except InputError as error:
        return {"stopped": str(error)}
    return {"stopped": ""}


def _hand_path(bench: Bench, lesson: Recording) -> Floats:
    return np.array([bench.chain.hand(q)[:2] for q in lesson.select(lesson.joints).values])


def _distances(points: Floats, path: Floats) -> Floats:
    """From each point to the line through a path's points."""
    starts, sides = path[:-1], np.diff(path, axis=0)
    offsets = points[:, None] - starts
    along = np.sum(offsets * sides, axis=2) / np.maximum(np.sum(sides**2, axis=1), 1e-12)
    return norm(offsets - along.clip(0, 1)[..., None] * sides, axis=2).min(axis=1)


def _mm(metres: Any) -> float:
    return round(1000 * float(metres), 1)
