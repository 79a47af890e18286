"""The topic on which the driver tells which arm it moves, so that no other node reads a URDF."""

import json

from rclpy.node import Node

from ff_description.chain import Chain
from ff_description.scene import Scene
from ff_interfaces.msg import ArmDescription
from ff_ros.network import qos
from ff_ros.topics.names import DESCRIPTION_TOPIC


def publish_description(
    node: Node, chain: Chain, min_hand_height: float, scene: Scene | None = None
) -> None:
    """Publish the chain, the hand's least height in metres and the scene, for later subscribers."""
    description = ArmDescription(**chain.fields(), min_hand_height=min_hand_height)
    description.scene = json.dumps(scene and scene.fields())
    node.create_publisher(ArmDescription, DESCRIPTION_TOPIC, qos.LATCHED).publish(description)


def read_description(description: ArmDescription) -> Chain:
    """The chain, with the names and the speed limits that are in force."""
    names = description.get_fields_and_field_types()
    return Chain.from_fields({name: getattr(description, name) for name in names})


def read_scene(description: ArmDescription) -> Scene | None:
    """The driver's scene. A real arm has none unless it was given one."""
    fields = json.loads(description.scene or "null")
    return None if fields is None else Scene.from_fields(fields)
