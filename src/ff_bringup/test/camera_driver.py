"""A camera driver with none of our settings. Run as a script, with a reliability and a count.

It sends each frame once, when the last has been tracked, and prints how many were.
"""

import sys
import time

import rclpy
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Image

from ff_interfaces.msg import Tracks

PATIENCE = 5

rclpy.init(args=[])
node, tracks = rclpy.create_node("camera_driver"), []
profile = QoSProfile(depth=5, reliability=ReliabilityPolicy[sys.argv[1]])
images = node.create_publisher(Image, "camera/image_raw", profile)
answers = node.create_subscription(Tracks, "tracks", tracks.append, 10)
image = Image(width=640, height=480, encoding="rgb8", step=3 * 640, data=bytes(3 * 640 * 480))


def spin_until(done, seconds):
    deadline = time.monotonic() + seconds
    while not done() and time.monotonic() < deadline:
        rclpy.spin_once(node, timeout_sec=0.01)
    return done()


spin_until(lambda: images.get_subscription_count() == 2 and answers.get_publisher_count(), 60)
spin_until(lambda: False, 1)
for sent in range(int(sys.argv[2])):
    image.header.stamp = node.get_clock().now().to_msg()
    images.publish(image)
    if not spin_until(lambda sent=sent: len(tracks) > sent, PATIENCE):
        break
print(len(tracks), flush=True)
spin_until(lambda: False, 60)
