"""The SO-101 builds towers that it is asked for, in physics and through its camera, after play."""

import numpy as np
from matplotlib.figure import Figure

from ff_experiments.manipulation import towers
from ff_experiments.manipulation.evaluation import Row, draw_map, row_of, tally
from ff_experiments.manipulation.trials import seed_of
from ff_experiments.study import Outcome, Request, run_trials
from ff_experiments.tasks.offline_arm import OfflineArm
from ff_model.learning.training import train

# Success depends on the play too, so the trials are shared among several.
_TRIALS, _PLAYS = 40, 4


def run(request: Request) -> Outcome:
    """Each trial asks for a tower of three, in a random order and from a random start."""
    shares = np.array_split(np.arange(request.trials or _TRIALS), _PLAYS)
    cases = [(request.seed, own.tolist()) for own in shares if len(own)]
    rows = [row for own in run_trials(_after_play, cases, "Plays") for row in own]
    figure = Figure(figsize=(6, 5), layout="constrained")
    panel = figure.add_subplot()
    draw_map(panel, rows, "red")
    panel.set_title(f"{tally(rows)['successes']} of {len(rows)} towers stand")
    figure.legend(loc="outside lower center", ncols=3)
    return Outcome(tally(rows), rows, {"towers": figure})


def _after_play(seed: int, numbers: list[int]) -> list[Row]:
    """Play once, and run the trials with these numbers."""
    arm = OfflineArm(robot="so101", scene=towers.SCENE)
    take = towers.played(arm, np.random.default_rng([seed, numbers[0], 1])).take
    model, rows = train([take], seed=seed), []
    for number in numbers:
        trial, goal = towers.attempt(arm, model, seed_of(seed, number))
        row = row_of(trial, towers.stands(arm.scene, goal, trial.last), list(arm.scene.things))
        rows.append({"goal": " ".join(map("=".join, goal.items())), **row})
    return rows
