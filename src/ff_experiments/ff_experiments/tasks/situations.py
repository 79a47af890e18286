"""Trials that compare the policy with a replay. Each runs one of CONTROLLERS."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.linalg import norm

from ff_experiments.tasks import pushing
from ff_experiments.tasks.offline_arm import OfflineArm
from ff_model.arrays import Floats
from ff_model.data.recording import Recording
from ff_model.errors import InputError
from ff_model.model import Model
from ff_sim.imperfections import NOISY, Imperfections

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
    """Push from a random place, and return how far the object ends from its goal.

    `controller` is one of CONTROLLERS. The replay is `take`, shifted to where it first sees the
    object. If `moved`, the object is moved in mid-reach.
    """
    arm, where = OfflineArm(imperfections, seed), pushing.placement(seed, moved)
    arm.place_object(*where.first)
    due = moved

    def move_when_due() -> None:
        nonlocal due
        if due and where.is_due(arm.hand, arm.scene):
            arm.place_object(*where.last)
            due = False

    if controller == "replay":
        take = pushing.shifted(take, arm.advance()[-2:], arm)
    stopped = _finish(_run(arm, controller, model, take), move_when_due)
    x, y = where.last.tolist()
    return {"x": x, "y": y, "miss_mm": _mm(where.miss(arm.object, arm.scene)), **stopped}


def disturb(model: Model, lesson: Recording, controller: str, shove: bool, step: int) -> Row:
    """Hold the arm for 2 s from a step on, where it is or shoved aside, and then let go."""
    arm, path, speeds = _arm_for(lesson), [], []
    before = arm.world.positions
    for count, _ in enumerate(_run(arm, controller, model, lesson)):
        if count == step:
            caught = arm.world.positions
        if step <= count < step + _HOLD_STEPS:
            arm.pin(caught + shove * min(1, (count - step) / 5) * _SHOVE)
        else:
            arm.pin(None)
            path.append(arm.hand)
        speeds.append(np.abs(arm.world.positions - before).max() * lesson.rate)
        before = arm.world.positions
    taught = np.abs(np.diff(lesson.select(lesson.joints).values, axis=0)).max() * lesson.rate
    first, *later = speeds[step + _HOLD_STEPS + 1 :]
    return {
        # A position servo springs to its reference in the first step, whatever commands it.
        "spring_back_rad": round(float(first / lesson.rate), 3),
        "later_speed_over_taught": round(float(max(later) / taught), 2),
        "path_missed_mm": _mm(distances(_hand_path(arm, lesson), np.array(path)).max()),
    }


def repeat(model: Model, lesson: Recording, controller: str, laps: int, speed: float) -> Row:
    """How far the hand strays from the lesson's path, in the first lap and in the last."""
    arm = _arm_for(lesson)
    path = np.array([arm.hand for _ in _run(arm, controller, model, lesson, laps, speed)])
    taught, lap = _hand_path(arm, lesson), len(path) // laps
    return {
        f"{name}_lap_mm": _mm(max(distances(part, taught).max(), distances(taught, part).max()))
        for name, part in (("first", path[: lap + 2]), ("last", path[-lap - 4 :]))
    }


def hide(model: Model, lesson: Recording, controller: str) -> Row:
    """How far the hand goes, and why it stops, with the object out of sight."""
    arm = _arm_for(lesson)
    arm.glitch = np.full(2, np.nan)
    path: list[Floats] = []
    stopped = _finish(_run(arm, controller, model, lesson), lambda: path.append(arm.hand))
    return {"travel_mm": _mm(norm(np.array(path) - path[0], axis=1).max()), **stopped}


def _arm_for(lesson: Recording) -> OfflineArm:
    arm = OfflineArm(NOISY)
    arm.place_object(*lesson.values[0, -2:])
    return arm


def _run(
    arm: OfflineArm,
    controller: str,
    model: Model,
    lesson: Recording,
    laps: int = 1,
    speed: float = 1,
) -> Iterator[Any]:
    if controller == "replay":
        return (target for _ in range(laps) for target in arm.replay(lesson, speed))
    policy = arm.policy(model)
    policy.reset(lesson.name, repeat=laps, speed=speed)
    return arm.perform(policy)


def _finish(steps: Iterator[Any], each_step: Callable[[], None] = lambda: None) -> Row:
    try:
        for _ in steps:
            each_step()
    except InputError as error:
        return {"stopped": str(error)}
    return {"stopped": ""}


def _hand_path(arm: OfflineArm, lesson: Recording) -> Floats:
    return np.array([arm.chain.hand(q)[:2] for q in lesson.select(lesson.joints).values])


def distances(points: Floats, path: Floats) -> Floats:
    """The distance from each of (n, 2) `points` to the polyline through the (m, 2) `path`."""
    starts, sides = path[:-1], np.diff(path, axis=0)
    offsets = points[:, None] - starts
    along = np.sum(offsets * sides, axis=2) / np.maximum(np.sum(sides**2, axis=1), 1e-12)
    return norm(offsets - along.clip(0, 1)[..., None] * sides, axis=2).min(axis=1)


def _mm(metres: Any) -> float:
    return round(1000 * float(metres), 1)
