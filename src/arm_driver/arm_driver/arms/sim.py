"""The default arm: MuJoCo, inside the driver."""

import time
from collections.abc import Callable

from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image

from arm_driver.arms.base import SimulatedArm
from arm_driver.safety.limiter import Limits
from arm_driver.safety.readings import Reading
from ff_description.resources import urdf_path
from ff_model.arrays import Floats
from ff_ros.network import qos
from ff_ros.node.parameters import declare
from ff_ros.topics.channels import SIMULATED_CAMERA
from ff_ros.topics.messages import image_message, stamp_at
from ff_sim.camera import OverheadCamera
from ff_sim.world import TIME_STEP, MujocoWorld


class SimArm(SimulatedArm):
    """Publishes the clock and the camera's images as well."""

    def __init__(self, node: Node, limits: Limits, period: float) -> None:
        super().__init__(node, limits, period, TIME_STEP)
        seed = declare(node, "seed", 0, "Seeds the simulated camera's noise.")
        self._world = MujocoWorld(
            urdf_path(node.get_parameter("urdf").value), limits.chain, self.scene
        )
        self._camera = OverheadCamera(self._world, seed)
        self._clock = node.create_publisher(Clock, "clock", qos.STREAM)
        self._images = node.create_publisher(Image, "camera/image_raw", qos.STREAM)

    def read(self) -> Reading:
        return Reading(self._world.time, self._world.positions, time.monotonic())

    def write(self, positions: Floats, velocities: Floats) -> None:
        self._world.servo(positions, velocities)

    async def set_limp(self, limp: bool) -> None:
        self._world.set_limp(limp)

    def advance(self, then: Callable[[], None]) -> None:
        frame = self._world.frame
        self._world.advance(self.period)
        now = self._world.time
        self._clock.publish(Clock(clock=stamp_at(now)))
        if self._world.frame > frame:
            pixels = self._camera.render()
            self._images.publish(image_message(pixels, "rgb8", now, SIMULATED_CAMERA))
        then()

    def pull_hand(self, target: Floats | None) -> None:
        self._world.hand_target = target

    def place_object(self, x: float, y: float) -> None:
        self._world.place_object(x, y)
