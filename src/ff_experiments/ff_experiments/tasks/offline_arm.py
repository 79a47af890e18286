"""The simulator, the tracker and the safety layer, joined in one process.

Studies of hundreds of trials run here, on the same classes that the nodes use.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from arm_driver.safety.layer import Mode, SafetyLayer, Silence
from arm_driver.safety.limiter import Limits
from arm_driver.safety.readings import Reading
from arm_driver.safety.targets import TimedTargets
from ff_experiments.tasks.paper_task import ScriptedPath
from ff_model.arrays import Floats
from ff_model.control.signals import BottomUp
from ff_model.data.recording import DEFAULT_RATE, Recording
from ff_model.data.sampler import Sampler
from ff_model.errors import InputError
from ff_model.model import Model
from ff_model.policy import FAILED, RUNNING, Policy
from ff_sim.camera import Pixels
from ff_sim.imperfections import PERFECT, Imperfections
from ff_sim.simulator import PERIOD, Simulator
from vision_tracker.detectors.base import centres
from vision_tracker.images import ColourImage
from vision_tracker.rig.rig import Rig
from vision_tracker.tracker import detector_for

_TICKS = round(1 / DEFAULT_RATE / PERIOD)
"""The simulator's steps in one step of a model."""
_SETTLE_STEPS = 10


class Step(NamedTuple):
    """What was sensed, what the lower level made of it, and the first joint target that it sent."""

    sensed: Floats
    evidence: BottomUp
    behaviour: str
    command: Floats


class OfflineArm:
    """One simulated arm. `world` has its true state.

    Set `glitch` to (2,) metres to displace the object's track, or to NaN to hide the object.
    """

    def __init__(self, imperfections: Imperfections = PERFECT, seed: int = 0) -> None:
        self._simulator = simulator = Simulator("arm", imperfections, seed, self._track)
        self.scene, self.chain, self.world = simulator.scene, simulator.chain, simulator.world
        self.glitch: Floats = np.zeros(2)
        self.channels = (*self.chain.names, "hand_x", "hand_y", "object_x", "object_y")
        self.safety = SafetyLayer(Limits.of(self.chain), self._reading())
        self._rig = Rig.of_scene(self.scene)
        self._detector = detector_for(self._rig.marks.values())
        self._sampler = Sampler(DEFAULT_RATE)

    @property
    def hand(self) -> Floats:
        """The hand's true x and y, in metres."""
        return self.world.marks[0]

    @property
    def object(self) -> Floats:
        """The object's true x and y, in metres."""
        return self.world.marks[1]

    def pin(self, joints: Floats | None) -> None:
        """Hold the (joints,) somewhere, more firmly than the servos can resist, or let go."""
        self._simulator.drive_train.pinned = joints

    def teach(self, name: str, script: ScriptedPath) -> Recording:
        """Guide the limp arm along a path, and return the take."""
        self.world.set_limp(True)
        self.world.place_object(*script.object_start)
        steps = np.arange(-_SETTLE_STEPS, round(script.times[-1] * DEFAULT_RATE))
        times = (steps[:, None] * _TICKS + np.arange(1, _TICKS + 1)) * PERIOD
        path = [np.interp(times, script.times, axis) for axis in script.points.T]
        path.append(np.full(times.shape, self.scene.hand_height))
        values = [self.advance(targets) for targets in np.stack(path, axis=2)[: _SETTLE_STEPS // 2]]
        # The hand may have brushed the object on the way to the start.
        self.world.place_object(*script.object_start)
        values += [
            self.advance(targets) for targets in np.stack(path, axis=2)[_SETTLE_STEPS // 2 :]
        ]
        self.world.hand_target = None
        self.world.set_limp(False)
        self.safety.limiter.reset(self.world.positions)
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
        """Let one step of a model pass, and return the sensed `channels`.

        `guided` is (ticks, 3): where a person pulls the limp hand, in metres.
        """
        for tick in range(_TICKS):
            if len(guided):
                self.world.hand_target = guided[tick]
                sensed = self._simulator.step()
            else:
                self.safety.update(self.safety.reading.stamp, PERIOD, Silence())
                sensed = self._simulator.step(self.safety.limiter.position)
            self.safety.observe(self._reading())
            stamps = np.array([sensed.time])
            self._sampler.push(self.chain.names, stamps, sensed.joints[None])
        marks = np.append(sensed.marks[0], sensed.marks[1] + self.glitch)
        self._sampler.push(self.channels[-4:], stamps, marks[None])
        step = round(sensed.time * DEFAULT_RATE)
        self._sampler.forget_before(step)
        return self._sampler.sample(np.array([step]), self.channels)[0]

    def _track(self, image: Pixels) -> Floats:
        return self._rig.places(centres(self._detector.find(ColourImage(image))))

    def _reading(self) -> Reading:
        return Reading(self.world.time, self.world.positions, received=self.world.time)

    def _approach(self, joints: Floats) -> Floats:
        self.safety.revoke("a new goal")
        self.safety.claim("offline_arm", self.channels, self.safety.reading.stamp)
        while self.safety.mode != Mode.FOLLOWING:
            self._command(np.zeros(1), joints[None])
            self.advance()
        return self.advance()

    def _command(self, times: Floats, targets: Floats) -> None:
        if self.safety.owner is None:
            raise InputError(f"The arm holds: {self.safety.reason}.")
        now = self.safety.reading.stamp
        command = TimedTargets(self.chain.names, now + times, targets)
        self.safety.command(self.safety.owner.lease, now, command, now)
