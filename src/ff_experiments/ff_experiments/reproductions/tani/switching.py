"""Tani's Figures 8 to 10: the switch between two behaviours, by Eq. 4 and 5 and by default."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ff_experiments.reproductions.tani.charts import draw_bias, draw_channels, panels
from ff_experiments.study import Outcome, Request, run_trials
from ff_experiments.tasks.paper_task import RIVALS
from ff_experiments.tasks.switching_task import FIRST, Trial, learn_rivals, run_trial
from ff_model.control.objection import PAPER_BOUND
from ff_model.levels.demonstration import paper_error
from ff_model.model import Model
from ff_model.rnn.regression import Rule
from ff_model.settings import RECIPES, Settings
from ff_sim.imperfections import CHEAP, NOISY

Row = dict[str, Any]

_RIGS = {"noisy": NOISY, "cheap": CHEAP}
_K_TOPS = (0.0003, 0.001, 0.002, 0.003, 0.004, 0.006, 0.01, 0.02, 0.05)
_TRIALS, _PAPERS_TRIALS = 40, 5
# As in the paper, the object is moved at one time in every trial of its rule.
_PAPERS_PHASE = 0.25
_REGIMES = {"too weak": "#D55E00", "switching": "#009E73", "too stiff": "#0072B2"}


def run(request: Request) -> Outcome:
    """The default runs on a noisy and on a cheap rig. Eq. 4 and 5 run on a model of each recipe."""
    seed, count = request.seed, request.trials or _TRIALS
    trained = run_trials(learn_rivals, [(seed, Settings(recipe=r)) for r in RECIPES], "Learning")
    models = dict(zip(RECIPES, trained, strict=True))
    rows: list[Row] = [
        {"recipe": "default", "k_top": "", "rig": rig, "seed": seed + i, "phase": phase}
        for rig, i in product(_RIGS, range(count))
        for phase in (i / count, "")
    ]
    rows += [
        {"recipe": recipe, "k_top": k, "rig": "noisy", "seed": seed + i, "phase": _PAPERS_PHASE}
        for recipe, k, i in product(RECIPES, _K_TOPS, range(min(count, _PAPERS_TRIALS)))
    ]
    rows = run_trials(_measure, [(models[row["recipe"]], row) for row in rows], "Trials")

    default = {
        rig: _tally([r for r in rows if r["rig"] == rig and not r["k_top"]]) for rig in _RIGS
    }
    paper = {
        recipe: {
            k: _regime([row for row in rows if (row["recipe"], row["k_top"]) == (recipe, k)])
            for k in _K_TOPS
        }
        for recipe in RECIPES
    }
    summary = {**default["noisy"], "cheap_rig": default["cheap"], "paper_rule": paper}
    lags = [row for row in rows if row["recipe"] == "paper" and row["lag_steps"] != ""]
    shown = min(lags or rows[-1:], key=lambda row: row["error_before"])
    figures = {
        "tani-8": _behaviours(models),
        "tani-9": _lags(rows, paper, summary["median_lag_steps"]),
        "tani-10": _over_time(models, [shown, {**rows[0], "phase": _PAPERS_PHASE}]),
    }
    return Outcome(summary, rows, figures)


def _trial(model: Model, row: Row) -> Trial:
    own = model.settings
    constants = (row["k_top"], own.k_bp, own.k_nb, float(own.l), own.epsilon, own.eta)
    rule, phase = Rule(*constants) if row["k_top"] else None, row["phase"]
    return run_trial(model, _RIGS[row["rig"]], row["seed"], None if phase == "" else phase, rule)


def _measure(model: Model, row: Row) -> Row:
    trial, taught = _trial(model, row), model.scaling.scale(model.generate(FIRST).values)
    sensed = model.scaling.scale(np.array([step.sensed for step in trial.steps[: len(taught)]]))
    return row | {
        "error_before": paper_error(sensed[:, : len(model.joints)], taught[:, : len(model.joints)]),
        "switches": trial.switches,
        "ended_as_begun": int(trial.ended_as_begun),
        "lag_steps": "" if trial.lag is None else trial.lag,
        "largest_step_rad": trial.largest_step,
        "shoved_mm": round(1000 * trial.shoved, 1),
        "stopped": trial.stopped,
    }


def _tally(rows: Sequence[Row]) -> Row:
    quiet = [row for row in rows if row["phase"] == ""]
    lags = [row["lag_steps"] for row in rows if row["phase"] != "" and row["lag_steps"] != ""]
    return {
        "trials": len(rows) - len(quiet),
        "switched": len(lags),
        "median_lag_steps": float(np.median(lags)) if lags else None,
        "quiet_trials": len(quiet),
        "quiet_ended_right": sum(row["ended_as_begun"] for row in quiet),
        "false_switches": sum(row["switches"] > 0 for row in quiet),
        "quiet_shoved_mm": [
            float(f([row["shoved_mm"] for row in quiet] or 0)) for f in (np.median, np.max)
        ],
        "false_stops": sum(bool(row["stopped"]) for row in quiet),
        "largest_step_rad": max(row["largest_step_rad"] for row in rows),
    }


def _regime(rows: Sequence[Row]) -> Row:
    """Sort one k_top's trials into the paper's regimes.

    It is too weak if the joints' error in the first lap is above the paper's bound.
    """
    tally, error = _tally(rows), float(np.median([row["error_before"] for row in rows]))
    switching = "switching" if 2 * tally["switched"] > len(rows) else "too stiff"
    kept = {key: tally[key] for key in ("trials", "switched", "median_lag_steps")}
    return {"regime": "too weak" if error > PAPER_BOUND else switching, **kept}


def _behaviours(models: Mapping[str, Model]) -> Figure:
    figure, (*biases, channels) = panels(len(models) + 1, len(RIVALS), 4, 1.3)
    for column, name in enumerate(RIVALS):
        for row, (recipe, model) in zip(biases, models.items(), strict=True):
            draw_bias(row[column], model.schedule(name).bias)
            row[0].set_ylabel(f"PB, {recipe}")
        taught = next(each for each in models["default"].lessons if each.name == name)
        draw_channels(channels[column], taught.values)
        biases[0][column].set_title(name)
        channels[column].set_xlabel("step")
    return figure


def _lags(rows: Sequence[Row], paper: Mapping[str, Mapping[float, Row]], default: Any) -> Figure:
    figure, (grid,) = panels(1, len(RECIPES), 4.5, 3.2)
    for panel, (recipe, regimes) in zip(grid, paper.items(), strict=True):
        for regime, colour in _REGIMES.items():
            ks = [k for k, own in regimes.items() if own["regime"] == regime]
            own = [r for r in rows if r["recipe"] == recipe and r["k_top"] in ks]
            lags = [row["lag_steps"] or 1000 for row in own]
            panel.plot(
                [row["k_top"] for row in own], lags, "o", color=colour, label=regime, alpha=0.6
            )
        panel.axhline(default or np.nan, color="k", linestyle="--", label="the default's recall")
        panel.set(xscale="log", yscale="log", xlabel="k_top", ylabel="lag in steps")
        panel.set_yticks([10, 100, 1000], ["10", "100", "never"])
        panel.set_title(f"Eq. 4 and 5 on a model of the {recipe} recipe")
    figure.legend(*grid[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


def _over_time(models: Mapping[str, Model], rows: Sequence[Row]) -> Figure:
    figure, grid = panels(3, len(rows), 5.5, 1.4)
    for (bias, joints, senses), row in zip(zip(*grid, strict=True), rows, strict=True):
        model = models[row["recipe"]]
        trial, count = _trial(model, row), len(model.joints)
        nothing = np.zeros((1, model.primitives.codes.shape[1]))
        draw_bias(
            bias, np.array([np.vstack([nothing, s.evidence.biases])[-1] for s in trial.steps])
        )
        sensed = model.scaling.scale(np.array([step.sensed for step in trial.steps]))
        draw_channels(joints, sensed[:, :count])
        draw_channels(senses, sensed[:, count:])
        bias.set_title(f"Eq. 4 and 5, k_top {row['k_top']}" if row["k_top"] else "The default")
        for panel, label in ((bias, "PB"), (joints, "joints"), (senses, "tracks")):
            panel.axvline(trial.moved, color="#D55E00", linestyle=":")
            panel.set_ylabel(label)
        senses.set_xlabel("step; the object is moved at the dotted line")
    return figure
