"""Trials that tell a situated controller from a replay of the lesson. Each runs both."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.linalg import norm

from ff_experiments.tasks import pushing
from ff_experiments.tasks.offline_arm import NOISY, Imperfections, OfflineArm
from ff_model.arrays import Floats
from ff_model.data.recording import Recording
from ff_model.errors import InputError
from ff_model.model import Model

CONTROLLERS = ("ffmodel", "replay")

Row = dict[str, float | str]

_HOLD_STEPS = 20
_SHOVE = np.array([0.0, -0.3, 0.0, 0.0])


def push(
    model: Model,
    take: Recording,
    controller: str,
    seed: int,
    moved: bool,
    imperfections: Imperfections = NOISY,
) -> Row:
    """How far the object ends from its goal. The replay is shifted to where it first sees it."""
    bench, where = OfflineArm(imperfections, seed), pushing.placement(seed, moved)
    bench.table.place_object(*where.first)
    due = moved

    def move_when_due() -> None:
        nonlocal due
        if due and where.is_due(bench.hand, bench.scene):
            bench.table.place_object(*where.last)
            due = False

    if controller == "replay":
        take = pushing.shifted(take, bench.advance()[-2:], bench)
    stopped = _finish(_run(bench, controller, model, take), move_when_due)
    x, y = where.last.tolist()
    return {"x": x, "y": y, "miss_mm": _mm(where.miss(bench.object, bench.scene)), **stopped}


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
        "path_missed_mm": _mm(distances(_hand_path(bench, lesson), np.array(path)).max()),
    }


def repeat(model: Model, lesson: Recording, controller: str, laps: int, speed: float) -> Row:
    """How far the hand strays from the lesson's path, in the first lap and in the last."""
    bench = _bench_for(lesson)
    path = np.array([bench.hand for _ in _run(bench, controller, model, lesson, laps, speed)])
    taught, lap = _hand_path(bench, lesson), len(path) // laps
    return {
        f"{name}_lap_mm": _mm(max(distances(part, taught).max(), distances(taught, part).max()))
        for name, part in (("first", path[: lap + 2]), ("last", path[-lap - 4 :]))
    }


def hide(model: Model, lesson: Recording, controller: str) -> Row:
    """How far the hand goes, and why it stops, with the object out of sight."""
    bench = _bench_for(lesson)
    bench.glitch = np.full(2, np.nan)
    path: list[Floats] = []
    stopped = _finish(_run(bench, controller, model, lesson), lambda: path.append(bench.hand))
    return {"travel_mm": _mm(norm(np.array(path) - path[0], axis=1).max()), **stopped}


def _bench_for(lesson: Recording) -> OfflineArm:
    bench = OfflineArm(NOISY)
    bench.table.place_object(*lesson.values[0, -2:])
    return bench


def _run(
    bench: OfflineArm,
    controller: str,
    model: Model,
    lesson: Recording,
    laps: int = 1,
    speed: float = 1,
) -> Iterator[Any]:
    if controller == "replay":
        return (target for _ in range(laps) for target in bench.replay(lesson, speed))
    policy = bench.policy(model)
    policy.reset(lesson.name, repeat=laps, speed=speed)
    return bench.perform(policy)


def _finish(steps: Iterator[Any], each_step: Callable[[], None] = lambda: None) -> Row:
    try:
        for _ in steps:
            each_step()
    except InputError as error:
        return {"stopped": str(error)}
    return {"stopped": ""}


def _hand_path(bench: OfflineArm, lesson: Recording) -> Floats:
    return np.array([bench.chain.hand(q)[:2] for q in lesson.select(lesson.joints).values])


def distances(points: Floats, path: Floats) -> Floats:
    """From each point to the line through a path's points."""
    starts, sides = path[:-1], np.diff(path, axis=0)
    offsets = points[:, None] - starts
    along = np.sum(offsets * sides, axis=2) / np.maximum(np.sum(sides**2, axis=1), 1e-12)
    return norm(offsets - along.clip(0, 1)[..., None] * sides, axis=2).min(axis=1)


def _mm(metres: Any) -> float:
    return round(1000 * float(metres), 1)
