"""The simulator, the tracker and the safety layer, joined in one process.

Studies of hundreds of trials run here, on the same classes that the nodes use.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from arm_driver.safety.layer import Mode, SafetyLayer, Silence
from arm_driver.safety.limiter import Limits
from arm_driver.safety.readings import Reading
from arm_driver.safety.targets import TimedTargets
from ff_description.robot import load_robot
from ff_description.scene import Scene
from ff_experiments.tasks.paper_task import ScriptedPath
from ff_model.arrays import Floats, interpolate
from ff_model.control.signals import BottomUp
from ff_model.data.recording import DEFAULT_RATE, Recording
from ff_model.data.sampler import Sampler
from ff_model.errors import InputError
from ff_model.model import Model
from ff_model.policy import FAILED, RUNNING, Policy
from ff_sim.imperfections import PERFECT, Imperfections
from ff_sim.simulator import PERIOD, Simulator
from vision_tracker.rig.rig import Rig
from vision_tracker.tracker import MarkTracker

_SETTLE_STEPS = 10


class Step(NamedTuple):
    """What was sensed, what the lower level made of it, and the first joint target that it sent."""

    sensed: Floats
    evidence: BottomUp
    behaviour: str
    command: Floats


class OfflineArm:
    """One simulated arm, which sees only through its camera. `simulator` has the true state.

    `robot` and `scene` are as for `Simulator`. It samples `channels`, of those that are `sensed`,
    at `rate`. Set `glitch` to (2,) metres to displace the object's track, or to NaN to hide it.
    """

    def __init__(
        self,
        imperfections: Imperfections = PERFECT,
        seed: int = 0,
        robot: str = "arm",
        scene: str | Scene = "",
    ) -> None:
        loaded = load_robot(robot)
        chain = loaded.chain
        self.scene = scene if isinstance(scene, Scene) else Scene.load(scene, bool(chain.gripper))
        rig = Rig.of_scene(self.scene)
        self.simulator = Simulator(loaded, self.scene, imperfections, seed, MarkTracker(rig))
        self.chain, self.world = self.simulator.chain, self.simulator.world
        self._limits = Limits.of(self.chain, self.scene)
        self.names = self._limits.names
        self.channels = (*self.names, *rig.channels)
        self.rate = DEFAULT_RATE
        self.glitch: Floats = np.zeros(2)
        self.reset()

    def reset(self, poses: Mapping[str, Floats] | None = None, seed: int | None = None) -> None:
        """Start again, as `Simulator.reset` does."""
        self._sampler, self._step = Sampler(self.rate), 0
        self.sensed = tuple(dict.fromkeys([*self.names, *self.simulator.reset(poses, seed)]))
        self.safety = SafetyLayer(self._limits, self._reading())

    @property
    def hand(self) -> Floats:
        """The hand's true x and y, in metres."""
        return self.world.hand[:2, 3]

    @property
    def object(self) -> Floats:
        """The object's true x and y, in metres."""
        return self.world.poses["object"][:2, 3]

    def place_object(self, x: float, y: float) -> None:
        """Put the object down at rest, at x and y in metres."""
        self.simulator.place("object", (x, y))

    def pin(self, joints: Floats | None) -> None:
        """Hold the (joints,) somewhere, more firmly than the servos can resist, or let go."""
        self.simulator.drive_train.pinned = joints

    def teach(self, name: str, script: ScriptedPath) -> Recording:
        """Guide the limp arm along a path, and return the take."""
        self.place_object(*script.object_start)
        steps = np.arange(-_SETTLE_STEPS, round(script.times[-1] * self.rate))
        times = (
            steps[:, None] / self.rate + np.arange(1, round(1 / self.rate / PERIOD) + 1) * PERIOD
        )
        path = [np.interp(times, script.times, axis) for axis in script.points.T]
        path.append(np.full(times.shape, self.scene.hand_height))
        rows: list[Floats] = []
        for places in np.stack(path, axis=2):
            if len(rows) == _SETTLE_STEPS // 2:
                # The hand may have brushed the object on the way to the start.
                self.place_object(*script.object_start)
            rows.append(self.advance((place, None) for place in places))
        self.let_go()
        return self.recording(name, rows[_SETTLE_STEPS - 1 :])

    def policy(self, model: Model, kind: type[Policy] = Policy) -> Policy:
        """A model's policy for this arm."""
        speeds = self.safety.limits.speed.tolist()
        return kind(model, dict(zip(self.names, speeds, strict=True)), scene=self.scene)

    def perform(self, policy: Policy) -> Iterator[Step]:
        """Run a policy that was reset. Raises InputError with the reason if it fails."""
        order = [self.channels.index(name) for name in policy.model.channels]
        joints = [policy.model.channels.index(name) for name in self.names]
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
        joints = lesson.select(self.names).values
        self._approach(joints[0])
        ahead = np.arange(5) / self.rate
        for now in np.arange(0, lesson.times[-1] / speed + 0.5, 1 / self.rate):
            targets = interpolate((now + ahead) * speed, lesson.times, joints)
            self._command(ahead, targets)
            yield targets[1]
            self.advance()

    def advance(self, guided: Iterable[Sequence[Any]] = ()) -> Floats:
        """Let one step of a model pass, and return the sensed `channels`.

        `guided` has the arguments of `Simulator.guide` for each tick, if a person leads the arm.
        """
        self._step, pulls, simulator = self._step + 1, iter(guided), self.simulator
        while self._sampler.last_step_at(simulator.time) < self._step:
            frame = self.world.frame
            if pull := next(pulls, None):
                simulator.guide(*pull)
                sensed = simulator.step()
            else:
                self.safety.update(self.safety.reading.stamp, PERIOD, Silence())
                sensed = simulator.step(self.safety.limiter.position)
            self.safety.observe(self._reading())
            joints = [sensed[name] for name in simulator.names]
            self._sampler.push(self.names, np.array([simulator.time]), np.array([joints]))
            if self.world.frame > frame:
                seen = {name: value for name, value in sensed.items() if name not in self.names}
                for name, error in zip(("object_x", "object_y"), self.glitch, strict=True):
                    seen[name] = seen.get(name, np.nan) + error
                self._sampler.push_one(simulator.time, seen, angles=False)
        self._sampler.forget_before(self._step)
        return self._sampler.sample(np.array([self._step]), self.channels)[0]

    def let_go(self) -> None:
        """End guiding, so that the servos hold the arm."""
        self.simulator.let_go()
        self.safety.limiter.reset(self.world.positions)

    def recording(self, name: str, rows: Sequence[Floats]) -> Recording:
        """A take of rows that `advance` returned."""
        return Recording(
            name, self.rate, self.channels, np.array(rows), self.names, robot=self.chain
        )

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
        command = TimedTargets(self.names, now + times, targets)
        self.safety.command(self.safety.owner.lease, now, command, now)
