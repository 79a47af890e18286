"""The simulated table, its camera, the tracker and the safety layer, all in one process.

Studies of hundreds of trials run here, on the objects that the nodes use.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from arm_driver.safety.layer import Mode, Reading, SafetyLayer
from arm_driver.safety.limiter import Limits
from arm_driver.safety.targets import TimedTargets
from ff_description.resources import urdf_path
from ff_description.scene import Scene
from ff_description.urdf import read_chain
from ff_experiments.tasks.paper_task import ScriptedPath
from ff_model.arrays import Floats
from ff_model.control.signals import BottomUp
from ff_model.data.recording import DEFAULT_RATE, Recording
from ff_model.data.sampler import Sampler
from ff_model.errors import InputError
from ff_model.model import Model
from ff_model.policy import FAILED, RUNNING, Policy
from ff_sim.camera import OverheadView
from ff_sim.world import MujocoWorld
from vision_tracker.detectors.colour import ColourDetector, centres
from vision_tracker.images import ColourImage
from vision_tracker.rig.rig import Rig

_TICK = 0.02
_TICKS = round(1 / DEFAULT_RATE / _TICK)
_SETTLE_STEPS = 10


@dataclass(frozen=True)
class Imperfections:
    """How a rig falls short, in seconds, radians and metres. A limp arm shows only the noise."""

    camera_steps_late: int = 0
    servo_lag: float = 0.0
    sag: float = 0.0
    backlash: float = 0.0
    joint_noise: float = 0.0
    mark_noise: float = 0.0


PERFECT = Imperfections()
NOISY = Imperfections(joint_noise=0.003, mark_noise=0.002)
CHEAP = Imperfections(
    1, servo_lag=0.1, sag=0.03, backlash=0.02, joint_noise=0.003, mark_noise=0.002
)


class Step(NamedTuple):
    """What was sensed, what the lower level made of it, and the first joint target that it sent."""

    sensed: Floats
    evidence: BottomUp
    behaviour: str
    command: Floats


class OfflineArm:
    """One simulated arm. Set `glitch` to displace the object's track, or to NaN to hide it."""

    def __init__(self, imperfections: Imperfections = PERFECT, seed: int = 0) -> None:
        self.scene, self.imperfections, urdf = Scene.load(), imperfections, urdf_path("arm")
        self.chain = chain = read_chain(urdf)
        self.table = MujocoWorld(urdf, chain, self.scene)
        self.glitch: Floats = np.zeros(2)
        self.channels = (*chain.names, "hand_x", "hand_y", "object_x", "object_y")
        ones = np.ones(len(chain.names))
        limits = Limits(chain, chain.names, chain.lower, chain.upper, ones, 16 * ones, 0.01, 0.1)
        self._view, self._rig = _camera()
        self._finder = ColourDetector(self._rig.marks.values())
        self._rng, self._sampler = np.random.default_rng(seed), Sampler(DEFAULT_RATE)
        self._frames: deque[Floats] = deque(maxlen=1 + imperfections.camera_steps_late)
        self._step = 0
        self.safety = SafetyLayer(limits, self._reading())
        self._motor = self._link = self.table.positions
        self._pinned: Floats | None = None

    @property
    def hand(self) -> Floats:
        """Where on the table the hand really is."""
        return self.chain.hand(self.table.positions)[:2]

    @property
    def object(self) -> Floats:
        """Where the object really is."""
        return np.array(self.table.data.joint("object").qpos[:2])

    def pin(self, joints: Floats | None) -> None:
        """Hold the joints somewhere, more firmly than the servos can resist, or let go."""
        self._pinned = joints

    def teach(self, name: str, lesson: ScriptedPath) -> Recording:
        """Guide the limp arm through a lesson."""
        self.table.set_limp(True)
        self.table.place_object(*lesson.object_start)
        steps = np.arange(-_SETTLE_STEPS, round(lesson.times[-1] * DEFAULT_RATE))
        times = (steps[:, None] * _TICKS + np.arange(1, _TICKS + 1)) * _TICK
        path = [np.interp(times, lesson.times, axis) for axis in lesson.points.T]
        path.append(np.full(times.shape, self.scene.hand_height))
        values = [self.advance(targets) for targets in np.stack(path, axis=2)[: _SETTLE_STEPS // 2]]
        # The hand may have brushed it on the way to the start.
        self.table.place_object(*lesson.object_start)
        values += [
            self.advance(targets) for targets in np.stack(path, axis=2)[_SETTLE_STEPS // 2 :]
        ]
        self.table.hand_target = None
        self.table.set_limp(False)
        self.safety.limiter.reset(self.table.positions)
        values = values[_SETTLE_STEPS - 1 :]
        return Recording(
            name, DEFAULT_RATE, self.channels, np.array(values), self.chain.names, robot=self.chain
        )

    def policy(self, model: Model) -> Policy:
        """A model's policy for this arm."""
        speeds = self.safety.limits.speed.tolist()
        return Policy(model, dict(zip(self.chain.names, speeds, strict=True)))

    def perform(self, policy: Policy) -> Iterator[Step]:
        """Run a policy that was reset. Raises InputError with the reason if it fails."""
        order = [self.channels.index(name) for name in policy.model.channels]
        joints = [policy.model.channels.index(name) for name in self.chain.names]
        sensed = self._approach(self.safety.limiter.position)
        while policy.status == RUNNING:
            behaviour = policy.memory.behaviour
            motion = policy.act(sensed[order])
            self._command(motion.times, motion.targets[:, joints])
            yield Step(sensed, policy.evidence, behaviour, motion.targets[1, joints])
            sensed = self.advance()
        if policy.status == FAILED:
            raise InputError(policy.reason)

    def replay(self, lesson: Recording, speed: float = 1.0) -> Iterator[Floats]:
        """Play a lesson's joints by the clock, whatever is sensed. Yields each first target."""
        joints = lesson.select(self.chain.names).values
        self._approach(joints[0])
        ahead = np.arange(5) / DEFAULT_RATE
        for now in np.arange(0, lesson.times[-1] / speed + 0.5, 1 / DEFAULT_RATE):
            targets = np.transpose(
                [np.interp((now + ahead) * speed, lesson.times, j) for j in joints.T]
            )
            self._command(ahead, targets)
            yield targets[1]
            self.advance()

    def advance(self, guided: Sequence[Floats] | Floats = ()) -> Floats:
        """Let one step pass, and return the channels as the sampler has them."""
        for tick in range(_TICKS):
            if len(guided):
                self.table.hand_target = guided[tick]
            else:
                self._drive()
            self.table.advance(_TICK)
            self.safety.observe(reading := self._reading())
            noise = self._rng.normal(0, self.imperfections.joint_noise, len(reading.positions))
            joints = (reading.positions + noise)[None]
            self._sampler.push(self.chain.names, np.array([reading.stamp]), joints)
        self._step += 1
        frame = ColourImage(self._view.render(self.table.data, self._step))
        self._frames.append(self._rig.places(centres(self._finder.find(frame))))
        marks = self._frames[0] + self._rng.normal(0, self.imperfections.mark_noise, (2, 2))
        marks[1] += self.glitch
        self._sampler.push(self.channels[-4:], np.array([reading.stamp]), marks.reshape(1, -1))
        self._sampler.forget_before(self._step)
        return self._sampler.sample(np.array([self._step]), self.channels)[0]

    def _reading(self) -> Reading:
        now = round(self.table.data.time, 6)
        return Reading(now, self.table.positions, now)

    def _approach(self, joints: Floats) -> Floats:
        self.safety.revoke("a new goal")
        self.safety.claim("bench", self.channels, self.safety.reading.stamp)
        while self.safety.mode != Mode.FOLLOWING:
            self._command(np.zeros(1), joints[None])
            self.advance()
        return self.advance()

    def _command(self, times: Floats, targets: Floats) -> None:
        if self.safety.owner is None:
            raise InputError(f"The arm holds: {self.safety.reason}.")
        now = self.safety.reading.stamp
        horizon = TimedTargets(self.chain.names, now + times, targets)
        self.safety.command(self.safety.owner.lease, now, horizon, now)

    def _drive(self) -> None:
        """From the reference, through a lagging motor and a loose gear, to the link."""
        self.safety.update(self.safety.reading.stamp, _TICK, (0.0, ""))
        imperfections, before = self.imperfections, self._link
        share = _TICK / (_TICK + imperfections.servo_lag)
        self._motor = self._motor + share * (self.safety.limiter.position - self._motor)
        link = before.clip(
            self._motor - imperfections.backlash / 2, self._motor + imperfections.backlash / 2
        )
        if self._pinned is not None:
            self._motor = link = self._pinned
        self._link = link
        # The shoulder and the elbow carry the weight.
        sagged = link + imperfections.sag * np.array([0, 1, 0.5, 0])
        self.table.servo(sagged, ((link - before) / _TICK).clip(-1, 1))


@cache
def _camera() -> tuple[OverheadView, Rig]:
    """Every table looks alike, and drawing the noise takes longer than a trial."""
    scene, urdf = Scene.load(), urdf_path("arm")
    return OverheadView(MujocoWorld(urdf, read_chain(urdf), scene).model, scene, 0), Rig.of_scene(
        scene
    )
