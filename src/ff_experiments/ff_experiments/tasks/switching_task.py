"""The paper's section 3.2 in the simulator: one behaviour runs, and the object may be moved."""

import math
from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ff_experiments.tasks.offline_arm import OfflineArm, Step
from ff_experiments.tasks.paper_task import LEFT, RIVALS, SEQUENCES, plan_lesson
from ff_model.data.recording import Recording
from ff_model.errors import InputError
from ff_model.learning.continual import learn
from ff_model.learning.training import train
from ff_model.model import Model
from ff_model.policy import Policy
from ff_model.rnn.regression import Rule
from ff_model.settings import Settings
from ff_sim.imperfections import Imperfections

FIRST, SECOND = RIVALS

_LAPS, _LONGEST_IN_LAPS = 3, 7
_LONGEST_FAULT_STEPS = 10


class Trial(NamedTuple):
    """`moved` is the step after which the object was moved. `stopped` is an abort's reason.

    `shoved` is the metres from where the object was put to where it ended.
    """

    steps: list[Step]
    moved: int
    stopped: str
    shoved: float

    @property
    def lag(self) -> int | None:
        """The steps from the move until the second behaviour drives the arm for good, if ever."""
        if self.stopped or self.steps[-1].behaviour != SECOND:
            return None
        last = max(i for i, step in enumerate(self.steps) if step.behaviour != SECOND)
        driving = (i for i, step in enumerate(self.steps) if i > last and step.evidence.moving)
        first = next(driving, None)
        return None if first is None or first <= self.moved else first - self.moved

    @property
    def ended_as_begun(self) -> bool:
        """Whether the first behaviour was finished, whatever came between."""
        return not self.stopped and self.steps[-1].behaviour == FIRST

    @property
    def switches(self) -> int:
        return sum(a.behaviour != b.behaviour for a, b in pairwise(self.steps))

    @property
    def largest_step(self) -> float:
        """The largest change of a joint's command from one step to the next, in radians."""
        return float(np.abs(np.diff([step.command for step in self.steps], axis=0)).max())


def teach(sequences: Mapping[str, str], seed: int) -> list[Recording]:
    """A take of each sequence, as the camera and the joints record it."""
    arm, rng = OfflineArm(), np.random.default_rng(seed)
    return [arm.teach(n, plan_lesson(s, arm.scene, rng)) for n, s in sequences.items()]


def learn_rivals(seed: int, settings: Settings | None = None) -> Model:
    """A model of the seven sequences, without labels, to which the two behaviours are added."""
    return learn(train(teach(SEQUENCES, seed), settings, seed), teach(RIVALS, seed + 1), seed)


def run_trial(
    model: Model,
    imperfections: Imperfections,
    seed: int,
    phase: float | None,
    rule: Rule | None = None,
    policy_for: Callable[[OfflineArm, Model], Policy] = OfflineArm.policy,
) -> Trial:
    """Repeat the first behaviour, and move the object to where the second expects it.

    `phase`, from 0 to 1, is when in the second lap it is moved. With None it stays, and only its
    track is disturbed. With a `rule`, the bias comes from Tani's Eq. 4 and 5.
    """
    arm = OfflineArm(imperfections, seed)
    policy = policy_for(arm, model)
    policy.reset(FIRST, [SECOND], _LAPS, rule=rule, force=True)
    lap, rng = model.skill(FIRST).steps, np.random.default_rng(seed)
    moved = round(lap * (1 + (phase or 0)))
    # Each lap has a glitch, which shows the object just where the other behaviour expects it.
    glitches = np.zeros((_LONGEST_IN_LAPS * lap, 2))
    for number in range(_LAPS if phase is None else 0):
        first, length = number * lap + rng.integers(lap), 1 + rng.integers(_LONGEST_FAULT_STEPS)
        glitches[first : first + length] = np.subtract(LEFT, arm.scene.thing().start)
    if phase is None:
        first = rng.integers(_LAPS * lap)
        glitches[first : first + _LONGEST_FAULT_STEPS] += np.nan

    steps: list[Step] = []
    put = arm.object.copy() if phase is None else LEFT
    try:
        for step, glitch in zip(arm.perform(policy), glitches, strict=False):
            if phase is not None and len(steps) == moved:
                arm.place_object(*LEFT)
            arm.glitch = glitch
            steps.append(step)
    except InputError as error:
        stopped = str(error)
    else:
        stopped = "" if policy.memory.finished else "It did not end."
    return Trial(steps, moved, stopped, math.dist(arm.object, put))
