"""The simulator's entry point: an arm, an object and a camera, with `reset` and `step`."""

from collections import deque
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ff_description.resources import urdf_path
from ff_description.scene import Scene
from ff_description.urdf import read_chain
from ff_model.arrays import Floats
from ff_model.errors import InputError, listing
from ff_sim.camera import OverheadCamera, Pixels
from ff_sim.imperfections import PERFECT, DriveTrain, Imperfections
from ff_sim.world import MujocoWorld

PERIOD = 0.02
"""The seconds that pass in one step."""


class Observation(NamedTuple):
    """What the sensors report, with their imperfections."""

    time: float
    """Seconds since the reset."""
    joints: Floats
    """(joints,) in radians, or in metres for a slide."""
    marks: Floats
    """(2, 2): x and y in metres of the hand, then of the object. New at each camera frame."""


class Simulator:
    """An arm on the table, in MuJoCo. No safety layer stands between `step` and the servos.

    `world` has the true state, and lets a person move the object or guide the limp arm.

    Args:
        robot: `arm`, `planar5`, or the path of a URDF that has masses and a link `hand`.
        imperfections: The faults of the servos and the sensors.
        seed: Seeds the noise of the joints and the marks.
        tracker: Finds the (2, 2) marks in a camera image. Without one, their true places are used.
    """

    def __init__(
        self,
        robot: str = "arm",
        imperfections: Imperfections = PERFECT,
        seed: int = 0,
        tracker: Callable[[Pixels], Floats] | None = None,
    ) -> None:
        urdf = urdf_path(robot)
        self.scene, self.chain = Scene.load(), read_chain(urdf)
        self.world = MujocoWorld(urdf, self.chain, self.scene)
        self._imperfections, self._seed, self._tracker = imperfections, seed, tracker
        self.reset()

    def reset(self, object_place: ArrayLike | None = None, seed: int | None = None) -> Observation:
        """Start again with the arm at home, and return an observation that has no noise.

        Args:
            object_place: The object's x and y in metres, if not those of the scene.
            seed: A new seed for the noise. With the same seed, a run repeats exactly.
        """
        place = self.scene.thing().start if object_place is None else object_place
        self.world.reset(*_checked(place, ("x", "y"), "The object's place"))
        self._seed = self._seed if seed is None else seed
        self._rng = np.random.default_rng(self._seed)
        self.drive_train = DriveTrain(self._imperfections, self.world.positions)
        self._delayed = deque[Floats](maxlen=1 + self._imperfections.camera_frames_late)
        self._marks = self.world.marks
        return Observation(self.world.time, self.world.positions, self._marks)

    def step(self, targets: ArrayLike | None = None) -> Observation:
        """Let `PERIOD` pass, with (joints,) targets for the servos, or None to keep the last."""
        world, imperfections, frame = self.world, self._imperfections, self.world.frame
        if targets is not None:
            targets = _checked(targets, self.chain.names, "A step")
            world.servo(*self.drive_train.follow(targets, PERIOD))
        world.advance(PERIOD)
        joints = self._rng.normal(world.positions, imperfections.joint_noise)
        if world.frame > frame:
            self._delayed.append(self._tracker(self.render()) if self._tracker else world.marks)
            self._marks = self._rng.normal(self._delayed[0], imperfections.mark_noise)
        return Observation(world.time, joints, self._marks)

    def render(self) -> Pixels:
        """The camera's image of the present state: (height, width, 3) in RGB."""
        return self._camera.render()

    @cached_property
    def _camera(self) -> OverheadCamera:
        return OverheadCamera(self.world)


def _checked(values: ArrayLike, names: tuple[str, ...], what: str) -> Floats:
    array = np.asarray(values, float)
    if array.shape != (len(names),) or not np.isfinite(array).all():
        raise InputError(f"{what} needs a finite number for each of {listing(names)}, not {array}.")
    return array
