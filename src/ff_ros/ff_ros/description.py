"""The topic on which the driver tells which arm it moves, so that no other node reads a URDF."""

import numpy as np
from rclpy.node import Node

from ff_description.chain import Chain
from ff_interfaces.msg import ArmDescription
from ff_ros import qos

TOPIC = "arm/description"


def publish_description(node: Node, chain: Chain, min_hand_height: float) -> None:
    """Publish it once, for every later subscriber."""
    description = ArmDescription(
        joint_names=list(chain.names),
        origins=chain.origins.ravel().tolist(),
        axes=chain.axes.ravel().tolist(),
        sliding=chain.sliding.tolist(),
        lower=chain.lower.tolist(),
        upper=chain.upper.tolist(),
        max_speeds=chain.max_speed.tolist(),
        min_hand_height=min_hand_height,
    )
    node.create_publisher(ArmDescription, TOPIC, qos.LATCHED).publish(description)


def read_description(description: ArmDescription) -> Chain:
    """The chain, with the names and the speed limits that are in force."""
    return Chain(
        names=tuple(description.joint_names),
        origins=np.reshape(description.origins, (-1, 4, 4)),
        axes=np.reshape(description.axes, (-1, 3)),
        sliding=np.array(description.sliding),
        lower=np.array(description.lower),
        upper=np.array(description.upper),
        max_speed=np.array(description.max_speeds),
    )
