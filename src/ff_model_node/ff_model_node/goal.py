"""The state of one goal of the action `perform`, apart from the node's topics and services."""

import math
from array import array
from collections.abc import Sequence
from typing import Any

import numpy as np

from ff_description.scene import Scene
from ff_interfaces.msg import ArmState, Evidence, Plan
from ff_model.arrays import Floats
from ff_model.control.signals import BottomUp
from ff_model.data.channels import COMMAND, is_position
from ff_model.errors import InputError, listing
from ff_model.levels.schedule import ProgramRef
from ff_model.model import Model
from ff_model.planning.executive import Executive
from ff_model.planning.held_bias import HeldBias
from ff_model.planning.request import Request, memory_for
from ff_model.planning.working_memory import WorkingMemory
from ff_model.policy import guided_request
from ff_model.relations.search import parse_goal
from ff_model.rnn.regression import Rule
from ff_model_node.signals import read_move, write_plan
from ff_ros.joint_limits import MotionExtent
from ff_ros.lease import Lease

# A motor program is announced this long ahead, so that cpg_controller has time to load it.
_NOTICE_SECONDS = 0.3
# A topic that drops out for this long is filled in, as a hidden mark is.
_BLIND_SECONDS = 1.0
NO_ANSWER = "The joint states, arm_driver, or lower_rnn with this model do not answer."


def _request(model: Model, request: Any, guided: Sequence[Floats]) -> Request:
    names = [name for name in (request.behaviour, *request.alternatives) if name]
    if len(request.bias) and (names or request.outcome or request.finish or request.dry_run):
        raise InputError("A goal with a bias takes no behaviour, and has no dry run.")
    if request.finish and (request.outcome or request.dry_run):
        raise InputError(
            "A goal that finishes what was guided takes no outcome, and has no dry run."
        )
    if request.finish:
        return guided_request(model, np.array(guided), names)._replace(speed=request.speed)
    wanted = parse_goal(request.outcome) if request.outcome else None
    return Request(request.behaviour, request.alternatives, request.repeat, request.speed, wanted)


class Goal:
    """One `Perform.Goal` request, for a model whose `model_file.digest` is `digest`.

    It waits for the arm, follows the working memory, and waits for the arm to settle.
    `guided` has the rows of the model's channels since the arm last went limp.
    `programs` has the motor programs that it may call, by name. `obstacle` says why the lower level
    is not ready for it, and is empty once it is. The constructor and the methods raise InputError
    with the reason when the goal cannot go on.
    """

    def __init__(
        self,
        model: Model,
        digest: str,
        request: Any,
        scene: Scene | None = None,
        guided: Sequence[Floats] = (),
    ) -> None:
        held, self.request = len(request.bias) > 0, _request(model, request, guided)
        remedy = "" if request.force or request.dry_run else "add --force, or set the goal's force"
        self.memory = (
            HeldBias(model, list(request.bias), request.speed)
            if held
            else memory_for(model, self.request, remedy, scene=scene)
        )
        plain = isinstance(self.memory, WorkingMemory)
        names = [self.request.behaviour, *self.request.alternatives] if plain else []
        self._names = names or list(model.behaviours)
        self.programs: dict[str, ProgramRef] = {}
        for name in names:
            for primitive in {chunk.primitive for chunk in model.plan(name)} & set(model.programs):
                program = model.programs[primitive]
                if not program.content:
                    raise InputError(
                        f"{name} calls the motor program {program.path}, which is gone. "
                        "Put it beside the model, and load the model again."
                    )
                self.programs[model.primitives.names[primitive]] = program
        # Moves are made with whichever things are there.
        things = [c for thing in model.body.roles.things for c in thing.columns]
        unneeded = things if isinstance(self.memory, Executive) else []
        # A bag gives forces beside its joints, but the graph reads none.
        forces = [n for n in model.channels if not is_position(n) and n not in model.joints]
        self._needed = [
            n
            for c, n in enumerate(model.channels)
            if c not in unneeded and not n.startswith(COMMAND) and n not in forces
        ]
        self.plan = Plan(model_digest=digest)
        self.lease: Lease | None = None
        self.obstacle = NO_ANSWER
        self._model, self._has_moved = model, False
        self._arm, self._last_complete_step = ArmState(), 0

    @property
    def extent(self) -> MotionExtent:
        """What it asks of each channel in the taught scene. For a bias, every behaviour counts."""
        model = self._model
        # A gap in a composed behaviour is crossed at the arm's own pace.
        gaps = {
            name: model.expectations.gaps[model.expectations.indices(name)] for name in self._names
        }
        paths = [
            part
            for name, own in gaps.items()
            for part in np.split(model.skill(name).rollout, np.flatnonzero(own))
        ]
        return MotionExtent.of(model.channels, paths, model.rate)

    def check_evidence(self, evidence: Evidence) -> bool:
        """Whether the goal can use this report of the lower level. Updates `obstacle`."""
        if absent := [name for name in self._needed if name not in evidence.channels]:
            self.obstacle = (
                f"Nothing publishes {listing(absent)}. "
                f"The model has: {listing(self._model.channels)}. "
                f"The graph has: {listing(evidence.channels)}."
            )
            blind_steps = evidence.step - self._last_complete_step
            if self.lease and blind_steps > _BLIND_SECONDS * self._model.rate:
                raise InputError(self.obstacle)
            return self.lease is not None
        self._last_complete_step = evidence.step
        self.obstacle = "" if evidence.model_digest == self.plan.model_digest else NO_ANSWER
        return not self.obstacle

    def grant(self, lease: Lease) -> None:
        """Take the arm, and slow the plan down to its speed limits."""
        self.lease, plan = lease, self.plan
        plan.lease, plan.joint_names = lease.id, lease.joint_names
        plan.grippers, plan.max_speeds = lease.grippers, lease.max_speeds
        self.memory.respect(dict(zip(lease.joint_names, lease.max_speeds, strict=True)))

    def watch(self, arm: ArmState) -> None:
        """Take the driver's latest state."""
        self._arm = arm
        if self.lease and (reason := self.lease.why_lost(arm)):
            raise InputError(reason)

    @property
    def finished(self) -> bool:
        """Whether the plan has run out, and the arm has caught up with it."""
        return self.memory.finished and not self._arm.lagging

    @property
    def summary(self) -> str:
        """What a finished goal did."""
        return self.memory.summary

    def advance(self, evidence: BottomUp, rule: Rule | None, now: float) -> int | None:
        """Update `plan` from the evidence of the step at `now`, in seconds on the arm's clock.

        Returns the primitive that was in force at that step, or None while the arm approaches.
        """
        plan = self.plan
        if not plan.run and not (self.lease and self.lease.caught_up(self._arm)):
            return None
        primitive = None
        # Until the first step is made, the arm is on its way to the start.
        self._has_moved = self._has_moved or evidence.moving
        if evidence.run == plan.run != 0 and len(plan.primitive) and self._has_moved:
            at = evidence.cursor - evidence.moving - plan.first
            primitive = plan.primitive[min(max(0, at), len(plan.primitive) - 1)]
        self.memory.rule = rule
        self.memory.update(evidence)
        if isinstance(self.memory, WorkingMemory):
            calling = self._call(self.memory, now)
            primitive = primitive if calling is None else calling
        if (top_down := self.memory.plan()) is not None:
            write_plan(
                plan, top_down, self.memory.ahead[1:] if isinstance(self.memory, Executive) else ()
            )
        return primitive

    def name_of(self, primitive: int) -> str:
        """What `pb` and the feedback call a primitive in force. That of a move is the move."""
        if isinstance(self.memory, Executive):
            return str(read_move(self.plan.moves[0]))
        return self._model.primitives.names[primitive]

    def _call(self, memory: WorkingMemory, now: float) -> int | None:
        """Start and end the motor program that is due. Returns it while it has the arm."""
        call, due, rate = self.plan.program, memory.program, self._model.rate
        if due is None:
            return None
        if not call.path and memory.ready:
            call.lease, call.joint_names = self.plan.lease, self.plan.joint_names
            program = self._model.programs[due]
            call.path, call.content = program.path, array("B", program.content)
            call.start = now + math.ceil(_NOTICE_SECONDS * rate) / rate
            steps = self._model.primitives.durations[due] / min(1, memory.lap.speed)
            call.end = call.start + round(steps) / rate
        elif call.path and now > call.end - 0.5 / rate:
            call.path, call.content = "", array("B")
            memory.resume()
        return due
