"""Motor programs on the robot: the hand-wired ring against CPGs that the searches find.

The arm is perfect, and its camera noisy. Presses are judged by the URDF, which no learner sees.
"""

import time
from collections.abc import Sequence
from functools import cache
from itertools import product

import numpy as np

from cpg_controller.network import Network
from cpg_controller.paper import cma, genetic
from cpg_controller.paper.tasks import POSITION, SPEED
from cpg_controller.paper.transfer import untrained_cpgs
from cpg_controller.robot.babbling import Babbler
from cpg_controller.robot.hand_map import HandMap
from cpg_controller.robot.map_fitting import fit_map
from cpg_controller.robot.surface import Surface
from cpg_controller.robot.task import ButtonTask
from cpg_controller.robot.training import train
from ff_description.home import home_pose
from ff_description.robot import load_robot
from ff_description.scene import Scene
from ff_experiments.reproductions.miller.comparison import generator, median
from ff_experiments.study import Outcome, Request, run_trials
from ff_model.errors import InputError

_ARMS, _BUTTONS, _TASKS = ("arm", "planar5"), (3, 6, 12), 2
_SEARCHES = {"cma_task1": (cma, SPEED), "cma_task2": (cma, POSITION), "ga_task1": (genetic, SPEED)}
# In metres: the corners between which buttons lie, their largest shift, and the camera's noise.
_REGION, _SHIFT, _NOISE = ([0.18, -0.08], [0.27, 0.08]), 0.02, 3e-4
# The middle of the simulated camera's view, and how far that reaches each way.
_VIEW_MIDDLE, _VIEW_REACH = (0.22, 0), (0.16, 0.215)
_BABBLE_SECONDS, _STROKE_SECONDS, _RUNS = 55, 3.0, 10


def run(
    request: Request,
    learners: Sequence[str] = ("ring", *_SEARCHES, "untrained"),
    buttons: Sequence[int] = _BUTTONS,
) -> Outcome:
    """Each CPG learns the same random tasks: `trials` for each arm and number of buttons."""
    found = run_trials(_find, [(name, request.seed) for name in learners], "Searching")
    tasks = list(product(_ARMS, buttons, range(request.trials or _TASKS), [request.seed]))
    cases = [(*learner, *task) for learner in zip(learners, found, strict=True) for task in tasks]
    rows, summary = run_trials(_trial, cases, "Learning"), {}
    for name in learners:
        own = [row for row in rows if row["cpg"] == name]
        learned = [row for row in own if not row["refusal"]]
        misses = np.array([row["miss_mm"] for row in learned] or [np.inf])
        summary[name] = {
            "tasks": len(own),
            "learned": len(learned),
            "median_miss_mm": median(misses),
            "worst_miss_mm": median(misses.max(keepdims=True)),
            "median_seconds": median(np.array([row["seconds"] for row in own])),
        }
    return Outcome(summary, rows, {})


def _find(name: str, seed: int) -> Network | None:
    """The CPG that `cpg search` gives for this seed."""
    rng = np.random.default_rng(seed)
    if name in _SEARCHES:
        method, task = _SEARCHES[name]
        return method.evolve(task, rng).cpgs[0]
    return untrained_cpgs(rng, 1)[0] if name == "untrained" else None


def _trial(
    name: str, cpg: Network | None, arm: str, count: int, index: int, seed: int
) -> dict[str, float | str]:
    """The miss is that of the worst press, in runs at random shifts."""
    rng, hand_map = generator(seed, arm, count, index), _babble(arm, seed)
    places, times = rng.uniform(*_REGION, (count, 2)), _STROKE_SECONDS * np.arange(count + 1)
    names = tuple(map(str, range(1, count + 1)))
    task = ButtonTask("task", names, places, times[:-1], times[-1], _SHIFT, places[0])
    began, miss, refusal = time.process_time(), np.nan, ""
    try:
        program = train(task, hand_map, seed, cpg)
    except InputError as error:
        refusal = str(error)
    seconds = round(time.process_time() - began, 1)
    if not refusal:
        shifts = rng.uniform(-_SHIFT, _SHIFT, (_RUNS, 1, 2))
        poses = np.array([program.poses(program.trajectory(s), task.times) for (s,) in shifts])
        hands = hand_map.surface.chain.hand(poses)[..., :2]
        miss = round(1000 * np.linalg.norm(hands - places - shifts, axis=-1).max(), 2)
    case: dict[str, float | str] = {"cpg": name, "arm": arm, "buttons": count, "task": index}
    return case | {"miss_mm": miss, "seconds": seconds, "refusal": refusal}


@cache
def _babble(arm: str, seed: int) -> HandMap:
    chain, rng = load_robot(arm).chain, generator(seed, arm)
    home = home_pose(chain, Scene.load())
    surface = Surface.near(chain, home, 0.015)
    babbler, joints, sightings = Babbler(surface, home, _BABBLE_SECONDS, seed), [], []
    for now in np.arange(0, _BABBLE_SECONDS, 0.1).tolist():
        babbler.advance(now)
        joints.append([now, *(pose := babbler.poses(np.array([now]))[0])])
        place = chain.hand(pose)[:2] + rng.normal(0, _NOISE, 2)
        if (np.abs(place - _VIEW_MIDDLE) < _VIEW_REACH).all():
            babbler.see(now, place)
            sightings.append([now, *place])
    return fit_map(surface, np.array(joints), np.array(sightings))
