"""The SO-101 picks and places in physics, through its camera, after a sloppy teacher."""

import sys
from dataclasses import replace
from importlib.metadata import PackageNotFoundError, distribution
from itertools import islice, product
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from numpy.linalg import norm

from ff_description.kinematics import InverseKinematics
from ff_description.scene import Scene
from ff_experiments.manipulation import trials
from ff_experiments.manipulation.evaluation import Row, draw_map, row_of, tally
from ff_experiments.manipulation.teaching import INTO_BOWL, Put, lessons
from ff_experiments.manipulation.trials import Disturbance, Trial
from ff_experiments.study import Outcome, Request, run_trials
from ff_experiments.tasks.offline_arm import OfflineArm
from ff_model.data.recording import Recording, bridge_gaps
from ff_model.errors import InputError
from ff_model.learning.retargeting import retarget
from ff_model.learning.training import train
from ff_sim.imperfections import CHEAP, PERFECT, Imperfections

_ROBOT, _NAME = "so101", "put"
# The metres from its base within which the SO-101 can grasp from above.
_REACH = (0.14, 0.30)
# The Panda would fold into itself so near its base.
_FURTHER_OUT = (0.24, 0, 0)
# Success depends on the takes too, so each condition's trials are shared among several teachings.
_TRIALS, _TEACHINGS = 40, 4


class _Condition(NamedTuple):
    scene: str = "bowl"
    task: Put = INTO_BOWL
    takes: int = 3
    imperfections: Imperfections = PERFECT
    disturbances: tuple[Disturbance | None, ...] = (None,)
    by_panda: bool = False
    replayed: bool = False


_CONDITIONS = {
    "bowl": _Condition(),
    "shifted_replay": _Condition(replayed=True),
    "one_take": _Condition(takes=1),
    "stack": _Condition("cubes", Put("red", "blue")),
    "disturbed": _Condition(disturbances=(trials.moved, trials.knocked)),
    "cheap_rig": _Condition(imperfections=CHEAP),
    "panda": _Condition(by_panda=True),
}


def run(request: Request) -> Outcome:
    """The headline is the cube into the bowl, from three takes."""
    panda, count = panda_path(), request.trials or _TRIALS
    names = [name for name, each in _CONDITIONS.items() if panda or not each.by_panda]
    shares = [own for own in np.array_split(np.arange(count), _TEACHINGS) if len(own)]
    cases = [(name, request.seed, own.tolist(), panda) for name, own in product(names, shares)]
    rows = [row for own in run_trials(_teaching, cases, "Teachings") for row in own]
    grouped = {name: [row for row in rows if row["condition"] == name] for name in names}
    figure = Figure(figsize=(16, 7), layout="constrained")
    for index, (name, own) in enumerate(grouped.items(), 1):
        panel = figure.add_subplot(2, 4, index)
        draw_map(panel, own, _CONDITIONS[name].task.thing)
        panel.set_title(f"{name.replace('_', ' ')}: {tally(own)['successes']} of {len(own)}")
    figure.legend(*panel.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    tallies = {name: tally(own) for name, own in grouped.items()}
    return Outcome({**tallies.pop("bowl"), **tallies}, rows, {"pick-and-place": figure})


def panda_path() -> str:
    """The path of Franka's own description, or "" if it is not installed."""
    try:
        files = distribution("example-robot-data").files or []
    except PackageNotFoundError:
        print("The Panda is left out: pip install example-robot-data.", file=sys.stderr)
        return ""
    return next(str(file.locate()) for file in files if file.name == "panda.urdf")


def _teaching(name: str, seed: int, numbers: list[int], panda: str) -> list[Row]:
    """Teach once, and run the trials with these numbers."""
    own = _CONDITIONS[name]
    scene = replace(Scene.load(own.scene), reach=_REACH)
    arm = OfflineArm(own.imperfections, robot=_ROBOT, scene=scene)
    taught = lessons(arm, own.task, _NAME, np.random.default_rng([seed, numbers[0], 1]))
    takes = [lesson.take for lesson in islice(taught, own.takes)]
    seeds = [trials.seed_of(seed, number) for number in numbers]
    if own.replayed:
        done = [_replay(arm, takes, own.task, each) for each in seeds]
    else:
        model = train(takes, seed=seed)
        if own.by_panda:
            arm = OfflineArm(robot=panda, scene="far_bowl")
            model = retarget(model, arm.chain, _FURTHER_OUT, seed)
        kinds = [own.disturbances[number % len(own.disturbances)] for number in numbers]
        done = [trials.attempt(arm, model, _NAME, *each) for each in zip(seeds, kinds, strict=True)]
    return [
        {"condition": name, **row_of(t, own.task.is_done(scene, t.last), own.task)} for t in done
    ]


def _replay(arm: OfflineArm, takes: list[Recording], task: Put, seed: int) -> Trial:
    """The baseline: the nearest take, shifted with whichever thing is nearer to the hand."""
    first = arm.scene.scatter(np.random.default_rng(seed))
    arm.reset(first, seed)
    columns, chain = [f"{name}_{axis}" for name in task for axis in "xy"], arm.chain
    now = np.array([first[name][:2, 3] for name in task])
    starts = [bridge_gaps(take.select(columns).values)[0].reshape(2, 2) for take in takes]
    nearest = int(norm(starts - now, axis=(1, 2)).argmin())
    take, solver = takes[nearest].select(arm.names), InverseKinematics(chain)
    values = take.values.copy()
    for joints in values[:, :-1]:
        hand = chain.frames(joints)[-1]
        weights = 1 / (norm(starts[nearest] - hand[:2, 3], axis=1) ** 4 + 1e-12)
        shift = np.append(np.average(now - starts[nearest], axis=0, weights=weights), 0)
        joints[:] = solver.solve(hand[:3, 3] + shift, hand[:3, :3], joints, joints)[0]
    # A gripper that only went to the measured width would not hold.
    grips, tightest = values[:, -1], values[:, -1].min()
    grips -= np.interp(
        grips, (tightest, tightest + np.ptp(grips) / 8), (float(np.ptp(grips)) / 4, 0.0)
    )
    failure = ""
    try:
        list(arm.replay(replace(take, values=values), speed=0.5))
    except InputError as error:
        failure = str(error)
    return Trial(first, arm.simulator.poses, failure, arm.simulator.time)
