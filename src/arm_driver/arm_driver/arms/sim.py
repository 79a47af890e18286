"""The default arm: MuJoCo, inside the driver."""

import time
from collections.abc import Callable

from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image

from arm_driver.arms.base import SimulatedArm
from arm_driver.safety.limiter import Limits
from arm_driver.safety.readings import Reading
from ff_model.arrays import Floats
from ff_ros.network import qos
from ff_ros.node.parameters import declare
from ff_ros.topics.channels import SIMULATED_CAMERA
from ff_ros.topics.messages import image_message, stamp_at
from ff_sim.building import TIME_STEP
from ff_sim.camera import SceneView
from ff_sim.guiding import Pull
from ff_sim.world import MujocoWorld


class SimArm(SimulatedArm):
    """Publishes the clock and the camera's images as well."""

    def __init__(self, node: Node, limits: Limits, period: float) -> None:
        super().__init__(node, limits, period, TIME_STEP)
        self._seed = declare(node, "seed", 0, "Seeds the simulated camera's noise.")
        self._world = MujocoWorld(self.robot, self.scene)
        self._view = SceneView(self.robot.chain, self.scene)
        self._clock = node.create_publisher(Clock, "clock", qos.STREAM)
        self._images = node.create_publisher(Image, "camera/image_raw", qos.STREAM)
        if self.scene.camera.depth:
            self._depths = node.create_publisher(Image, "camera/depth/image_raw", qos.STREAM)
        # The renderer is compiled now, and not while the arm moves.
        self._view.photograph(self._world.positions, self.poses, 0, self._seed)

    @property
    def poses(self) -> dict[str, Floats]:
        return self._world.poses

    def read(self) -> Reading:
        return Reading(self._world.time, self._world.positions, time.monotonic())

    def write(self, positions: Floats, velocities: Floats) -> None:
        self.follow_gripper(positions)
        self._world.servo(positions[self.limits.arm], velocities[self.limits.arm])

    async def set_limp(self, limp: bool) -> None:
        await super().set_limp(limp)
        self._world.set_limp(limp)

    def advance(self, then: Callable[[], None]) -> None:
        world, frame = self._world, self._world.frame
        world.grip[:] = self.grip
        world.advance(self.period)
        self._clock.publish(Clock(clock=stamp_at(world.time)))
        if world.frame > frame:
            state = world.positions, world.poses
            if self.scene.camera.depth:
                depth = self._view.depth(*state)[..., None].view("uint8")
                self._depths.publish(image_message(depth, "32FC1", world.time, SIMULATED_CAMERA))
            pixels = self._view.photograph(*state, world.frame, self._seed)
            self._images.publish(image_message(pixels, "rgb8", world.time, SIMULATED_CAMERA))
        then()

    def pull_hand(self, pull: Pull | None) -> None:
        self._world.pull = pull

    def place(self, name: str, pose: Floats) -> None:
        self._world.place(name, pose)
