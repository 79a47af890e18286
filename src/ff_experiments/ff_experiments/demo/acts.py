"""The demo's later acts: learn the paper's sequences, push, switch plans, and tap."""

import math
import sys
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from ff_experiments.binding import bind_program
from ff_experiments.demo import tower
from ff_experiments.demo.pick_and_place import FOLDER
from ff_experiments.demo.sim_client import DemoError, SimClient
from ff_experiments.demo.tapping import learn_tapping
from ff_experiments.progress import learning_bar
from ff_experiments.study import make_folder
from ff_experiments.tasks.paper_task import LEFT, RIVALS, SEQUENCES, plan_lesson
from ff_model.data.recording import Recording, bridge_gaps
from ff_model.errors import InputError
from ff_model.io import model_file
from ff_model.learning.composition import compose
from ff_model.learning.continual import learn
from ff_model.learning.training import train
from ff_model.model import Model
from ff_recordings.reading import read_recordings
from ff_ros.client.graph_client import GraphClient
from ff_viz.plots.timeline import Timeline
from ff_viz.report.page import write_report

OUTPUTS = (
    "recordings",
    "later-recordings",
    "programs",
    "model.npz",
    "report.html",
    FOLDER,
    tower.FOLDER,
)

_PUSH, _TAP = "seq1", "tap"
_GOOD_PUSH_METRES = 0.02
_STEPS_BEFORE_MOVE = 50


def require_room(out: Path) -> None:
    """Make the folder. Raises InputError if the demo would replace anything in it."""
    if taken := [name for name in OUTPUTS if (out / name).exists()]:
        raise InputError(f"{out / taken[0]} exists already. Choose another folder with --out.")
    make_folder(out)


def run_demo(client: GraphClient, out: Path, seed: int) -> list[str]:
    """Run them on a simulated graph in lock step. Returns the lines of a summary."""
    demo = _Demo(SimClient(client), out, seed)
    demo.sim.wait_until_ready()
    lessons = demo.teach(SEQUENCES, "recordings")
    with learning_bar() as progress:
        demo.adopt(train(lessons, seed=seed, progress=progress))
    worst = max(behaviour.error for behaviour in demo.model.behaviours.values())
    demo.summary += [
        f"Taught {len(lessons)} lessons, {sum(each.times[-1] for each in lessons):.0f} s in all.",
        f"Found {len(demo.model.primitives.names)} primitives without labels. "
        f"The worst closed-loop error is {worst:.5f}.",
    ]
    report = out / "report.html"
    try:
        demo.push(next(lesson for lesson in lessons if lesson.name == _PUSH))
        demo.switch()
        demo.tap()
    finally:
        switched = next((run for run in demo.runs if len(set(run.behaviours)) > 1), None)
        write_report(report, demo.model, {"Performed": demo.runs}, demo.summary, switched)
    return [*demo.summary, f"Report: {report}"]


class _Demo:
    """The acts. Each adds a line to `summary`, and what the arm did to `runs`."""

    model: Model

    def __init__(self, sim: SimClient, out: Path, seed: int) -> None:
        self.sim, self._out, self._seed = sim, out, seed
        self.summary: list[str] = []
        self.runs: list[Timeline] = []
        self._rng = np.random.default_rng(seed)

    def teach(self, sequences: dict[str, str], folder: str) -> list[Recording]:
        for name, sequence in tqdm(sequences.items(), desc="Teaching", unit="lesson"):
            lesson = plan_lesson(sequence, self.sim.scene, self._rng)
            self.sim.teach(name, lesson, self._out / folder / name)
        return read_recordings([self._out / folder / name for name in sequences])

    def adopt(self, model: Model) -> None:
        self.model = model
        model_file.save(model, self._out / "model.npz")
        self.sim.load_model(self._out / "model.npz")

    def push(self, taught: Recording) -> None:
        start, target = bridge_gaps(taught.select(["object_x", "object_y"]).values)[[0, -1]]
        self._perform(_PUSH)
        pushed, miss = (math.dist(self.sim.seen("object"), place) for place in (start, target))
        self.summary.append(
            f"Performed {_PUSH}: the arm pushed the object {1000 * pushed:.0f} mm, "
            f"to {1000 * miss:.1f} mm from where the lesson left it."
        )
        if not miss < _GOOD_PUSH_METRES:
            raise DemoError(f"The push missed by {1000 * miss:.0f} mm.")

    def switch(self) -> None:
        first, second = RIVALS
        sim, lower = self.sim, self.model.lower
        self.adopt(learn(self.model, self.teach(RIVALS, "later-recordings"), self._seed))
        how = "the higher level alone" if self.model.lower is lower else "both levels"

        def move_in_mid_run() -> None:
            if sum(bias.behaviour == first for bias in sim.in_goal()) == _STEPS_BEFORE_MOVE:
                sim.place_object(LEFT)

        self._perform(first, move_in_mid_run, alternatives=[second], repeat=3)
        behaviours = [bias.behaviour for bias in sim.in_goal() if bias.behaviour]
        if second not in behaviours:
            raise DemoError(f"The arm went on with {first} after the object was moved.")
        self.summary.append(
            f"Taught {first} and {second} to {how}. When the object was moved, the arm switched "
            f"from one to the other in {behaviours.index(second) + 1 - _STEPS_BEFORE_MOVE} steps."
        )

    def tap(self) -> None:
        sim, folder = self.sim, self._out / "programs"
        make_folder(folder)
        sim.place_object(sim.scene.thing().start)
        tqdm.write("Babbling, and then training a CPG to tap.", sys.stderr)
        program = learn_tapping(sim, sim.scene.thing().start, folder, self._seed)
        model = bind_program(self.model, program)
        *there, home = (model.primitives.names[c.primitive] for c in model.plan(next(iter(RIVALS))))
        steps = [*there, model.primitives.names[-1], home]
        self.adopt(compose(model, _TAP, steps, self._seed))
        self._perform(_TAP)
        moved = math.dist(sim.seen("object"), sim.scene.thing().start)
        self.summary.append(
            f"Composed {_TAP} from {', '.join(steps)}: a CPG tapped round the object, "
            f"which stayed within {1000 * moved:.0f} mm of its place."
        )

    def _perform(self, behaviour: str, each_step: Any = lambda: None, **options: Any) -> None:
        sim = self.sim
        sim.place_object(sim.scene.thing().start)
        result = sim.finish_performing(sim.start_performing(behaviour, **options), each_step)
        if not result.success:
            raise DemoError(f"The arm did not perform {behaviour}. {result.message}")
        self.runs.append(sim.timeline(self.model, behaviour))
