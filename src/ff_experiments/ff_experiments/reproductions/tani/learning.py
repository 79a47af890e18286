"""Tani's Figures 5 and 6: error and segmentation rate against l, and the PB over time."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from matplotlib.figure import Figure

from ff_experiments.reproductions.tani.charts import draw_bias, draw_channels, panels
from ff_experiments.study import Outcome, Request, run_trials
from ff_experiments.tasks.paper_task import SEQUENCES
from ff_experiments.tasks.switching_task import teach
from ff_model.data.recording import Recording
from ff_model.learning.training import train
from ff_model.model import Model
from ff_model.settings import Settings

_SPANS, _PAPERS_SPAN = (2, 4, 6, 10, 16, 24), 6
_SEEDS, _MOST_DRAWN = 3, 7


def run(request: Request) -> Outcome:
    """Train at each `l`, and compare the cuts with the true ones, or else with the default's."""
    recordings = request.recordings or teach(SEQUENCES, request.seed)
    seeds = range(request.seed, request.seed + (request.trials or _SEEDS))
    cases = list(product([None, *_SPANS], seeds))
    models = run_trials(_train, [(recordings, *case) for case in cases], "Learning")
    true = sum(len(each.split()) for each in SEQUENCES.values())
    true = _segments(models[0]) if request.recordings else true
    trials: list[dict[str, float | str]] = [
        {
            "recipe": model.settings.recipe,
            "l": span or "",
            "seed": seed,
            "primitives": len(model.primitives.names),
            "segmentation_rate": _segments(model) / true,
            "training_error": float(model.curve[-1]),
            "generation_error": float(np.mean([b.error for b in model.behaviours.values()])),
        }
        for (span, seed), model in zip(cases, models, strict=True)
    ]
    measures = list(trials[0])[3:]
    table = np.reshape([[trial[m] for m in measures] for trial in trials], (-1, len(seeds), 4))
    default, *paper = (dict(zip(measures, r, strict=True)) for r in np.median(table, 1).tolist())
    summary = {"default": default, "paper": dict(zip(map(str, _SPANS), paper, strict=True))}
    papers = models[cases.index((_PAPERS_SPAN, request.seed))]
    figures = {
        "tani-5": _against_span(table.astype(float)),
        "tani-6": _over_time(papers, models[0]),
    }
    return Outcome(summary, trials, figures)


def _train(recordings: Sequence[Recording], span: int | None, seed: int) -> Model:
    return train(recordings, Settings(recipe="paper", l=span) if span else None, seed)


def _segments(model: Model) -> int:
    return sum(len(lesson.segments) for lesson in model.lessons)


def _against_span(table: np.ndarray) -> Figure:
    figure, (row,) = panels(1, 3, 3.4, 3)
    titles = ("segmentation rate", "training error", "error through both levels")
    for column, (panel, title) in enumerate(zip(row, titles, strict=True), 1):
        panel.plot(_SPANS, table[1:, :, column], ".", color="#56B4E9")
        panel.plot(_SPANS, np.median(table[1:, :, column], axis=1), color="#0072B2", label="paper")
        panel.axhline(np.median(table[0, :, column]), color="#D55E00", label="default")
        panel.set(xlabel="l", ylabel=title, yscale="log")
    row[0].legend(frameon=False)
    return figure


def _over_time(paper: Model, default: Model) -> Figure:
    count = min(_MOST_DRAWN, len(default.lessons))
    figure, (papers, defaults, channels) = panels(3, count, 2.1, 1.3)
    for i in range(count):
        for row, model in ((papers, paper), (defaults, default)):
            draw_bias(row[i], model.primitives.schedule(model.lessons[i].chunks).bias)
        draw_channels(channels[i], default.lessons[i].values)
        papers[i].set_title(default.lessons[i].name, parse_math=False)
        channels[i].set_xlabel("step")
    for row, label in ((papers, "PB, paper"), (defaults, "PB, default"), (channels, "channels")):
        row[0].set_ylabel(label)
    return figure
