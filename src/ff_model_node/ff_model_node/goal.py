"""The course of one goal, from claiming the arm to its result."""

import time
from typing import Any

from ff_interfaces.msg import ArmState, Evidence, Plan
from ff_model.errors import InputError, listing
from ff_model.model import Model
from ff_model.performance import WorkingMemory
from ff_model.schedule import Schedule
from ff_model_node.plans import write_schedule

_PLAN_SECONDS = 2.0
_SETTLE_SECONDS = 0.3
_PATIENCE_SECONDS = 5.0
# A topic that drops out for this long is filled in, as a hidden mark is.
_BLIND_SECONDS = 1.0
_NO_ANSWER = "The joint states, arm_driver, or lower_rnn with this model do not answer."


class Goal:
    """Approaches the behaviour's start, runs its schedule, and waits for the arm to settle.

    Its methods raise InputError with the reason when the goal cannot go on.
    """

    def __init__(self, model: Model, digest: str, request: Any) -> None:
        self.memory = WorkingMemory(model, request.behaviour, request.repeat, request.speed)
        self.plan = Plan(model_digest=digest)
        self.finished = False
        self.progress = 0.0
        self._model = model
        self._arm, self._all_heard = ArmState(), 0
        self._first_step: int | None = None
        self._accepted, self._obstacle = time.monotonic(), _NO_ANSWER

    def check_evidence(self, evidence: Evidence) -> bool:
        """Whether the lower level is ready for this goal. A graph that is starting gets time."""
        if absent := [name for name in self._model.channels if name not in evidence.channels]:
            self._obstacle = (
                f"Nothing publishes {listing(absent)}. "
                f"The model has: {listing(self._model.channels)}. "
                f"The graph has: {listing(evidence.channels)}."
            )
            if (
                self.plan.lease
                and evidence.step - self._all_heard > _BLIND_SECONDS * self._model.rate
            ):
                raise InputError(self._obstacle)
            return bool(self.plan.lease)
        self._obstacle, self._all_heard = _NO_ANSWER, evidence.step
        return bool(evidence.model_digest == self.plan.model_digest)

    def check_patience(self) -> None:
        """Give up if the arm has not been granted in good time."""
        if not self.plan.lease and time.monotonic() - self._accepted > _PATIENCE_SECONDS:
            raise InputError(self._obstacle)

    def grant(self, claim: Any) -> None:
        """Take the driver's answer to the claim."""
        if not claim.success:
            raise InputError(claim.message)
        self.plan.lease, self.plan.joint_names = claim.lease, claim.joint_names
        self.plan.posture = [float(self.memory.start[name]) for name in claim.joint_names]
        self.memory.respect(dict(zip(claim.joint_names, claim.max_speeds, strict=True)))

    def watch(self, arm: ArmState) -> None:
        """Take the driver's state."""
        self._arm = arm
        if arm.ended_lease == self.plan.lease != 0:
            raise InputError(f"The arm holds: {arm.reason}.")

    def advance(self, step: int) -> Schedule | None:
        """Plan on from a step. Returns the schedule from that step on, once it has begun."""
        steady = self._arm.lease == self.plan.lease and not self._arm.lagging
        if self._first_step is None:
            if not (steady and self._arm.mode == ArmState.FOLLOWING):
                return None
            self._first_step = step + 1
        done, rate = step - self._first_step, self._model.rate
        schedule = self.memory.ahead(max(0, done), max(4, round(_PLAN_SECONDS * rate)))
        write_schedule(self.plan, max(step, self._first_step), schedule)
        self.progress = min(1.0, max(0, done) / len(self.memory))
        self.finished = steady and done >= len(self.memory) + _SETTLE_SECONDS * rate
        return schedule if done >= 0 and len(schedule) else None
