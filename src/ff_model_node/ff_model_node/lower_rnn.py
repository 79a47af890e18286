"""The node lower_rnn: samples the senses, and turns the latest plan into joint targets."""

import time
from dataclasses import replace
from typing import Any, NoReturn

import ff_ros.prelude

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import JointState

from ff_interfaces.msg import ArmCommand, Evidence, Plan, SensoryMotor, Tracks
from ff_model.arrays import Floats
from ff_model.control.controller import Controller
from ff_model.control.move_controller import MoveController
from ff_model.control.recognition import ProgressFilter
from ff_model.control.signals import BottomUp, TopDown
from ff_model.data.recording import DEFAULT_RATE
from ff_model.data.sampler import Sampler
from ff_model.model import Model
from ff_model_node.model_holder import ModelHolder
from ff_model_node.signals import read_plan, write_evidence
from ff_model_node.workcell import Workcell
from ff_ros.network import qos
from ff_ros.node.startup import run_node
from ff_ros.topics.channels import joint_channels, track_channels
from ff_ros.topics.heartbeat import PERIOD, start_heartbeat
from ff_ros.topics.messages import header_at, seconds, stamp_or_now
from ff_ros.topics.ordering import StampOrder

# A stamp this far in the past means that the clock was reset, as when a bag starts again.
_CLOCK_RESET_SECONDS = 1.0
# After a longer stall, the older steps are skipped.
_MOST_STEPS_CAUGHT_UP = 5
# An older plan is not followed, since higher_rnn sends one at every step.
_PLAN_LIFETIME_SECONDS = 3.0
# Without a model, a channel that has been silent this long is dropped.
_GONE_SECONDS = 3.0


class LowerRnn(Node):
    """Takes a step whenever the joints and the tracks have both reached one."""

    def __init__(self) -> None:
        super().__init__("lower_rnn")
        self._order, self._cell = StampOrder(), Workcell(self)
        self._holder = ModelHolder(self, self._restart)
        self._restart()
        self._states = self.create_publisher(SensoryMotor, "sensory_motor", qos.STREAM)
        self._predictions = self.create_publisher(SensoryMotor, "prediction", qos.STREAM)
        self._evidence = self.create_publisher(Evidence, "pb/bottom_up", qos.STREAM)
        self._commands = self.create_publisher(ArmCommand, "arm/command", qos.STREAM)
        self.create_subscription(JointState, "joint_states", self._on_joints, qos.SENSOR)
        self.create_subscription(Tracks, "tracks", self._on_tracks, qos.STREAM)
        self.create_subscription(Plan, "pb/top_down", self._on_plan, qos.STREAM)
        start_heartbeat(self, self._repeat_command)

    def _restart(self) -> None:
        model = self._holder.model
        self._sampler = Sampler(model.rate if model else DEFAULT_RATE)
        self._step: int | None = None
        self._plan = Plan()
        self._top_down: TopDown | None = None
        self._progress = ProgressFilter(model) if model else None
        self._controller: Controller | MoveController | None = None
        self._turn_offset: Floats = np.zeros(0)
        self._command: ArmCommand | None = None
        self._sent = 0.0

    def _on_joints(self, message: JointState) -> None:
        self._sense(message, joint_channels(message), angles=True)

    def _on_tracks(self, message: Tracks) -> None:
        self._cell.see(message)
        self._sense(message, track_channels(message), angles=False)

    def _on_plan(self, plan: Plan) -> None:
        model = self._holder.model
        ours = model is not None and plan.model_digest == self._holder.digest
        top_down = read_plan(plan, model) if model and ours else None
        limited = len(plan.max_speeds) == len(plan.joint_names) and all(
            v > 0 for v in plan.max_speeds
        )
        malformed = not limited or (plan.run != 0 and top_down is None)
        if (ours and malformed) or self._order.is_late(seconds(plan.header.stamp)):
            return  # The last good plan holds.
        if plan.lease != self._plan.lease or top_down is None:
            self._controller = None
        if plan.lease != self._plan.lease:
            self._command = None
        self._plan, self._top_down = plan if ours else Plan(), top_down

    def _sense(self, message: Any, channels: dict[str, float], angles: bool) -> None:
        if not channels:
            return
        stamp = stamp_or_now(self, message.header.stamp)
        if self._order.is_late(stamp, frozenset(channels)):
            return
        if (
            angles
            and self._step is not None
            and stamp < self._step * self._sampler.period - _CLOCK_RESET_SECONDS
        ):
            self._restart()
        self._sampler.push_one(stamp, channels, angles)
        last = self._sampler.last_complete_step()
        first = last if self._step is None else max(self._step + 1, last - _MOST_STEPS_CAUGHT_UP)
        for step in range(first, last + 1):
            self._take_step(step)

    def _take_step(self, step: int) -> None:
        self._step, model, sampler = step, self._holder.model, self._sampler
        if model is None:
            sampler.forget_silent(_GONE_SECONDS)
        channels = list(model.channels) if model else sampler.channels
        measured = sampler.sample(np.array([step]), channels)[0]
        evidence = Evidence(header=header_at(step * sampler.period), step=step)
        if model is not None and self._progress is not None:
            acted = self._act(model, self._progress, step, measured)
            if acted is None:
                recalled = self._progress.step(model.scaling.scale(measured))
            evidence.measured = measured.tolist()
            write_evidence(evidence, acted or BottomUp(recalled, recalled.surprise))
        self._states.publish(self._state_message(step, channels, measured))
        evidence.model_digest, evidence.channels = self._holder.digest, sorted(sampler.heard)
        evidence.lease = self._plan.lease
        self._evidence.publish(evidence)
        sampler.forget_before(step)

    def _act(
        self, model: Model, progress: ProgressFilter, step: int, measured: Floats
    ) -> BottomUp | None:
        """Command the arm, if there is a plan. Returns the evidence once the plan runs."""
        plan, now = self._plan, step * self._sampler.period
        recent = now - seconds(plan.header.stamp) < _PLAN_LIFETIME_SECONDS
        if not (plan.lease and recent and set(plan.joint_names) <= set(model.channels)):
            return None
        call, half = plan.program, self._sampler.period / 2
        if call.path and call.start - half < now < call.end - half:
            self._command = None
            return None
        command = ArmCommand(header=header_at(now), sender=self.get_name())
        command.lease, command.joint_names = plan.lease, plan.joint_names
        columns = [model.channels.index(name) for name in plan.joint_names]
        if self._controller is None and not np.isfinite(measured[columns]).all():
            return None
        if self._top_down is None:
            held = self._command.positions if self._command else measured[columns].tolist()
            command.times, command.positions = [0.0], held[-len(columns) :]
            self._send(command)
            return None
        moving_things = self._top_down.move is not None
        if self._controller is None or moving_things != isinstance(
            self._controller, MoveController
        ):
            max_speeds = dict(zip(plan.joint_names, plan.max_speeds, strict=True))
            given = max_speeds, plan.grippers, False, self._cell.scene, self._cell.robot
            self._controller = (
                MoveController(model, *given)
                if moving_things
                else Controller(model, progress, *given)
            )
            start = model.lessons[0].bridged[0] if moving_things else self._top_down.start
            self._turn_offset = self._cell.turn_offset(model, measured, start)
        evidence, motion = self._controller.step(
            measured + self._turn_offset, self._top_down, self._cell.things
        )
        if moving_things:
            evidence = replace(evidence, recalled=progress.step(model.scaling.scale(measured)))
        command.times, command.positions = (
            motion.times.tolist(),
            motion.targets[:, columns].ravel().tolist(),
        )
        self._send(command)
        forecast = self._state_message(
            step + 1, list(model.channels), motion.forecast - self._turn_offset
        )
        self._predictions.publish(forecast)
        return evidence

    def _send(self, command: ArmCommand) -> None:
        self._command, self._sent = command, time.monotonic()
        self._commands.publish(command)

    def _repeat_command(self) -> None:
        """Send the last command again, since a step may last longer than the driver's timeout."""
        age = time.monotonic() - self._sent
        if self._command is not None and PERIOD < age < PERIOD + 1.5 * self._sampler.period:
            self._commands.publish(self._command)

    def _state_message(self, step: int, channels: list[str], values: Floats) -> SensoryMotor:
        header = header_at(step * self._sampler.period)
        return SensoryMotor(header=header, step=step, channels=channels, values=values.tolist())


def main() -> NoReturn:
    """Run the node."""
    run_node(LowerRnn)
