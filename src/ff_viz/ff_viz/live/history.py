"""Listens to both levels, and keeps their recent past. No publisher ever waits for it."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from rclpy.node import Node

from ff_description.chain import Chain
from ff_interfaces.msg import (
    ArmDescription,
    Evidence,
    ModelChoice,
    ParametricBias,
    Plan,
    Rollout,
    SensoryMotor,
)
from ff_model.arrays import Floats
from ff_model.control.signals import TopDown
from ff_model.data.recording import DEFAULT_RATE
from ff_model.errors import InputError
from ff_model.io import model_file
from ff_model.model import Model
from ff_model.task.frames import Frame
from ff_model_node.signals import read_evidence, read_move, read_plan
from ff_ros.network import qos
from ff_ros.topics import description
from ff_ros.topics.names import DESCRIPTION_TOPIC
from ff_viz.live.plan_preview import PlanPreview
from ff_viz.live.snapshot import Snapshot, Trajectory
from ff_viz.table.frames import labelled, primitive_frames

LONGEST_SECONDS = 60


class History:
    """Subscribes on `node`. `snapshot` may be called from another thread than the node's.

    `changes` goes up whenever there is something new to draw. `fault` says why the graph's model
    cannot be shown, and is empty if it can.
    """

    def __init__(self, node: Node) -> None:
        self.model: Model | None = None
        self.fault, self.changes = "", 0
        self._lock = threading.Lock()
        self._plan_preview: PlanPreview | None = None
        self._chain: Chain | None = None
        self._offered: Path | None = None
        self._digest, self._dry_run = "", Rollout()
        self._reset(())
        node.create_subscription(ModelChoice, "_model", self._on_choice, qos.LATCHED)
        node.create_subscription(Evidence, "pb/bottom_up", self._on_evidence, qos.SENSOR)
        for kind, topic, hear, profile in (
            (SensoryMotor, "sensory_motor", self._on_state, qos.SENSOR),
            (SensoryMotor, "prediction", self._on_prediction, qos.SENSOR),
            (Plan, "pb/top_down", self._on_plan, qos.SENSOR),
            (ParametricBias, "pb", self._on_bias, qos.SENSOR),
            (Rollout, "rollout", self._on_rollout, qos.LATCHED),
            (ArmDescription, DESCRIPTION_TOPIC, self._on_description, qos.LATCHED),
        ):
            node.create_subscription(kind, topic, self._locked(hear), profile)

    def snapshot(self, seconds: float) -> Snapshot:
        """The present, with this many seconds of the past, up to `LONGEST_SECONDS`."""
        with self._lock:
            steps = self._step - np.arange(round(min(seconds, LONGEST_SECONDS) * self._rate))[::-1]
            rows = steps % self._capacity
            rows[self._steps[rows] != steps] = -1
            snapshot = Snapshot(
                model=self.model,
                channels=self._channels,
                rate=self._rate,
                step=self._step,
                recalled=self._recalled.take(rows),
                intended=self._intended.take(rows),
                surprise=self._surprise[rows],
                future=self._intended.take(slice(0)),
                performing=self._evidence.lease != 0,
                preview=self._dry_run_path(),
                chain=self._chain,
            )
            now, evidence, preview = self._bias, self._evidence, self._plan_preview
            call, frames = self._plan_message.program, self._frames
            plan = self._running_plan()
            moves = self._plan_message.moves if plan else self._dry_run.moves
        snapshot = replace(snapshot, moves=[read_move(each) for each in moves])
        if preview is None:
            return snapshot
        future, rivals, model = snapshot.future, [], preview.model
        if plan is not None and not plan.is_taught and now.behaviour in model.behaviours:
            done = (snapshot.step / snapshot.rate - call.start) / max(call.end - call.start, 1e-9)
            future = preview.after_program(now.behaviour, plan.join, done * bool(call.path))
        elif plan is not None and plan.move is None:
            future = preview.future(plan, _cursor(plan, evidence), frames)
            if plan.is_taught and frames:
                own = primitive_frames(model, model.expectations.names[plan.behaviour], frames)
                snapshot = replace(snapshot, frames=labelled(model, own))
            if now.behaviour:
                measured = snapshot.recalled.values
                rivals = preview.rivals(measured, evidence.entry, now.behaviour)
        snapshot = replace(snapshot, future=future, rivals=rivals, bias=list(now.bias))
        return replace(snapshot, primitive=now.primitive, behaviour=now.behaviour)

    def _locked(self, hear: Callable[[Any], None]) -> Callable[[Any], None]:
        def locked(message: Any) -> None:
            with self._lock:
                hear(message)

        return locked

    def _reset(self, channels: tuple[str, ...]) -> None:
        """Empty the ring buffer of the past. Its extra last row stands for any missing step."""
        model, self._channels = self.model, channels
        self._rate = model.rate if model else DEFAULT_RATE
        self._capacity = round(LONGEST_SECONDS * self._rate) + 2
        shape = (self._capacity + 1, len(channels), model.primitives.codes.shape[1] if model else 0)
        self._recalled, self._intended = Trajectory.unknown(*shape), Trajectory.unknown(*shape)
        self._surprise, self._steps = np.full(shape[0], np.nan), np.full(shape[0], -1)
        self._step, self._plan_message = 0, Plan()
        self._bias, self._evidence = ParametricBias(), Evidence()
        self._plan: TopDown | None = None
        self._frames: Sequence[Frame] = ()

    def _row(self, step: int) -> int:
        """The ring buffer's row for a step, cleared if it held an older one."""
        row = step % self._capacity
        if self._steps[row] != step:
            self._steps[row], self._surprise[row] = step, np.nan
            for trajectory in (self._recalled, self._intended):
                trajectory.values[row] = trajectory.bias[row] = np.nan
                trajectory.primitive[row] = -1
        return row

    def _on_choice(self, choice: ModelChoice) -> None:
        self._offered = Path(choice.path)
        if self.model is None:
            self._read_model()

    def _read_model(self) -> None:
        """Read the file that was last announced. Without one, drop the model."""
        path, self._offered, preview = self._offered, None, None
        try:
            preview, self.fault = PlanPreview(model_file.load(path)) if path else None, ""
        except InputError as error:
            self.fault = f"The graph's model cannot be read here. {error}"
        with self._lock:
            self._plan_preview = preview
            self.model = preview.model if preview else None
            self._digest = model_file.digest(self.model) if self.model else ""
            self._reset(self.model.channels if self.model else ())
            self.changes += 1

    def _on_evidence(self, message: Evidence) -> None:
        """The digest tells which model the graph has, even after it was started anew."""
        if message.model_digest == self._digest:
            with self._lock:
                self._remember(message)
        elif self._offered and message.model_digest:
            self._read_model()
        elif self.model and not message.model_digest:
            self._offered = None
            self._read_model()
        elif self.model:
            self.fault = "The model's file has changed since the graph read it. Load it again."

    def _on_state(self, state: SensoryMotor) -> None:
        channels = tuple(state.channels)
        if len(state.values) != len(channels) or (self.model and channels != self._channels):
            return
        if channels != self._channels or state.step < self._step - self._rate:
            self._reset(channels)
        self._recalled.values[self._row(state.step)] = state.values
        if self.model is None:
            self._step, self.changes = state.step, self.changes + 1

    def _on_prediction(self, state: SensoryMotor) -> None:
        if tuple(state.channels) == self._channels and len(state.values) == len(self._channels):
            self._intended.values[self._row(state.step)] = state.values

    def _on_plan(self, plan: Plan) -> None:
        if self._plan_preview is not None and plan.model_digest == self._digest:
            self._plan = read_plan(plan, self._plan_preview.model)
            self._plan_message = plan
        if plan.lease:
            self._dry_run = Rollout()

    def _running_plan(self) -> TopDown | None:
        return self._plan if self._plan_message.lease == self._evidence.lease != 0 else None

    def _remember(self, message: Evidence) -> None:
        if self.model is None or (evidence := read_evidence(message, self.model)) is None:
            return
        self._evidence, self.fault, row = message, "", self._row(message.step)
        self._surprise[row], self._frames = evidence.surprise, evidence.frames
        self._recalled.primitive[row] = evidence.recalled.primitive
        self._recalled.bias[row] = self.model.primitives.codes[evidence.recalled.primitive]
        if (plan := self._running_plan()) is not None:
            at = _cursor(plan, message) - evidence.moving * (plan.run == evidence.run) - plan.first
            at = min(max(0, at), len(plan.indices) - 1)
            if plan.move and len(evidence.biases):
                # An operator's primitives are not among the model's, so only its bias is shown.
                self._intend(row, -1, evidence.biases[-1])
            elif self._intended.primitive[row] < 0 and not plan.move:
                self._intend(row, plan.schedule.primitive[at], plan.schedule.bias[at])
            # Error regression rewrites the recent past.
            for age, bias in enumerate(evidence.biases[::-1] if len(evidence.biases) > 1 else ()):
                row = self._row(message.step - age)
                self._recalled.bias[row] = bias
                self._recalled.primitive[row] = self.model.primitives.nearest(bias)

    def _on_bias(self, bias: ParametricBias) -> None:
        if (model := self.model) is None:
            return
        self._bias, self._step, self.changes = bias, bias.step, self.changes + 1
        # A plan's schedule stops short of a motor program, so only `pb` tells of one.
        for program in model.programs if self._running_plan() else ():
            if model.primitives.names[program] == bias.primitive:
                self._intend(self._row(bias.step), program, model.primitives.codes[program])

    def _intend(self, row: int, primitive: int, bias: Floats) -> None:
        self._intended.primitive[row], self._intended.bias[row] = primitive, bias

    def _on_rollout(self, rollout: Rollout) -> None:
        self._dry_run, self.changes = rollout, self.changes + 1

    def _on_description(self, message: ArmDescription) -> None:
        self._chain = description.read_description(message)

    def _dry_run_path(self) -> Trajectory | None:
        rollout, model = self._dry_run, self.model
        primitive = np.array(rollout.primitive, int)
        if (
            model is None
            or not (rollout.moves or rollout.behaviour in model.behaviours)
            or len(rollout.values) != len(primitive) * len(model.channels)
            or primitive.max(initial=0) >= len(model.primitives.names)
        ):
            return None
        values = np.reshape(rollout.values, (-1, len(model.channels)))
        bias = np.where(primitive[:, None] < 0, np.nan, model.primitives.codes[primitive])
        return Trajectory(rollout.behaviour, values, primitive, bias)


def _cursor(plan: TopDown, evidence: Evidence) -> int:
    """The lower level's step in the plan, or the step at which it will join if it has not yet."""
    return int(evidence.cursor) if evidence.run == plan.run else plan.join
