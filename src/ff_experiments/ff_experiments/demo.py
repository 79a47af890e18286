"""The demo: teach the paper's seven sequences, learn from the bags, and push the object."""

import math
from itertools import groupby
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ff_experiments.paper_task import SEQUENCES, plan_lesson
from ff_experiments.progress import learning_bar
from ff_experiments.stage import Stage
from ff_model import model_file
from ff_model.errors import InputError
from ff_model.model import Model
from ff_model.recording import Recording, bridge_gaps
from ff_model.segmentation import Segment
from ff_model.training import train
from ff_ros.client import Client
from ff_teaching.reading import read_recordings
from ff_viz.figures import Timeline
from ff_viz.report import write_report

OUTPUTS = ("recordings", "model.npz", "report.html")

_PERFORMED = "seq1"
_GOOD_PUSH_METRES = 0.02


class DemoError(RuntimeError):
    """The demo ran, but the arm did not do what it was taught."""


def require_room(out: Path) -> None:
    """Make the folder. Raises InputError if the demo would replace anything in it."""
    if taken := [name for name in OUTPUTS if (out / name).exists()]:
        raise InputError(f"{out / taken[0]} exists already. Choose another folder with --out.")
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {out}: {error.strerror}.") from error


def run_demo(client: Client, out: Path, seed: int) -> list[str]:
    """Run the whole story on a simulated graph in lock step. Returns the lines of a summary."""
    bags, model_path, report_path = (out / name for name in OUTPUTS)
    stage, rng = Stage(client), np.random.default_rng(seed)
    stage.wait_until_ready()
    for name, sequence in tqdm(SEQUENCES.items(), desc="Teaching", unit="lesson"):
        stage.teach(name, plan_lesson(sequence, stage.scene, rng), bags / name)

    lessons = read_recordings([bags / name for name in SEQUENCES])
    with learning_bar() as progress:
        model = train(lessons, seed=seed, progress=progress)
    model_file.save(model, model_path)

    stage.load_model(model_path)
    taught = next(lesson for lesson in lessons if lesson.name == _PERFORMED)
    start, target = bridge_gaps(taught.select(["object_x", "object_y"]).values)[[0, -1]]
    stage.place_object(stage.scene.object_start)
    result = stage.finish_performing(stage.start_performing(_PERFORMED))
    if not result.success:
        raise DemoError(f"The arm did not perform {_PERFORMED}. {result.message}")
    pushed, miss = (math.dist(stage.seen("object"), place) for place in (start, target))

    summary = [
        f"Taught {len(lessons)} lessons, {sum(each.times[-1] for each in lessons):.0f} s in all.",
        f"Found {len(model.primitives.names)} primitives without labels. The worst closed-loop "
        f"error is {max(behaviour.error for behaviour in model.behaviours.values()):.5f}.",
        f"Performed {_PERFORMED}: the arm pushed the object {1000 * pushed:.0f} mm, "
        f"to {1000 * miss:.1f} mm from where the lesson left it.",
    ]
    sections = {
        "Performed": [_performed(stage, model)],
        "Taught": [Timeline(lesson, model.segment(lesson)) for lesson in lessons],
    }
    write_report(report_path, model, sections, summary)
    if not miss < _GOOD_PUSH_METRES:
        raise DemoError(f"The push missed by {1000 * miss:.0f} mm. See {report_path}.")
    return [*summary, f"Report: {report_path}"]


def _performed(stage: Stage, model: Model) -> Timeline:
    """The last goal as the topics showed it, from its first primitive on."""
    first = next(i for i, bias in enumerate(stage.biases) if bias.primitive)
    values = np.array([state.values for state in stage.states[first:]])
    segments, step = [], 0
    for name, run in groupby(bias.primitive for bias in stage.biases[first:]):
        start, step = step, step + len(list(run))
        if name:
            segments.append(Segment(start, step, model.primitives.names.index(name)))
    return Timeline(Recording(_PERFORMED, model.rate, model.channels, values), segments)
