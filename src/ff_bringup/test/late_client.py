"""A program that has a node before it makes a client, as rqt has. Run as a script."""

import sys

import rclpy
from std_srvs.srv import Trigger

from ff_interfaces.msg import Tracks
from ff_ros.client.graph_client import GraphClient

rclpy.init(args=[])
own = rclpy.create_node("rqt")
with GraphClient() as client:
    client.node.create_service(Trigger, "arm/stop", lambda _, response: response)
    tracks = client.publisher(Tracks, "tracks")
    print("It is ready.", file=sys.stderr, flush=True)
    client.spin_until(lambda: tracks.publish(Tracks()), 120)
