"""The topic on which the driver tells which arm it moves, so that no other node reads a URDF."""

from rclpy.node import Node

from ff_description.chain import Chain
from ff_interfaces.msg import ArmDescription
from ff_ros.network import qos
from ff_ros.topics.names import DESCRIPTION_TOPIC


def publish_description(node: Node, chain: Chain, min_hand_height: float) -> None:
    """Publish the chain and the hand's least height, in metres, for every later subscriber."""
    description = ArmDescription(**chain.fields(), min_hand_height=min_hand_height)
    node.create_publisher(ArmDescription, DESCRIPTION_TOPIC, qos.LATCHED).publish(description)


def read_description(description: ArmDescription) -> Chain:
    """The chain, with the names and the speed limits that are in force."""
    names = description.get_fields_and_field_types()
    return Chain.from_fields({name: getattr(description, name) for name in names})
