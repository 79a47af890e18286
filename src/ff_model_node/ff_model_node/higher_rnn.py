"""The node higher_rnn: takes goals, keeps the working memory, and publishes the plan and `pb`."""

from array import array
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

import ff_ros.prelude

import numpy as np
from rclpy.node import Node
from rclpy.task import Future

from ff_interfaces.action import Perform
from ff_interfaces.msg import ArmState, Evidence, ParametricBias, Plan, Rollout, Tracks
from ff_interfaces.srv import CheckProgram, LoadModel
from ff_model.arrays import Floats
from ff_model.control.signals import BottomUp
from ff_model.errors import InputError
from ff_model.following.settings import FOLLOWING
from ff_model.model import Model
from ff_model.planning.executive import Executive
from ff_model.planning.held_bias import HeldBias
from ff_model.policy import imagine, imagine_moves
from ff_model_node.goal import NO_ANSWER, Goal
from ff_model_node.model_holder import ModelHolder
from ff_model_node.recall_parameters import RecallParameters
from ff_model_node.signals import move_messages, read_evidence
from ff_model_node.workcell import Workcell
from ff_ros.lease import LeaseClient, end_goal
from ff_ros.network import qos
from ff_ros.node.goal_server import serve_goals
from ff_ros.node.services import call_service, service_callback
from ff_ros.node.startup import run_node
from ff_ros.node.timers import until
from ff_ros.topics.heartbeat import start_heartbeat
from ff_ros.topics.messages import seconds
from ff_ros.topics.ordering import StampOrder

# A graph that is still starting gets this long to be ready for a goal.
_PATIENCE_SECONDS = 5.0
# At shutdown, the time for the last result to reach its client.
_FLUSH_SECONDS = 0.2
# A guided start is read from at most this many of its last steps.
_MOST_GUIDED_STEPS = 3000


class HigherRnn(Node):
    """Runs one goal at a time. A goal that cannot run is aborted with the reason."""

    def __init__(self) -> None:
        super().__init__("higher_rnn")
        # The rows since the arm last went limp. None are kept once something else has moved it.
        self._guided: deque[Floats] = deque(maxlen=0)
        self._holder = ModelHolder(self, lambda: self._guided.clear())
        self._recall = RecallParameters(self)
        self._goal: Goal | None = None
        self._handle: Any = None
        self._outcome: Future[Perform.Result] = Future()
        self._cell = Workcell(self)
        self.create_subscription(Tracks, "tracks", self._cell.see, qos.SENSOR)
        self._measured: Floats = np.empty(0)
        self._arm, self._order = ArmState(), StampOrder(repeats=False)

        self._plans = self.create_publisher(Plan, "pb/top_down", qos.STREAM)
        self._biases = self.create_publisher(ParametricBias, "pb", qos.STREAM)
        self._rollouts = self.create_publisher(Rollout, "rollout", qos.LATCHED)
        self.create_subscription(ParametricBias, "pb/held", self._on_held, qos.STREAM)
        self.create_subscription(Evidence, "pb/bottom_up", self._on_evidence, qos.STREAM)
        self.create_subscription(ArmState, "arm/state", self._on_arm_state, qos.LATCHED)
        self._leases = LeaseClient(self)
        self._checks = self.create_client(CheckProgram, "cpg/check")
        self.create_service(LoadModel, "load_model", service_callback(self._load_model))
        self._server = serve_goals(self, Perform, "perform", self._execute)
        start_heartbeat(self, self._notice_cancel)

    async def wind_down(self) -> None:
        """Tell the goal's client, which would otherwise wait for its result."""
        if self._goal is not None:
            self._end_goal(False, "higher_rnn is shutting down, so the arm holds.")
            await until(self, lambda: False, _FLUSH_SECONDS)

    def _load_model(self, request: Any, _: Any) -> None:
        if self._goal is not None:
            raise InputError("A behaviour is running. Cancel it first.")
        self._holder.choose(Path(request.path))

    async def _execute(self, handle: Any, asked: dict[str, int]) -> Perform.Result:
        try:
            model, goal = self._new_goal(handle.request)
            if goal.programs and not handle.request.dry_run:
                await self._check_programs(goal)
                # Meanwhile another goal, or another model, may have come.
                model, goal = self._new_goal(handle.request)
            if handle.request.dry_run:
                # Like a real run, it waits for what is not seen yet, as just after start-up.
                await until(self, self._senses_all, FOLLOWING.unseen_seconds)
                self._publish_dry_run(model, goal)
        except InputError as error:
            return end_goal(handle, Perform.Result(success=False, message=str(error)))
        if handle.request.dry_run:
            result = Perform.Result(success=True, message="A dry run: nothing moved.")
            return end_goal(handle, result)
        self._goal, self._handle = goal, handle
        outcome = self._outcome = Future()
        try:
            await self._claim(goal, asked)
        except InputError as error:
            if goal is self._goal:
                self._end_goal(False, str(error))
        await outcome
        return end_goal(handle, outcome.result())

    async def _claim(self, goal: Goal, asked: dict[str, int]) -> None:
        """Claim the arm for lower_rnn once that is ready. The goal may end during either wait."""

        def ready() -> bool:
            return not goal.obstacle and self._leases.ready

        await until(self, lambda: goal is not self._goal or ready(), _PATIENCE_SECONDS)
        if goal is not self._goal or not ready():
            raise InputError(goal.obstacle or NO_ANSWER)
        lease = await self._leases.claim(sender="lower_rnn", **asked, **goal.extent.claim_fields())
        if goal is self._goal:
            goal.grant(lease)
            goal.watch(self._arm)
        else:
            self._leases.release(lease)

    def _new_goal(self, request: Any) -> tuple[Model, Goal]:
        holder = self._holder
        if self._goal is not None:
            raise InputError(
                f"{self._goal.memory.behaviour or 'A bias'!r} is running. Cancel it first."
            )
        if holder.model is None:
            raise InputError("No model is loaded. Start with one, or call load_model.")
        return holder.model, Goal(
            holder.model, holder.digest, request, self._cell.scene, self._guided
        )

    async def _check_programs(self, goal: Goal) -> None:
        """Only cpg_controller can read a program, and so tell whether it fits this arm."""
        for program in goal.programs.values():
            request = CheckProgram.Request(path=program.path, content=array("B", program.content))
            await call_service(self, self._checks, request, "cpg_controller")

    def _senses_all(self) -> bool:
        return bool(len(self._measured) and np.isfinite(self._measured).all())

    def _publish_dry_run(self, model: Model, goal: Goal) -> None:
        behaviour = goal.memory.behaviour
        rollout = Rollout(behaviour=behaviour, rate=float(model.rate), channels=model.channels)
        now, controlled = self._measured, list(model.body.roles.controlled.values())
        # With no arm on the graph, it begins where the lesson did.
        sensed = len(now) == len(model.channels) and np.isfinite(now[controlled]).all()
        if sensed:
            now = now + self._cell.turn_offset(
                model,
                now,
                model.behaviours.get(behaviour, next(iter(model.behaviours.values()))).start,
            )
        known = (now, self._cell.scene, self._cell.robot, self._cell.things) if sensed else ()
        if not isinstance(goal.memory, Executive):
            values, primitives, _ = imagine(model, behaviour, *known)
        elif known:
            values, moves = imagine_moves(model, goal.request, *known)
            primitives, rollout.moves = np.full(len(values) - 1, -1), move_messages(moves)
        else:
            raise InputError(NO_ANSWER)
        rollout.values, rollout.primitive = values[1:].ravel().tolist(), primitives.tolist()
        self._rollouts.publish(rollout)

    def _on_held(self, message: ParametricBias) -> None:
        try:
            if self._goal is None or not isinstance(self._goal.memory, HeldBias):
                raise InputError("No goal holds a bias.")
            self._goal.memory.hold(list(message.bias))
        except InputError as error:
            self.get_logger().warning(f"Ignored pb/held. {error}", throttle_duration_sec=5.0)

    def _end_goal(self, success: bool, message: str) -> None:
        goal, self._goal = self._goal, None
        if goal is not None:
            if goal.lease:
                self._leases.release(goal.lease)
            self._plans.publish(Plan(header=goal.plan.header, model_digest=self._holder.digest))
            started = goal.lease is not None
            self._outcome.set_result(
                Perform.Result(success=success, started=started, message=message)
            )
            self.get_logger().info(message)

    @contextmanager
    def _ending_goal_on_error(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self._end_goal(False, str(error))

    def _notice_cancel(self) -> None:
        if self._goal is not None and self._handle.is_cancel_requested:
            self._end_goal(False, "Cancelled.")

    def _on_arm_state(self, state: ArmState) -> None:
        if state.mode == ArmState.TEACHING != self._arm.mode:
            self._guided = deque(maxlen=_MOST_GUIDED_STEPS)
        elif state.owner and state.mode != ArmState.TEACHING:
            self._guided = deque(maxlen=0)
        self._arm = state
        if self._goal is not None:
            with self._ending_goal_on_error():
                self._goal.watch(state)

    def _on_evidence(self, message: Evidence) -> None:
        model = self._holder.model
        ours = message.model_digest == self._holder.digest
        evidence = read_evidence(message, model) if model and ours else None
        malformed = model is not None and ours and evidence is None
        if malformed or self._order.is_late(seconds(message.header.stamp)):
            return
        self._measured = np.array(message.measured if ours else [])
        if len(self._measured) and self._arm.mode == ArmState.TEACHING:
            self._guided.append(self._measured)
        bias = ParametricBias(header=message.header, step=message.step, surprise=message.surprise)
        if model is not None:
            bias.bias = [0.0] * model.primitives.codes.shape[1]
            if self._goal is not None:
                with self._ending_goal_on_error():
                    if self._goal.check_evidence(message) and evidence is not None:
                        self._advance(self._goal, model, message, evidence, bias)
            elif evidence is not None:
                behaviour, primitive, _ = evidence.recalled
                bias.behaviour = model.expectations.names[behaviour]
                bias.primitive = model.primitives.names[primitive]
                bias.bias = model.primitives.codes[primitive].tolist()
        self._biases.publish(bias)

    def _advance(
        self, goal: Goal, model: Model, message: Evidence, evidence: BottomUp, bias: ParametricBias
    ) -> None:
        if goal.lease is None:
            return
        if message.lease != goal.lease.id:
            evidence = BottomUp(evidence.recalled, evidence.surprise)
        behaviour = goal.memory.behaviour
        if isinstance(goal.memory, Executive):
            goal.memory.see(self._measured, self._cell.things)
        primitive = goal.advance(
            evidence, self._recall.rule(model.settings), seconds(message.header.stamp)
        )
        goal.plan.header = message.header
        self._plans.publish(goal.plan)
        if primitive is not None:
            bias.behaviour, bias.primitive = behaviour, goal.name_of(primitive)
            in_force = evidence.biases[-1:]
            bias.bias = (
                in_force[0] if len(in_force) else model.primitives.codes[primitive]
            ).tolist()
        feedback = Perform.Feedback(behaviour=bias.behaviour, primitive=bias.primitive)
        feedback.progress = float(goal.memory.progress)
        self._handle.publish_feedback(feedback)
        if goal.finished:
            self._end_goal(True, goal.summary)


def main() -> NoReturn:
    """Run the node."""
    run_node(HigherRnn)
