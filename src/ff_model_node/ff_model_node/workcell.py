"""What the graph says of the arm and its surroundings, beyond a model's own channels."""

import numpy as np
from rclpy.node import Node

from ff_description.chain import Chain
from ff_description.scene import Scene
from ff_interfaces.msg import ArmDescription, Tracks
from ff_model.arrays import Floats
from ff_model.model import Model
from ff_ros.network import qos
from ff_ros.topics import description
from ff_ros.topics.names import DESCRIPTION_TOPIC
from ff_ros.topics.things import thing_poses


class Workcell:
    """`robot` and `scene` are the driver's. `things` has the poses that the camera now sees."""

    def __init__(self, node: Node) -> None:
        self.robot: Chain | None = None
        self.scene: Scene | None = None
        self._tracks = Tracks()
        node.create_subscription(ArmDescription, DESCRIPTION_TOPIC, self._hear, qos.LATCHED)

    @property
    def things(self) -> dict[str, tuple[float, ...]]:
        return thing_poses(self._tracks)

    def see(self, tracks: Tracks) -> None:
        """Take the newest tracks."""
        self._tracks = tracks

    def turn_offset(self, model: Model, measured: Floats, state: Floats) -> Floats:
        """The (channels,) multiples of 2π that bring `measured` nearest to a scaled `state`.

        A model expects a continuous joint on the turn where it was taught. Only measurements need
        the offset, since the driver takes a command on any turn.
        """
        shift, chain = np.zeros(len(measured)), self.robot
        if chain is not None and set(chain.names) <= set(model.channels):
            columns = [model.channels.index(name) for name in chain.names]
            here, there = measured[columns], model.scaling.unscale(state[: len(shift)])[columns]
            shift[columns] = np.nan_to_num(chain.nearest_turn(here, there) - here)
        return shift

    def _hear(self, arm: ArmDescription) -> None:
        self.robot, self.scene = description.read_description(arm), description.read_scene(arm)
