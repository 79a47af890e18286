"""Both levels in one loop: from what is observed to what the arm is told."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ff_description.chain import Chain
from ff_model.arrays import Floats, Integers
from ff_model.control.controller import Controller, Motion
from ff_model.control.objection import require_fit
from ff_model.control.recognition import ProgressFilter
from ff_model.control.signals import BottomUp
from ff_model.data.channels import Roles
from ff_model.errors import InputError, listing
from ff_model.planning.working_memory import WorkingMemory
from ff_model.reprs import brief
from ff_model.rnn.regression import Rule
from ff_model.skills.library import SkillLibrary

if TYPE_CHECKING:
    from ff_description.scene import Scene

RUNNING, SUCCEEDED, FAILED = "running", "succeeded", "failed"
Sightings = Mapping[str, Sequence[float]]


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
        self.memory: WorkingMemory
        self.controller: Controller
        self.evidence: BottomUp
        self._motion: Motion | None = None
        self._started = False

    def __repr__(self) -> str:
        return brief(self, behaviours=tuple(self.model.behaviours), status=self.status)

    def reset(
        self,
        behaviour: str,
        alternatives: Sequence[str] = (),
        repeat: int = 1,
        speed: float = 1.0,
        rule: Rule | None = None,
        imagining: bool = False,
        force: bool = False,
    ) -> None:
        """Begin a behaviour from wherever the arm is.

        Args:
            behaviour: Its name.
            alternatives: Behaviours to switch to, if the world looks more like theirs.
            repeat: How many times to perform it.
            speed: Relative to the lessons.
            rule: With these constants, the bias comes from Tani's Eq. 4 and 5.
            imagining: Look at the things once, and assume that all goes as planned.
            force: Perform a behaviour that was learned too poorly, which otherwise raises
                InputError.
        """
        model, self.status = self.model, FAILED
        if not (force or imagining):
            require_fit(model, [behaviour, *alternatives], "pass force=True")
        self.memory = WorkingMemory(model, [behaviour, *alternatives], repeat, speed)
        self.memory.rule = rule
        self.memory.respect(self._max_speeds or {})
        progress_filter = ProgressFilter(model) if alternatives else None
        self.controller = Controller(
            model, progress_filter, self._max_speeds, (), imagining, self._scene, self._robot
        )
        self.status, self.reason, self._motion, self._started = RUNNING, "", None, True

    def step(self, observation: Mapping[str, float]) -> dict[str, float]:
        """The target of each controlled channel for the next period, from the sensed ones.

        A thing that is not seen is NaN, or left out. Once the status is not "running", the last
        command is given again. An arm with shapes also avoids things that the model never saw.
        """
        channels, roles = self.model.channels, self.model.body.roles
        try:
            measured = np.array([observation.get(name, np.nan) for name in channels], float)
            unknown = _other_things(channels, tuple(observation)) if roles.joints else {}
            others = {name: [float(observation[c]) for c in own] for name, own in unknown.items()}
        except (TypeError, ValueError) as error:
            raise InputError(f"An observation maps each channel to one number: {error}.") from error
        if self._motion is None and self._started:
            self._require_arm(measured, observation)
        targets = self.act(measured, others).targets[1]
        commands = self.controller.skill.scales.commands(targets, measured).tolist()
        return {name: commands[column] for name, column in roles.controlled.items()}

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
        self.evidence, self._motion = self.controller.step(measured, self.memory.plan(), others)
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
    policy.reset(behaviour, imagining=True)
    first = model.scaling.unscale(model.behaviour(behaviour).start) if start is None else start
    rows, steps = zip((first, 0), *_imagined_steps(policy, first, others), strict=True)
    taught = np.array(steps)
    primitives = policy.memory.lap.schedule.primitive[np.maximum(taught[1:] - 1, 0)]
    return Imagined(np.array(rows), primitives, taught)


def _imagined_steps(
    policy: Policy, row: Floats, others: Sightings | None
) -> Iterator[tuple[Floats, int]]:
    memory, length = policy.memory, len(policy.memory.lap.indices)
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
