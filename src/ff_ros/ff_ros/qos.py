"""The qualities of service that the graph uses."""

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

STREAM = QoSProfile(depth=50)
"""Reliable, which every kind of subscriber can hear."""

SENSOR = QoSProfile(depth=50, reliability=ReliabilityPolicy.BEST_EFFORT)
"""For subscribing to other people's sensors, which may be best-effort."""

NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
"""For a subscriber that would rather drop a message than fall behind."""

PICTURES = QoSProfile(depth=1)
"""For publishing large messages of which only the newest matters."""

RECORDING = QoSProfile(depth=2000, reliability=ReliabilityPolicy.BEST_EFFORT)
"""For small messages of a fast sensor, of which none may be dropped while the disk is busy."""

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
"""For a state that a late subscriber needs at once."""
