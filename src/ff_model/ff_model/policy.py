"""Both levels in one loop: from what is observed to what the arm is told."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ff_description.chain import Chain
from ff_model.arrays import Floats, Integers
from ff_model.control.controller import Controller, Motion
from ff_model.control.move_controller import MoveController
from ff_model.control.recognition import ProgressFilter
from ff_model.control.signals import BottomUp
from ff_model.data.channels import Roles
from ff_model.data.recording import bridge_gaps
from ff_model.errors import InputError, listing
from ff_model.planning.executive import Executive
from ff_model.planning.guidance import begun
from ff_model.planning.request import Request, memory_for
from ff_model.planning.working_memory import WorkingMemory
from ff_model.relations.repertoire import Move
from ff_model.relations.search import Wanted
from ff_model.relations.sightings import Sightings
from ff_model.reprs import brief
from ff_model.rnn.regression import Rule
from ff_model.skills.library import SkillLibrary
from ff_model.task.settings import TASK

if TYPE_CHECKING:
    from ff_description.scene import Scene

RUNNING, SUCCEEDED, FAILED = "running", "succeeded", "failed"
_FORCE = "pass force=True"


class Policy:
    """Performs a model's behaviours, one period of its rate at a time.

    The nodes run the same two halves, `memory` and `controller`, with messages between them.

    Args:
        model: A trained model.
        max_speeds: The arm's joints and their limits, in the recordings' units a second.
        scene: The shapes of the things, and the obstacles, if they are known.
        robot: The arm whose shapes are kept clear of them. By default, the one that was taught.

    Attributes:
        status: "running", "succeeded" or "failed".
        reason: Why it has succeeded or failed.
    """

    def __init__(
        self,
        model: SkillLibrary,
        max_speeds: Mapping[str, float] | None = None,
        scene: "Scene | None" = None,
        robot: Chain | None = None,
    ) -> None:
        self._scene, self._robot = scene, robot
        self.model, self._max_speeds = model.for_joints(list(max_speeds or ())), max_speeds
        self.status, self.reason = FAILED, "No behaviour has been chosen. Call reset."
        self.memory: WorkingMemory | Executive
        self.controller: Controller | MoveController
        self.evidence: BottomUp
        self._motion: Motion | None = None
        self._started = False

    def __repr__(self) -> str:
        return brief(self, behaviours=tuple(self.model.behaviours), status=self.status)

    def reset(
        self,
        behaviour: str = "",
        alternatives: Sequence[str] = (),
        repeat: int = 1,
        speed: float = 1.0,
        rule: Rule | None = None,
        imagining: bool = False,
        force: bool = False,
        goal: Wanted | None = None,
    ) -> None:
        """Begin a behaviour, or set out for a goal, from wherever the arm is.

        Args:
            behaviour: Its name.
            alternatives: Behaviours to switch to, if the world looks more like theirs.
            repeat: How many times to perform it.
            speed: Relative to the lessons.
            rule: With these constants, the bias comes from Tani's Eq. 4 and 5.
            imagining: Look at the things once, and assume that all goes as planned.
            force: Perform a behaviour that was learned too poorly, which otherwise raises
                InputError.
            goal: In place of a behaviour: for each thing, another to be on or in, or a place.
        """
        self.status, request = FAILED, Request(behaviour, alternatives, repeat, speed, goal)
        remedy = "" if force or imagining else _FORCE
        memory = memory_for(self.model, request, remedy, imagining, self._scene)
        memory.rule = rule
        self._begin(memory, imagining, bool(alternatives))

    def finish(self, guided: Sequence[Mapping[str, float]], behaviours: Sequence[str] = ()) -> None:
        """Go on with the behaviour whose start a person has guided. `memory.behaviour` names it.

        `guided` has the observations from then, one a period. Any behaviour may be meant, unless
        some are named. Raises InputError if the motion fits none of them, or several.
        """
        self.status = FAILED
        rows = np.reshape([self._read(each)[0] for each in guided], (-1, len(self.model.channels)))
        request = guided_request(self.model, rows, behaviours)
        self._begin(memory_for(self.model, request, _FORCE))

    def _begin(
        self, memory: WorkingMemory | Executive, imagining: bool = False, switching: bool = False
    ) -> None:
        model, arguments = self.model, (self._max_speeds, (), imagining, self._scene, self._robot)
        self.memory = memory
        memory.respect(self._max_speeds or {})
        if isinstance(memory, Executive):
            self.controller = MoveController(model, *arguments)
        else:
            self.controller = Controller(
                model, ProgressFilter(model) if switching else None, *arguments
            )
        self.status, self.reason, self._motion, self._started = RUNNING, "", None, True

    def step(self, observation: Mapping[str, float]) -> dict[str, float]:
        """The target of each controlled channel for the next period, from the sensed ones.

        A thing that is not seen is NaN, or left out. Once the status is not "running", the last
        command is given again. An arm with shapes also avoids things that the model never saw.
        """
        measured, others = self._read(observation)
        if self._motion is None and self._started:
            self._require_arm(measured, observation)
        targets = self.act(measured, others).targets[1]
        commands = self.controller.commands(targets, measured).tolist()
        return {name: commands[column] for name, column in self.model.body.roles.controlled.items()}

    def _read(self, observation: Mapping[str, float]) -> tuple[Floats, Sightings]:
        """The model's channels, and the things that it has none for."""
        channels = self.model.channels
        try:
            measured = np.array([observation.get(name, np.nan) for name in channels], float)
            unknown = _other_things(channels, tuple(observation)).items()
            return measured, {name: [float(observation[c]) for c in own] for name, own in unknown}
        except (TypeError, ValueError) as error:
            raise InputError(f"An observation maps each channel to one number: {error}.") from error

    def _require_arm(self, measured: Floats, observation: Mapping[str, float]) -> None:
        channels, controlled = self.model.channels, self.model.body.roles.controlled
        if absent := [
            n for n, c in controlled.items() if n in channels and not np.isfinite(measured[c])
        ]:
            raise InputError(
                f"The first observation must say where the arm is, but has no number for "
                f"{listing(absent)}. It has: {listing(observation)}."
            )

    def act(self, measured: Floats, others: Sightings | None = None) -> Motion:
        """Like `step`, from what `Controller.step` takes. Targets are in the channels' units."""
        if not self._started:
            raise InputError(self.reason)
        if self.status != RUNNING and self._motion is not None:
            return self._motion._replace(targets=self._motion.targets[[1, 1, 1]])
        measured = np.where(np.isfinite(measured), measured, np.nan)
        if isinstance(self.memory, Executive):
            self.memory.see(measured, others or {})
        plan: Any = self.memory.plan()
        self.evidence, self._motion = self.controller.step(measured, plan, others)
        try:
            self.memory.update(self.evidence)
        except InputError as error:
            self.status, self.reason = FAILED, str(error)
        if self.memory.finished:
            self.status, self.reason = SUCCEEDED, self.memory.summary
        return self._motion


@lru_cache(maxsize=8)
def _other_things(known: tuple[str, ...], observed: tuple[str, ...]) -> dict[str, list[str]]:
    """The channels of each thing that is observed and is not among the `known` channels."""
    things = Roles.of(observed, known).things
    return {thing.name: [observed[column] for column in thing.columns] for thing in things}


class Imagined(NamedTuple):
    """A dry run.

    Attributes:
        values: (steps + 1, channels), in the recordings' units.
        primitives: (steps,), the primitive of each step.
        taught_steps: (steps + 1,), the step of the behaviour that each row has reached.
    """

    values: Floats
    primitives: Integers
    taught_steps: Integers


def imagine(
    model: SkillLibrary,
    behaviour: str,
    start: Floats | None = None,
    scene: "Scene | None" = None,
    robot: Chain | None = None,
    others: Sightings | None = None,
) -> Imagined:
    """What the policy does from a row of channels, or from the taught start, if all goes well.

    A motor program's steps are NaN. Raises InputError with the reason if it would not set out.
    The last arguments are those of `Policy` and of its `act`.
    """
    policy = Policy(model, scene=scene, robot=robot)
    policy._begin(WorkingMemory(policy.model, [behaviour]), imagining=True)
    first = model.scaling.unscale(model.behaviour(behaviour).start) if start is None else start
    rows, steps = zip((first, 0), *_imagined_steps(policy, first, others), strict=True)
    taught = np.array(steps)
    primitives = model.schedule(behaviour).primitive[np.maximum(taught[1:] - 1, 0)]
    return Imagined(np.array(rows), primitives, taught)


def imagine_moves(
    model: SkillLibrary,
    request: Request,
    start: Floats,
    scene: "Scene | None" = None,
    robot: Chain | None = None,
    others: Sightings | None = None,
) -> tuple[Floats, list[Move]]:
    """Like `imagine`, for a goal or a routine: the (steps + 1, channels) values, and the moves."""
    policy, rows = Policy(model, scene=scene, robot=robot), [start]
    policy.reset(request.behaviour, goal=request.goal, imagining=True)
    while policy.status == RUNNING:
        rows.append(policy.act(rows[-1], others).forecast)
    if policy.status == FAILED:
        raise InputError(policy.reason)
    assert isinstance(policy.memory, Executive)
    return np.array(rows), policy.memory.made


def guided_request(model: SkillLibrary, guided: Floats, behaviours: Sequence[str] = ()) -> Request:
    """The behaviour and the step that a person has reached in (steps, channels) rows.

    Each behaviour is imagined from where they began, so the things may lie anywhere.
    """
    body, runs, faults = model.body, {}, []
    if (
        len(guided) < 2
        or not np.ptp(bridge_gaps(guided), axis=0)[list(body.roles.controlled.values())].any()
    ):
        raise InputError("The arm has not been guided, so there is nothing to finish.")
    start = np.where(np.isnan(guided).all(axis=0), np.nan, bridge_gaps(guided)[0])
    bare = model.robot and replace(model.robot, shapes=())
    for name in behaviours or model.behaviours:
        try:
            runs[name] = imagine(model, name, start, robot=bare)
        except InputError as error:
            faults.append(error)
    if not runs:
        raise faults[0]
    size = max(model.skill(name).task.paths.size for name in runs) if body.has_hand else 2.0

    def features(rows: Floats) -> Floats:
        scaled = model.scaling.scale(rows)
        if not body.has_hand:
            return scaled[:, list(body.roles.controlled.values())]
        return np.hstack([body.hand(rows)[0], TASK.touch * size * scaled[:, body.roles.grippers]])

    name, row = begun(
        features(guided), {name: features(run.values) for name, run in runs.items()}, size
    )
    return Request(name, join=min(int(runs[name].taught_steps[row]), model.skill(name).steps - 1))


def _imagined_steps(
    policy: Policy, row: Floats, others: Sightings | None
) -> Iterator[tuple[Floats, int]]:
    memory = policy.memory
    assert isinstance(memory, WorkingMemory)
    length = len(memory.lap.indices)
    while memory.cursor < length:
        if memory.program is not None:
            first = memory.cursor
            memory.resume()
            yield from ((row * np.nan, step + 1) for step in range(first, memory.cursor))
            continue
        row = policy.act(row, others).forecast
        if policy.status == FAILED:
            raise InputError(policy.reason)
        yield row, policy.evidence.cursor
