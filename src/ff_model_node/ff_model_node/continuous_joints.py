"""Putting an arm's continuous joints on the turn on which a model was taught."""

import numpy as np
from rclpy.node import Node

from ff_description.chain import Chain
from ff_interfaces.msg import ArmDescription
from ff_model.arrays import Floats
from ff_model.model import Model
from ff_ros.network import qos
from ff_ros.topics import description
from ff_ros.topics.names import DESCRIPTION_TOPIC


class ContinuousJoints:
    """Learns from the driver which joints turn without end.

    A model expects such a joint on the turn where it was taught. Only measurements need the offset,
    since the driver takes a command on any turn.
    """

    def __init__(self, node: Node) -> None:
        self._chain: Chain | None = None
        node.create_subscription(ArmDescription, DESCRIPTION_TOPIC, self._hear, qos.LATCHED)

    def offset(self, model: Model, measured: Floats, state: Floats) -> Floats:
        """The (channels,) multiples of 2π that bring `measured` nearest to a scaled `state`."""
        shift, chain = np.zeros(len(measured)), self._chain
        if chain is not None and set(chain.names) <= set(model.channels):
            columns = [model.channels.index(name) for name in chain.names]
            here, there = measured[columns], model.scaling.unscale(state[: len(shift)])[columns]
            shift[columns] = np.nan_to_num(chain.nearest_turn(here, there) - here)
        return shift

    def _hear(self, arm: ArmDescription) -> None:
        self._chain = description.read_description(arm)
