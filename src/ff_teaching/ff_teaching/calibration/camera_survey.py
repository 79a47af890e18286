"""Finding where the camera is: the hand carries a thing about in front of it."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import product
from typing import NamedTuple

import numpy as np

from arm_driver.arms.registry import SIMULATORS
from ff_description.kinematics import InverseKinematics
from ff_description.scene import upright
from ff_interfaces.srv import PlaceObject
from ff_model.arrays import Floats
from ff_model.data.recording import Recording
from ff_model.data.rotations import about_z, from_vectors, yaw
from ff_model.errors import InputError
from ff_ros.client.graph_client import GraphClient
from ff_teaching.calibration.live_camera import LiveCamera
from ff_teaching.motion.arm_watch import ArmWatch
from ff_teaching.motion.playback import RATE, play
from ff_teaching.motion.travel import RefusedError, travel
from ff_teaching.sim_object import cleared_table
from vision_tracker.images import ColourImage
from vision_tracker.poses.hand_eye import Grip, View, locate_camera
from vision_tracker.poses.markers import MarkerDetector
from vision_tracker.poses.outlines import Tracer
from vision_tracker.rig.camera import PinholeCamera
from vision_tracker.rig.lens import Lens
from vision_tracker.rig.rig import Rig


class CameraSurveySettings(NamedTuple):
    """Where the hand goes, in metres and radians."""

    bearings: tuple[float, ...] = (-0.6, -0.2, 0.2, 0.6)
    """From straight ahead of the base."""
    reaches: tuple[float, ...] = (0.8, 1.1)
    """As shares of the hand's present distance from the base."""
    heights: tuple[float, ...] = (0.025, 0.085)
    """Above that at which the thing rests. Two heights show the lens's focal length."""
    tilt: float = 0.25
    turn: float = 0.6
    """The hand tilts and turns so far each way, which shows where in it the thing is."""
    grip_seconds: float = 1.0
    largest_miss: float = 0.002
    """Within this, the hand reaches the thing on the table."""


SETTINGS = CameraSurveySettings()


class CameraSurvey:
    """Carries the rig's thing `name`. Unless it is `held` already, the gripper takes it first."""

    def __init__(
        self, client: GraphClient, camera: LiveCamera, rig: Rig, name: str, held: bool
    ) -> None:
        self._client, self._camera, self._rig, self._name = client, camera, rig, name
        self._arm, self._held = ArmWatch(client), held
        self._thing = rig.solids.get(name) or rig.markers.get(name)
        self._chain, self._start = self._arm.chain, self._arm.pose
        self._solver = InverseKinematics(self._chain)
        self._reach = float(np.hypot(*self._chain.hand(self._start)[:2]))
        solid, marker = rig.solids.get(name), rig.markers.get(name)
        self._size = solid.size if solid else (2 * max(marker.above, 0.01) if marker else 0.02,) * 3
        gripper = self._chain.gripper
        if not held and (gripper is None or self._thing is None):
            lack = "The arm has no gripper" if gripper is None else f"{name} has no --size"
            raise InputError(f"{lack}. Fix {name} at the hand's tip, and give --held.")
        if not held and gripper and self._size[1] >= gripper.width(gripper.open):
            raise InputError(f"The gripper does not open wide enough for {name}.")

    def run(
        self, lens: Lens | None, say: Callable[[str], None], ask: Callable[[str], None]
    ) -> tuple[PinholeCamera, float]:
        """Move the arm, and answer as `locate_camera` does. `ask` waits for a person to act."""
        hands, images = [], []
        with cleared_table(self._client):
            with self._holding(ask) as grip:
                poses = list(self._plan())
                for number, pose in enumerate(poses, 1):
                    say(f"Place {number} of {len(poses)}.")
                    with suppress(RefusedError):
                        self._go(pose)
                        # The first image may be older than the arm's rest.
                        self._camera.next_frame()
                        images.append(self._camera.next_frame())
                        hands.append(self._chain.frames(self._arm.pose)[-1])
            self._go(self._start)
        seen = zip(hands, self._outlines(images), strict=True)
        views = [View(hand, pixels) for hand, pixels in seen if pixels is not None]
        return locate_camera(views, self._thing, grip, lens, self._camera.next_frame().size)

    @contextmanager
    def _holding(self, ask: Callable[[str], None]) -> Iterator[Grip]:
        gripper = self._chain.gripper
        if self._held or gripper is None:
            yield Grip(np.diag([1.0, -1, -1, 1]) if gripper else np.eye(4))
            return
        place = np.array([self._reach, 0, self._size[2] / 2])
        low = self._solver.top_down(place, 0.0)
        if low.miss > SETTINGS.largest_miss:
            raise InputError("The hand cannot reach the table. Guide it to the middle of its work.")
        raised = place + np.array([0, 0, SETTINGS.heights[-1]])
        above = self._solver.top_down(raised, 0.0, low.joints)
        self._go(above.joints)
        self._work_gripper(gripper.open)
        self._go(low.joints)
        hand = self._chain.frames(self._arm.pose)[-1]
        middle = hand[:2, 3] + gripper.centre(self._size[1]) * hand[:2, 1]
        resting = upright([*middle, place[2]], yaw(hand[:3, :3] @ np.diag([-1, 1, -1])))
        if self._client.arm_state().arm in SIMULATORS:
            x, y = middle.tolist()
            self._client.call(PlaceObject, "sim/place", name=self._name, x=x, y=y, yaw=yaw(resting))
        else:
            ask(f"Stand {self._name} on the table, squarely between the fingers. Ready?")
        self._work_gripper(gripper.closed)
        self._go(above.joints)
        yield Grip(np.linalg.inv(hand) @ resting, hand[2, :3])
        for pose in (above.joints, low.joints):
            self._go(pose)
        self._work_gripper(gripper.open)
        self._go(above.joints)

    def _plan(self) -> Iterator[Floats]:
        """Height, tilt and turn all vary between places, so that the fit can tell them apart."""
        pose, places = self._arm.pose, product(SETTINGS.bearings, SETTINGS.reaches, (0, 1))
        level = self._chain.frames(pose)[-1]
        ahead = np.arctan2(level[1, 3], level[0, 3])
        for i, (bearing, share, high) in enumerate(places):
            height = self._size[2] / 2 + SETTINGS.heights[high]
            place = about_z(bearing) @ [share * self._reach, 0, height]
            tilt = SETTINGS.tilt * np.array([np.cos(2.4 * i), np.sin(2.4 * i), 0])
            turn = np.array([0, 0, bearing - ahead + SETTINGS.turn * (i % 3 - 1)])
            rotation = from_vectors(tilt) @ from_vectors(turn) @ level[:3, :3]
            pose, _ = self._solver.solve(place, rotation, pose, pose)
            yield pose

    def _outlines(self, images: list[ColourImage]) -> list[Floats | None]:
        if marker := self._rig.markers.get(self._name):
            blobs = (MarkerDetector([marker]).find(image)[0] for image in images)
            return [blob.outline[:, 0].astype(float) if blob else None for blob in blobs]
        return Tracer(self._rig.marks[self._name]).trace_moving(images)

    def _go(self, pose: Floats) -> None:
        travel(self._client, self._arm, pose, trust_camera=False)

    def _work_gripper(self, position: float) -> None:
        assert self._chain.gripper is not None
        names = (*self._arm.joints, self._chain.gripper.name)
        poses = np.tile([*self._arm.pose, position], (round(SETTINGS.grip_seconds * RATE), 1))
        play(self._client, Recording("grip", RATE, names, poses), time.time_ns())
