"""How well and how fast lessons are learned, added and recognised, and how that scales."""

import time
import tracemalloc
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from benchmarks.labelled import DATA, labelled_sets
from ff_experiments.reproductions.tani.recombination import NEW_ORDERS
from ff_experiments.tasks.paper_task import SEQUENCES
from ff_experiments.tasks.switching_task import teach
from ff_model.control.recognition import recognize
from ff_model.data.recording import Recording
from ff_model.learning.continual import learn
from ff_model.learning.training import train
from ff_model.model import Model
from ff_recordings.reading import read_recordings

Result = TypeVar("Result")

_LETTER_RATE = 100.0


def run() -> dict[str, Any]:
    """Errors are closed-loop MSE on the paper's scale. Training uses both cores."""
    lessons = teach(SEQUENCES, 0)
    model = train(lessons)
    new_order = teach(NEW_ORDERS, 1)[:1]
    learned, seconds = _timed(lambda: learn(model, new_order))
    results: dict[str, Any] = {
        "learn_s": seconds,
        "learn_error": round(learned.behaviours[new_order[0].name].error, 6),
        "recognised_share_demo": _recognised(model, teach(SEQUENCES, 1)),
    }
    rows = []
    for name, (data, *_) in labelled_sets().items():
        if name != "cmu86":
            rows.append(_fidelity(name, data.recordings)[1])
        if name in ("pick-place", "baxter"):
            half = train(data.recordings[::2])
            results[f"recognised_share_{name}"] = _recognised(half, data.recordings[1::2])
    if paths := sorted((DATA / "recordings" / "panda-letters").glob("*.csv")):
        letters = read_recordings(paths, _LETTER_RATE)
        letters = [replace(each, rate=10.0, values=each.values[::10]) for each in letters]
        writer, row = _fidelity("panda-letters", letters)
        rows.append(row)
        results["letters_worst_distance_over_others"] = max(
            _likeness(writer, e, letters) for e in letters
        )
    for times in (1, 10, 100):
        copies = [_varied(each, copy) for copy in range(times) for each in lessons]
        rows.append(_fidelity(f"demo x {times}", copies, memory=True)[1])
    return {"rows": rows, **results}


def _timed(call: Callable[[], Result]) -> tuple[Result, float]:
    began = time.perf_counter()
    return call(), round(time.perf_counter() - began, 3)


def _fidelity(
    name: str, takes: Sequence[Recording], memory: bool = False
) -> tuple[Model, dict[str, Any]]:
    model, seconds = _timed(lambda: train(takes))
    worst = max(behaviour.error for behaviour in model.behaviours.values())
    row = {"set": name, "primitives": len(model.primitives.names), "worst_error": round(worst, 6)}
    if memory:
        tracemalloc.start()
        train(takes, replace(model.settings, lower_updates=1, higher_updates=1))
    peak = round(tracemalloc.get_traced_memory()[1] / 1e6, 1) if memory else ""
    tracemalloc.stop()
    return model, row | {"train_s": seconds, "arrays_mb": peak}


def _varied(lesson: Recording, copy: int) -> Recording:
    noise = np.random.default_rng(copy).normal(0, 3e-4, lesson.values.shape)
    return replace(lesson, name=f"{lesson.name}-{copy}", values=lesson.values + noise)


def _likeness(model: Model, letter: Recording, letters: Sequence[Recording]) -> float:
    """The rollout's distance from its demonstration, over the mean of that letter's others."""
    others = [e.values for e in letters if e is not letter and e.name[0] == letter.name[0]]
    own, *theirs = (
        np.linalg.norm(values - letter.values, axis=1).mean()
        for values in (model.generate(letter.name).values, *others)
    )
    return round(float(own / np.mean(theirs)), 2)


def _recognised(model: Model, takes: Sequence[Recording]) -> float:
    """The share of steps in which the past alone gives the primitive that hindsight does."""
    hits = []
    for take in takes:
        named = [primitive for _, primitive, _ in recognize(model, take)]
        for start, end, primitive in model.segment(take):
            hits += [name == model.primitives.names[primitive] for name in named[start:end]]
    return round(float(np.mean(hits)), 3)
