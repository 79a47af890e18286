"""The node higher_rnn: takes goals, keeps the working memory, and publishes the plan and `pb`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future

from ff_interfaces.action import Perform
from ff_interfaces.msg import ArmState, Evidence, ParametricBias, Plan
from ff_interfaces.srv import ClaimArm, LoadModel, ReleaseArm
from ff_model.errors import InputError
from ff_model_node.goal import Goal
from ff_model_node.model_holder import ModelHolder
from ff_ros import qos
from ff_ros.heartbeat import start_heartbeat
from ff_ros.messages import answering
from ff_ros.startup import run_node


class HigherRnn(Node):
    """Runs one goal at a time. A goal that cannot run is aborted with the reason."""

    def __init__(self) -> None:
        super().__init__("higher_rnn")
        self._holder = ModelHolder(self, lambda: None)
        self._goal: Goal | None = None
        self._handle: Any = None
        self._outcome: Future[Perform.Result] = Future()
        self._claimed = False
        self._arm = ArmState()

        self._plans = self.create_publisher(Plan, "pb/top_down", qos.STREAM)
        self._biases = self.create_publisher(ParametricBias, "pb", qos.STREAM)
        self.create_subscription(Evidence, "pb/bottom_up", self._on_evidence, qos.STREAM)
        self.create_subscription(ArmState, "arm/state", self._on_arm_state, qos.LATCHED)
        self._claims = self.create_client(ClaimArm, "arm/claim")
        self._releases = self.create_client(ReleaseArm, "arm/release")
        self.create_service(LoadModel, "load_model", answering(self._load_model))
        self._server = ActionServer(
            self,
            Perform,
            "perform",
            self._execute,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            callback_group=ReentrantCallbackGroup(),
        )
        start_heartbeat(self, self._check_goal)

    def _load_model(self, request: Any, _: Any) -> None:
        if self._goal is not None:
            raise InputError("A behaviour is running. Cancel it first.")
        self._holder.choose(Path(request.path))

    async def _execute(self, handle: Any) -> Perform.Result:
        try:
            if self._goal is not None:
                raise InputError(f"{self._goal.memory.behaviour!r} is running. Cancel it first.")
            if self._holder.model is None:
                raise InputError("No model is loaded. Start with one, or call load_model.")
            self._goal = Goal(self._holder.model, self._holder.digest, handle.request)
        except InputError as error:
            handle.abort()
            return Perform.Result(success=False, message=str(error))
        outcome = self._outcome = Future()
        self._handle, self._claimed = handle, False
        await outcome
        result: Perform.Result = outcome.result()
        if handle.is_cancel_requested:
            handle.canceled()
        elif result.success:
            handle.succeed()
        else:
            handle.abort()
        return result

    def _end_goal(self, success: bool, message: str) -> None:
        goal, self._goal = self._goal, None
        if goal is not None:
            self._releases.call_async(ReleaseArm.Request(lease=goal.plan.lease))
            self._plans.publish(Plan(model_digest=self._holder.digest))
            started = goal.plan.lease != 0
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

    def _check_goal(self) -> None:
        if self._goal is not None:
            with self._ending_goal_on_error():
                if self._handle.is_cancel_requested:
                    raise InputError("Cancelled.")
                self._goal.check_patience()

    def _on_arm_state(self, state: ArmState) -> None:
        self._arm = state
        if self._goal is not None:
            with self._ending_goal_on_error():
                self._goal.watch(state)

    def _on_evidence(self, evidence: Evidence) -> None:
        model = self._holder.model
        bias = ParametricBias(
            header=evidence.header, step=evidence.step, surprise=evidence.surprise
        )
        bias.bias = [0.0] * (model.primitives.codes.shape[1] if model else 0)
        if self._goal is not None:
            with self._ending_goal_on_error():
                self._pursue(self._goal, evidence, bias)
        self._biases.publish(bias)

    def _pursue(self, goal: Goal, evidence: Evidence, bias: ParametricBias) -> None:
        model = self._holder.model
        if model is None or not goal.check_evidence(evidence):
            return
        if not self._claimed and self._claims.service_is_ready():
            self._claimed = True
            request = ClaimArm.Request(sender="lower_rnn", channels=list(model.channels))
            self._claims.call_async(request).add_done_callback(
                lambda f: self._on_claim(goal, f.result())
            )
        if not goal.plan.lease:
            return
        schedule = goal.advance(evidence.step)
        goal.plan.header = evidence.header
        self._plans.publish(goal.plan)
        if schedule is not None:
            bias.bias, bias.behaviour = schedule.bias[0].tolist(), goal.memory.behaviour
            bias.primitive = model.primitives.names[schedule.primitive[0]]
        self._handle.publish_feedback(
            Perform.Feedback(primitive=bias.primitive, progress=goal.progress)
        )
        if goal.finished:
            self._end_goal(
                True, f"Performed {goal.memory.behaviour!r} at speed {goal.memory.speed:.2g}."
            )

    def _on_claim(self, goal: Goal, claim: Any) -> None:
        if goal is not self._goal:
            self._releases.call_async(ReleaseArm.Request(lease=claim.lease))
            return
        with self._ending_goal_on_error():
            goal.grant(claim)
            goal.watch(self._arm)


def main() -> NoReturn:
    """Run the node."""
    run_node(HigherRnn)
