"""Teaching and performing on a simulated graph that runs in lock step."""

import math
from collections.abc import Callable, Mapping
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from ff_description.scene import Scene, upright
from ff_experiments.tasks.paper_task import ScriptedPath
from ff_interfaces.action import Perform
from ff_interfaces.msg import ParametricBias, SensoryMotor, Tracks
from ff_interfaces.srv import (
    EndLesson,
    GuideHand,
    LoadModel,
    PlaceObject,
    SetTeaching,
    StartLesson,
    StepSimulation,
)
from ff_model.arrays import Floats
from ff_model.data import rotations
from ff_model.data.recording import Recording
from ff_model.model import Model
from ff_model.segmentation.segmenter import Segment
from ff_ros.client.graph_client import GraphClient, GraphError
from ff_ros.topics.messages import seconds, stamp_at
from ff_teaching.sim_object import true_poses
from ff_viz.plots.timeline import Timeline

_START_SECONDS = 120.0
_ANSWER_SECONDS = 2.0
# Lessons begin at a fixed time, so that a seed gives the same bags however slow the start was.
_WARM_UP_SECONDS = 3.0
_RETURN_SECONDS = 1.0
_LONGEST_GOAL_SECONDS = 600.0


class DemoError(RuntimeError):
    """The demo ran, but the arm did not do what it was taught."""


class SimClient:
    """Steps the simulator one camera frame at a time, waiting for the graph's answer to each.

    `states` and `biases` keep every step's message of the last goal.
    """

    def __init__(self, client: GraphClient, scene: str = "") -> None:
        self.client, self.scene = client, Scene.load(scene)
        self.time = 0.0
        self.states: list[SensoryMotor] = []
        self.biases: list[ParametricBias] = []
        for kind, topic in (
            (Tracks, "tracks"),
            (SensoryMotor, "sensory_motor"),
            (ParametricBias, "pb"),
        ):
            client.watch(kind, topic)

    def wait_until_ready(self) -> None:
        """Step until every node answers."""
        node = self.client.node
        needed = {"joint_states": 3, "tracks": 5, "pb/bottom_up": 1}
        self.client.wait_for(
            lambda: all(
                node.count_subscribers(node.resolve_topic_name(t)) >= n for t, n in needed.items()
            ),
            "the nodes to start",
            _START_SECONDS,
        )
        self.run_until(self.step, "every node to answer", _START_SECONDS)
        self.run_for(_WARM_UP_SECONDS - self.time)

    def step(self) -> bool:
        """Advance one frame, and return whether the tracker and both levels answered it."""
        self.time = seconds(self.client.call(StepSimulation, "sim/step", _START_SECONDS).frame)
        return self.client.spin_until(self._answered, _ANSWER_SECONDS)

    def run_for(self, duration: float) -> None:
        """Advance by at least this much simulated time."""
        for _ in range(math.ceil(duration * self.scene.camera.rate - 1e-6)):
            self.step()

    def run_until(self, done: Callable[[], Any], what: str, longest: float) -> None:
        """Advance until `done()`. Raises GraphError after `longest` simulated seconds."""
        deadline = self.time + longest
        while not done():
            if self.time > deadline:
                raise GraphError(f"Waited {longest:g} s of simulated time for {what}, in vain.")
            self.step()

    def seen(self, mark: str) -> tuple[float, float]:
        """Where the tracker last saw a mark."""
        tracks = self.client.latest["tracks"]
        return tracks.x[tracks.names.index(mark)], tracks.y[tracks.names.index(mark)]

    def place_object(self, place: tuple[float, float]) -> None:
        """Move the object by hand."""
        self.client.call(PlaceObject, "sim/place", x=place[0], y=place[1])

    def lay_out(self, poses: Mapping[str, Floats]) -> None:
        """Put things upright at (4, 4) poses."""
        for name, pose in poses.items():
            x, y, z = pose[:3, 3].tolist()
            self.client.call(
                PlaceObject, "sim/place", name=name, x=x, y=y, z=z, yaw=rotations.yaw(pose)
            )

    def true_poses(self) -> dict[str, Floats]:
        """Where the simulator has the things, as upright (4, 4) poses."""
        return {name: upright(pose[:3]) for name, pose in true_poses(self.client).items()}

    def teach(self, name: str, lesson: ScriptedPath, bag: Path) -> None:
        """Guide the limp arm through a lesson, recording it."""
        x, y = np.transpose(lesson.points).tolist()
        path = {"times": lesson.times.tolist(), "x": x, "y": y}
        self.record(name, bag, path, lambda: self.place_object(lesson.object_start))

    def record(
        self, name: str, bag: Path, path: Mapping[str, list[float]], lay_out: Callable[[], None]
    ) -> None:
        """Lay the things out, and record the limp arm along a path with GuideHand's fields."""
        call: Callable[..., Any] = self.client.call
        call(SetTeaching, "arm/teach", limp=True)
        call(GuideHand, "sim/guide", **{key: values[:1] for key, values in path.items()})
        lay_out()
        self.run_for(_RETURN_SECONDS)
        start = stamp_at(self.time)
        call(StartLesson, "lesson/start", name=name, path=str(bag.resolve()), start=start)
        call(GuideHand, "sim/guide", **path)
        self.run_for(path["times"][-1])
        call(EndLesson, "lesson/end", end=stamp_at(self.time))
        call(SetTeaching, "arm/teach", limp=False)

    def load_model(self, path: Path) -> None:
        """Have both levels read a model."""
        self.client.call(LoadModel, "load_model", _START_SECONDS, path=str(path.resolve()))
        self.run_until(self.step, "the lower level to read the model", _START_SECONDS)

    def start_performing(self, behaviour: str, **options: Any) -> Any:
        """Send a goal. Returns the future of its result."""
        self.states, self.biases = [], []
        goal = Perform.Goal(behaviour=behaviour, **options)
        return self.client.start_performing(goal).get_result_async()

    def finish_performing(
        self, outcome: Any, each_step: Callable[[], None] = lambda: None
    ) -> Perform.Result:
        """Step until a goal ends, and return its result."""

        def ended() -> bool:
            each_step()
            self.states.append(self.client.latest["sensory_motor"])
            self.biases.append(self.client.latest["pb"])
            return bool(outcome.done())

        self.run_until(ended, "the behaviour to end", _LONGEST_GOAL_SECONDS)
        result: Perform.Result = outcome.result().result
        return result

    def in_goal(self) -> list[Any]:
        """The `pb` messages of the last goal, from its first primitive on."""
        biases = self.biases
        approach = next((i for i, bias in enumerate(biases) if not bias.primitive), len(biases))
        running = (i for i in range(approach, len(biases)) if biases[i].primitive)
        return biases[next(running, len(biases)) :]

    def timeline(self, model: Model, name: str) -> Timeline:
        """What the arm did in the last goal."""
        biases = self.in_goal()
        values = np.array([state.values for state in self.states[-len(biases) :]])
        segments, step = [], 0
        for primitive, run in groupby(bias.primitive for bias in biases[:-1]):
            start, step = step, step + len(list(run))
            if primitive:
                segments.append(Segment(start, step, model.primitives.index(primitive)))
        behaviours = [bias.behaviour for bias in biases if bias.behaviour]
        return Timeline(Recording(name, model.rate, model.channels, values), segments, behaviours)

    def _answered(self) -> bool:
        latest = [self.client.latest.get(topic) for topic in ("tracks", "sensory_motor", "pb")]
        return all(m is not None and seconds(m.header.stamp) > self.time - 1e-3 for m in latest)
