"""A plain ROS node that reports whether it can see and command the graph. Run as a script."""

import json
import sys
import time

import rclpy
from std_srvs.srv import Trigger

from ff_interfaces.msg import Tracks

rclpy.init(args=[])
node, tracks = rclpy.create_node("stranger"), []
stop = node.create_client(Trigger, "arm/stop")
node.create_subscription(Tracks, "tracks", tracks.append, 1)
answer, deadline = None, time.monotonic() + float(sys.argv[1])
while time.monotonic() < deadline and not (tracks and answer and answer.done()):
    rclpy.spin_once(node, timeout_sec=0.05)
    if answer is None and stop.service_is_ready():
        answer = stop.call_async(Trigger.Request())
others = sorted(set(node.get_node_names()) - {"stranger"})
print(
    json.dumps({"nodes": others, "tracks": bool(tracks), "stopped": bool(answer and answer.done())})
)
