"""The qualities of service that the graph uses."""

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

STREAM = QoSProfile(depth=50)
"""Reliable, which every kind of subscriber can hear."""

SENSOR = QoSProfile(depth=50, reliability=ReliabilityPolicy.BEST_EFFORT)
"""For small messages from any publisher, of which one may be lost. See also `topics.sensors`."""

NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
"""For a subscriber that would rather drop a message than fall behind."""

PICTURES = QoSProfile(depth=1)
"""For publishing large messages of which only the newest matters."""

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
"""For a state that a late subscriber needs at once."""
