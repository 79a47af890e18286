"""Putting an arm's continuous joints on the turn on which a model was taught."""

import numpy as np
from rclpy.node import Node

from ff_description.chain import Chain
from ff_interfaces.msg import ArmDescription
from ff_model.arrays import Floats
from ff_model.model import Model
from ff_ros.network import qos
from ff_ros.topics import description


class Turns:
    """Hears from the driver which joints are continuous. It takes their commands on any turn."""

    def __init__(self, node: Node) -> None:
        self._chain: Chain | None = None
        node.create_subscription(ArmDescription, description.TOPIC, self._hear, qos.LATCHED)

    def towards(self, model: Model, measured: Floats, state: Floats) -> Floats:
        """The whole turns to add to a row of channels, to bring it nearest to a scaled state."""
        shift, chain = np.zeros(len(measured)), self._chain
        if chain is not None and set(chain.names) <= set(model.channels):
            columns = [model.channels.index(name) for name in chain.names]
            here, there = measured[columns], model.scaling.unscale(state[: len(shift)])[columns]
            shift[columns] = np.nan_to_num(chain.nearest_turn(here, there) - here)
        return shift

    def _hear(self, arm: ArmDescription) -> None:
        self._chain = description.read_description(arm)
