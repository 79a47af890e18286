"""Branching, looping, planning and switching, each again with a part of the model replaced."""

from functools import partial
from itertools import product

import numpy as np
from matplotlib.figure import Figure

from ff_experiments.ablation import StoredPathPolicy, UnregressedPolicy, without_higher_rnn
from ff_experiments.manipulation.evaluation import Row
from ff_experiments.study import Outcome, Request, run_trials
from ff_experiments.tabletop.chores import CHORES
from ff_experiments.tabletop.trials import Setup
from ff_experiments.tasks.offline_arm import OfflineArm
from ff_experiments.tasks.switching_task import learn_rivals, run_trial
from ff_model.learning.training import train
from ff_model.model import Model
from ff_model.policy import SUCCEEDED, Policy
from ff_sim.imperfections import NOISY

# Success depends on the takes too, so each task's trials are shared among several teachings.
_TRIALS, _TEACHINGS = 40, 8
_VARIANTS = ("default", "list", "table", "stored_paths", "no_regression")
_ON_THE_ARM = {
    "default": Policy,
    "stored_paths": StoredPathPolicy,
    "no_regression": UnregressedPolicy,
}


def run(request: Request) -> Outcome:
    """All variants get the same teachings and placements. One that changes nothing is left out."""
    seed, numbers = request.seed, np.arange(request.trials or _TRIALS)
    shares = [own.tolist() for own in np.array_split(numbers, _TEACHINGS) if len(own)]
    cases = [(task, seed, own) for task, own in product(CHORES, shares)]
    rows = [row for own in run_trials(_chore, cases, "Teachings") for row in own]
    model = learn_rivals(seed)
    trials = product(("switch", "glitch"), _ON_THE_ARM, numbers.tolist())
    rows += run_trials(
        _switching, [(model, *each, seed, len(numbers)) for each in trials], "Switching"
    )

    table: dict[str, dict[str, int]] = {}
    for row in rows:
        own = table.setdefault(str(row["task"]), {})
        own[str(row["variant"])] = own.get(str(row["variant"]), 0) + int(row["success"])
    false = sum(bool(r["claimed"]) and not r["success"] for r in rows if r["variant"] == "default")
    summary = {"trials": len(numbers), "successes": table, "false_claims_of_the_default": false}
    return Outcome(summary, rows, {"ablations": _chart(table, len(numbers))})


def _chore(task: str, seed: int, numbers: list[int]) -> list[Row]:
    """Teach once, and run the trials with these numbers for each variant."""
    rng, chore = np.random.default_rng([seed, numbers[0], 1]), CHORES[task]
    setup = Setup.drawn(rng)
    model = train(chore.teach(setup, rng), seed=seed)
    policies = {"default": Policy(model), "stored_paths": StoredPathPolicy(model)}
    if not chore.asks_for_goal:
        policies |= {n: Policy(without_higher_rnn(model, n == "table")) for n in ("list", "table")}
    rows = []
    for (variant, policy), number in product(policies.items(), numbers):
        trial = chore.attempt(policy, setup, np.random.default_rng([seed, number, 2]))
        rows.append(
            _row(task, variant, number, trial.done, trial.status == SUCCEEDED, trial.reason)
        )
    return rows


def _switching(model: Model, task: str, variant: str, number: int, seed: int, count: int) -> Row:
    phase = number / count if task == "switch" else None
    policy_for = partial(OfflineArm.policy, kind=_ON_THE_ARM[variant])
    trial = run_trial(model, NOISY, seed * count + number, phase, None, policy_for)
    success = trial.ended_as_begun if phase is None else trial.lag is not None
    return _row(task, variant, number, success, False, trial.stopped)


def _row(task: str, variant: str, number: int, success: bool, claimed: bool, reason: str) -> Row:
    judged: Row = {"success": int(success), "claimed": int(claimed), "reason": reason}
    return {"task": task, "variant": variant, "trial": number, **judged}


def _chart(table: dict[str, dict[str, int]], count: int) -> Figure:
    figure = Figure(figsize=(10, 4), layout="constrained")
    panel, width = figure.add_subplot(), 0.8 / len(_VARIANTS)
    for index, variant in enumerate(_VARIANTS):
        at = [i + (index - 2) * width for i, own in enumerate(table.values()) if variant in own]
        counts = [own[variant] for own in table.values() if variant in own]
        panel.bar_label(panel.bar(at, counts, width, label=variant.replace("_", " ")))
    panel.set_xticks(range(len(table)), [task.replace("_", " ") for task in table])
    panel.set_ylabel(f"successes of {count}")
    figure.legend(loc="outside lower center", ncols=len(_VARIANTS))
    return figure
