"""The topic robot_description, on which a real arm's bringup keeps its URDF."""

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.task import Future
from std_msgs.msg import String

from ff_model.errors import InputError
from ff_ros.network import confinement, qos

# A bringup that is launched at the same time needs some seconds to expand its xacro.
_WAIT_SECONDS = 15.0


def receive_urdf(node: Node, topic: str) -> str:
    """Wait for the URDF, before the node spins. Raises InputError if none comes."""
    executor, text = SingleThreadedExecutor(context=node.context), Future()
    subscription = node.create_subscription(String, topic, text.set_result, qos.LATCHED)
    executor.add_node(node)
    executor.spin_until_future_complete(text, _WAIT_SECONDS)
    executor.remove_node(node)
    node.destroy_subscription(subscription)
    if not text.done():
        raise InputError(
            f"No URDF came on {node.resolve_topic_name(topic)} in {_WAIT_SECONDS:g} s. "
            f"{confinement.why_unseen('the bringup')}"
        )
    return str(text.result().data)
