"""The simulator's entry point: an arm, a scene and a camera, with `reset` and `step`."""

from collections import deque
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ff_description.robot import Robot, load_robot
from ff_description.scene import Scene, upright
from ff_model.arrays import Floats
from ff_model.errors import InputError, listing
from ff_sim.camera import SceneView
from ff_sim.guiding import Pull, hand_turn
from ff_sim.imperfections import PERFECT, DriveTrain, Imperfections
from ff_sim.poses import pose_numbers
from ff_sim.renderer import Pixels
from ff_sim.world import MujocoWorld

PERIOD = 0.02
"""The seconds that pass in one step."""

Observation = dict[str, float]
"""What the sensors report, with their imperfections, by channel."""

_PLACE, _TURN = ("x", "y", "z"), ("qx", "qy", "qz", "qw")


class Tracker(Protocol):
    """Finds things in the camera's frames, as vision_tracker's MarkTracker does."""

    def reset(self) -> None:
        """Forget the frames so far."""

    def observe(self, rgb: Pixels, depth: NDArray[np.float32] | None, /) -> Observation:
        """The things' channels in the next frame."""


class Simulator:
    """An arm in a scene, in MuJoCo. No safety layer stands between `step` and the servos.

    An observation has the `names`, the hand and the things. An arm with no gripper works flat on
    the table, so the camera gives x and y of its hand and of the things. With a gripper they have
    whole poses, and the hand's comes from the measured joints.

    Args:
        robot: A shipped name, a path, or a loaded robot.
        scene: The same for the scene. By default it is the one that suits the robot.
        imperfections: The faults of the servos and the sensors.
        seed: Seeds the noise of the joints and the things' places.
        tracker: Sees the things through the camera. Without one, their true poses are used.
    """

    def __init__(
        self,
        robot: str | Path | Robot = "arm",
        scene: str | Path | Scene = "",
        imperfections: Imperfections = PERFECT,
        seed: int = 0,
        tracker: Tracker | None = None,
    ) -> None:
        robot = robot if isinstance(robot, Robot) else load_robot(str(robot))
        robot = robot.facing_the_table()
        self.chain, gripper = robot.chain, robot.chain.gripper
        self.scene = scene if isinstance(scene, Scene) else Scene.load(scene, gripper is not None)
        self.names = (*self.chain.names, "gripper") if gripper else self.chain.names
        self.world = MujocoWorld(robot, self.scene)
        stroke = [abs(gripper.open - gripper.closed)] if gripper else []
        self._radian = np.append(self.chain.radian, stroke)
        self._imperfections, self._seed, self._tracker = imperfections, seed, tracker
        self.reset()

    @property
    def time(self) -> float:
        """Seconds since the reset."""
        return self.world.time

    @property
    def positions(self) -> Floats:
        """The true position of each of `names`."""
        return self.world.positions

    @property
    def hand(self) -> Floats:
        """The hand's true (4, 4) pose."""
        return self.world.hand

    @property
    def poses(self) -> dict[str, Floats]:
        """Each thing's true (4, 4) pose."""
        return self.world.poses

    def reset(
        self, poses: Mapping[str, Floats] | None = None, seed: int | None = None
    ) -> Observation:
        """Start again with the arm at home, and return an observation with no added noise.

        Args:
            poses: The (4, 4) poses of things that do not start where the scene has them.
            seed: A new seed for the noise. With the same seed, a run repeats exactly.
        """
        self.world.reset(poses)
        self._loads, self._targets = self.world.loads, self.positions
        self._seed = self._seed if seed is None else seed
        self._rng = np.random.default_rng(self._seed)
        self.let_go()
        if self._tracker:
            self._tracker.reset()
        self._delayed = deque[Observation](maxlen=1 + self._imperfections.camera_frames_late)
        self._seen = self._look()
        return self._observation(self.positions)

    def step(self, targets: ArrayLike | Mapping[str, float] | None = None) -> Observation:
        """Let `PERIOD` pass. Targets for the servos end any guiding, and None keeps the last.

        `targets` has a number for each of `names`, or maps some of them to one.
        """
        world, imperfections, frame = self.world, self._imperfections, self.world.frame
        if targets is not None:
            if world.pull:
                self.let_go()
            self._targets = self._ordered(targets)
        if not world.limp:
            world.servo(*self.drive_train.follow(self._targets, PERIOD))
        world.advance(PERIOD)
        positions = self._rng.normal(world.positions, imperfections.joint_noise * self._radian)
        if world.frame > frame:
            self._delayed.append(self._look())
            self._seen = {
                name: self._rng.normal(value, imperfections.mark_noise)
                if name.rpartition("_")[2] in _PLACE
                else value
                for name, value in self._delayed[0].items()
            }
        return self._observation(positions)

    def guide(
        self, place: ArrayLike, turn: float | Floats | None = 0.0, gripper: float | None = None
    ) -> None:
        """Make the arm limp and pull its hand, as a person does, in the steps that follow.

        Args:
            place: (3,) in metres.
            turn: A (3, 3) rotation; or radians about the vertical, with the fingers down and
                closing along y at 0; or None for whichever is upright.
            gripper: The target of the gripper's joint, or None to keep the last.
        """
        place = _checked(place, _PLACE, "The hand's place")
        if not all(each is None or np.isfinite(each).all() for each in (turn, gripper)):
            raise InputError("The hand's turn and the gripper's target must be finite.")
        if turn is not None:
            turn = (
                np.reshape(turn, (3, 3))
                if np.ndim(turn)
                else hand_turn(self.chain, place, float(turn))
            )
        self.world.set_limp(True)
        self.world.pull = Pull(place, turn)
        if gripper is not None:
            self.world.grip[:] = gripper

    def let_go(self) -> None:
        """End guiding. The servos hold the arm where it is, and the gripper keeps its target."""
        world, joints = self.world, len(self.chain.names)
        world.pull = None
        world.set_limp(False)
        self._targets = np.append(self.positions[:joints], world.grip)
        self.drive_train = DriveTrain(self._imperfections, self._targets, self._radian, self._loads)

    def place(self, name: str, place: ArrayLike, yaw: float = 0.0) -> None:
        """Put a thing upright at x, y and z in metres, or down on whatever is at x and y."""
        name, axes = self.scene.thing(name).name, _PLACE[: max(2, np.size(place))]
        place = _checked(place, axes, f"The place of {name}")
        exact = len(place) == 3
        pose = upright(place, yaw) if exact else self.scene.rested(name, place, yaw, self.poses)
        self.world.place(name, pose)

    def knock(self, name: str, velocity: ArrayLike) -> None:
        """Set a thing flying at (3,) m/s. It leaves the fingers if it is held."""
        self.world.knock(self.scene.thing(name).name, _checked(velocity, _PLACE, "A velocity"))

    def render(self) -> Pixels:
        """The camera's image of the present state: (height, width, 3) in RGB."""
        return self.view.photograph(self.positions, self.poses, self.world.frame)

    def depth(self) -> NDArray[np.float32]:
        """The camera's (height, width) metres along its axis."""
        return self.view.depth(self.positions, self.poses)

    @cached_property
    def view(self) -> SceneView:
        """Draws this arm and scene from any other viewpoint."""
        return SceneView(self.chain, self.scene)

    def _look(self) -> Observation:
        if self._tracker:
            depth = self.depth() if self.scene.camera.depth else None
            return self._tracker.observe(self.render(), depth)
        flat = self.chain.gripper is None
        seen = _channels("hand", self.hand, 2) if flat else {}
        for name, pose in self.poses.items():
            seen |= _channels(
                name, pose, 2 if flat else 7 if self.scene.thing(name).symmetry else 3
            )
        return seen

    def _observation(self, positions: Floats) -> Observation:
        sensed = dict(zip(self.names, positions.tolist(), strict=True))
        if self.chain.gripper:
            sensed |= _channels("hand", self.chain.frames(positions[:-1])[-1], 7)
        return sensed | {name: value for name, value in self._seen.items() if name not in sensed}

    def _ordered(self, targets: ArrayLike | Mapping[str, float]) -> Floats:
        if isinstance(targets, Mapping):
            if unknown := sorted(targets.keys() - {*self.names}):
                raise InputError(f"{unknown[0]} has no servo. These do: {listing(self.names)}.")
            targets = [targets.get(*pair) for pair in zip(self.names, self._targets, strict=True)]
        return _checked(targets, self.names, "A step")


def _channels(name: str, pose: Floats, count: int) -> Observation:
    """The first `count` of a (4, 4) pose's seven channels."""
    values = pose_numbers(pose)[:count]
    return {f"{name}_{axis}": value for axis, value in zip(_PLACE + _TURN, values, strict=False)}


def _checked(values: ArrayLike, names: tuple[str, ...], what: str) -> Floats:
    array = np.asarray(values, float)
    if array.shape != (len(names),) or not np.isfinite(array).all():
        raise InputError(f"{what} needs a finite number for each of {listing(names)}, not {array}.")
    return array
