"""A node that sends the graph's own messages again: late, repeated, cut short, or with NaN."""

import array
import math
import random
from collections import Counter, deque
from functools import partial

from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import Image, JointState

from ff_interfaces.msg import ArmCommand, Evidence, Plan, Tracks
from ff_ros.network import qos
from ff_ros.topics.messages import seconds

TOPICS = {
    "joint_states": JointState,
    "camera/image_raw": Image,
    "tracks": Tracks,
    "pb/bottom_up": Evidence,
    "pb/top_down": Plan,
    "arm/command": ArmCommand,
}
_MEMORY_SECONDS = 3.0


def repeated(past, rng):
    return past[-1]


def out_of_order(past, rng):
    return rng.choice(list(past)[-4:])


def late(past, rng):
    return past[0]


def of_the_wrong_size(past, rng):
    return _spoilt(past[-1], rng, "dBilq", lambda values: values[: len(values) // 2])


def with_nan(past, rng):
    return _spoilt(past[-1], rng, "d", lambda values: [math.nan] * len(values))


def _spoilt(message, rng, types, spoil):
    message = deserialize_message(serialize_message(message), type(message))
    fields = {name: getattr(message, name) for name in message.get_fields_and_field_types()}
    arrays = [n for n, v in fields.items() if isinstance(v, array.array) and v.typecode in types]
    if filled := [name for name in arrays if len(fields[name])]:
        name = rng.choice(filled)
        setattr(message, name, spoil(fields[name]))
    return message


FAULTS = (repeated, out_of_order, late, of_the_wrong_size, with_nan)


class Strays:
    """Follows every other message with a stray one. `sent` counts them by topic and fault."""

    def __init__(self, client, topics=TOPICS, faults=FAULTS):
        self.sent, self._faults, self._rng = Counter(), faults, random.Random(0)
        for topic in topics:
            hear = partial(self._hear, topic, client.publisher(TOPICS[topic], topic), deque())
            client.node.create_subscription(
                TOPICS[topic], topic, lambda message, hear=hear: hear(message), qos.SENSOR
            )

    def _hear(self, topic, publisher, past, message):
        stamp = seconds(message.header.stamp)
        if past and stamp <= seconds(past[-1].header.stamp):
            return
        past.append(message)
        while seconds(past[0].header.stamp) < stamp - _MEMORY_SECONDS:
            past.popleft()
        if self._rng.random() < 0.5:
            fault = self._rng.choice(self._faults)
            publisher.publish(fault(past, self._rng))
            self.sent[topic, fault] += 1
