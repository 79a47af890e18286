"""How often a user's behaviour does its task in the simulator, and where it fails."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ff_description.robot.calibration import Motor
from ff_description.scene import Scene
from ff_experiments.manipulation.trials import Bench, Poses, Trial, attempt, attempts
from ff_experiments.study import Outcome
from ff_experiments.tasks.offline_arm import OfflineArm
from ff_model.data import rotations
from ff_model.errors import InputError, listing
from ff_model.learning.retargeting import retarget
from ff_model.model import Model
from ff_model.relations.repertoire import Repertoire
from ff_model.relations.routine import Routine
from ff_model.relations.situation import Situation
from ff_model.task.frames import AS_TAUGHT, WORLD
from ff_model.task.paths import Pose
from ff_model.task.task import Task

Row = dict[str, float | str]


def evaluate(
    model: Model,
    behaviour: str,
    bench: Bench,
    seeds: Sequence[int],
    record: Path | None = None,
    motors: Mapping[str, Motor] | None = None,
) -> Outcome:
    """A trial succeeds if the policy says so, and the true poses meet the lesson's outcomes.

    A model of another robot is carried over first. Raises InputError if it cannot be tried.
    The successes become a LeRobot dataset in the folder `record`. See `Recorder` for `motors`.
    """
    arm = OfflineArm(robot=bench.robot, scene=bench.scene)
    model.behaviour(behaviour)
    if not (model.robot and model.robot.is_like(arm.chain)):
        model = retarget(model, arm.chain)
    task = model.skill(behaviour).task.among(bench.scene.things)
    if not task.outcomes:
        raise InputError(f"{behaviour} moves no thing, so there is no success to count.")
    if not model.skill(behaviour).follows_things:
        raise InputError(f"{behaviour} needs its things where they were taught.")
    sent = model.body.roles.commands.values()
    sensed = (name for column, name in enumerate(model.channels) if column not in sent)
    if lacking := [name for name in sensed if name not in arm.sensed]:
        raise InputError(
            f"The model has {listing(lacking)}, but in the scene {bench.scene.name} this robot "
            f"senses {listing(arm.sensed)}. Choose another --scene or --robot."
        )
    names = list(dict.fromkeys(task.name_of(k.thing) for k in task.keys if k.thing != WORLD))
    holds = partial(_holds, task, bench.scene)
    if routine := model.routines.get(behaviour):
        holds = partial(_is_finished, routine, model.moves.repertoire)
    rows, recorder = [], None
    with ExitStack() as finishing:
        if record:
            from ff_experiments.manipulation.recording import Recorder

            recorder = Recorder(record, model, behaviour, arm, bench.robot, motors or {})
            # An interrupted run keeps the episodes that it has.
            finishing.callback(recorder.writer.close)
        run = recorder.attempt if recorder else attempt
        for trial in attempts(model, behaviour, bench, seeds, run):
            rows.append(row := row_of(trial, holds(trial), names))
            if recorder:
                row["episode"] = recorder.add(trial) if row["success"] else ""
    figure = Figure(figsize=(4.5 * len(names), 4.5), layout="constrained")
    for name, panel in zip(names, figure.subplots(1, len(names), squeeze=False)[0], strict=True):
        draw_map(panel, rows, name)
    figure.legend(*panel.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return Outcome(tally(rows), rows, {"map": figure})


def row_of(trial: Trial, done: bool, names: Sequence[str]) -> Row:
    """A trial as a row of a table, with the first places of the named things."""
    failure = trial.failure or ("" if done else "It claimed success, but the task is not done.")
    row: Row = {"success": int(not failure), "false_claim": int(not (done or trial.failure))}
    for name in names:
        x, y = trial.first[name][:2, 3].round(4).tolist()
        row |= {f"{name}_x": x, f"{name}_y": y}
    return row | {"seconds": round(trial.seconds, 1), "failure": failure}


def tally(rows: Sequence[Row]) -> dict[str, int]:
    """The counts of trials, successes and false claims."""
    successes, claims = (sum(int(row[key]) for row in rows) for key in ("success", "false_claim"))
    return {"trials": len(rows), "successes": successes, "false_claims": claims}


def draw_map(panel: Axes, rows: Sequence[Row], name: str) -> None:
    """Where a thing began in each trial, from above and behind the arm."""
    x, y, success = np.array([[r[f"{name}_x"], r[f"{name}_y"], r["success"]] for r in rows]).T
    panel.plot(y[success > 0], x[success > 0], "o", color="#009E73", label="succeeded")
    panel.plot(y[success == 0], x[success == 0], "x", color="#D55E00", mew=2, label="failed")
    panel.plot(0, 0, "ks", label="the arm's base")
    panel.set(xlabel="y (m)", ylabel="x (m)", aspect="equal")
    panel.set_title(f"Where {name} lay", parse_math=False)
    panel.invert_xaxis()


def _is_finished(routine: Routine, repertoire: Repertoire, trial: Trial) -> bool:
    """Whether the true poses leave no step of a routine undone, of those that a situation shows."""
    poses = {name: Pose(pose[:3, 3], pose[:3, :3]) for name, pose in trial.last.items()}
    kinds = {name: repertoire.kind_of(name, pose[2, 3], {}) for name, pose in trial.first.items()}
    return not routine.undone(Situation.of(repertoire, poses, kinds))


def _holds(task: Task, scene: Scene, trial: Trial) -> bool:
    """Whether each thing is where its last handling should leave it."""

    def pose(poses: Poses, thing: int, taught: Pose) -> Pose:
        name, own = task.name_of(thing), task.body.roles.things[thing]
        place, turn = poses[name][:3, 3].copy(), poses[name][:3, :3]
        if len(own.columns) < 3:
            place[2] = taught.place[2]
        if not len(own.quaternion):
            return Pose(place, rotations.IDENTITY)
        return Pose(
            place, rotations.nearest_alike(turn, taught.turn, scene.thing(name).symmetry or 1)
        )

    for outcome in {each.handling.thing: each for each in task.outcomes}.values():
        key, after, frame = task.keys[outcome.place_key], outcome.handling.after, AS_TAUGHT
        if key.pose:
            frame = key.frame(
                pose(trial.first if key.from_own_start else trial.last, key.thing, key.pose)
            )
        goal = Pose(frame.apply(after.place), frame.turn @ after.turn)
        if outcome.miss(goal, pose(trial.last, outcome.handling.thing, goal)) > 1:
            return False
    return True
