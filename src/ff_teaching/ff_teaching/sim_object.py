"""Moving a simulator's things, as a person would move real ones."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from arm_driver.arms.registry import SIMULATORS
from ff_interfaces.msg import Tracks
from ff_interfaces.srv import PlaceObject
from ff_ros.client.graph_client import GraphClient
from ff_ros.network import qos
from ff_ros.topics.channels import track_poses

# Things are stored in rows of this many, from this corner of the table behind the arm.
_STORE_CORNER, _STORE_ROW, _STORE_PITCH = -1.2, 8, 0.3
_TRACKS_SECONDS = 5.0


def true_poses(client: GraphClient) -> dict[str, tuple[float, ...]]:
    """The seven numbers of each simulated thing's true pose. With a real arm there are none."""
    if client.arm_state().arm not in SIMULATORS:
        return {}
    heard: list[Tracks] = []
    subscription = client.node.create_subscription(Tracks, "sim/things", heard.append, qos.LATCHED)
    client.spin_until(lambda: heard, _TRACKS_SECONDS)
    client.node.destroy_subscription(subscription)
    return track_poses(heard[-1]) if heard else {}


def put_back(client: GraphClient, poses: dict[str, tuple[float, ...]]) -> None:
    """Stand things where `true_poses` found them."""
    _clear(client, poses)
    # From the lowest up, so that each comes to rest on what bore it.
    for name, (x, y, _, qx, qy, qz, qw) in sorted(poses.items(), key=lambda each: each[1][2]):
        yaw = math.atan2(2 * (qw * qz + qx * qy), 1 - 2 * (qy**2 + qz**2))
        client.try_call(PlaceObject, "sim/place", name=name, x=x, y=y, yaw=yaw)


@contextmanager
def cleared_table(client: GraphClient) -> Iterator[None]:
    """Move a simulator's things out of reach for the block. With a real arm, do nothing."""
    poses = true_poses(client)
    _clear(client, poses)
    try:
        yield
    finally:
        put_back(client, poses)


def _clear(client: GraphClient, names: Iterable[str]) -> None:
    for index, name in enumerate(names):
        x, y = (_STORE_CORNER + _STORE_PITCH * step for step in divmod(index, _STORE_ROW))
        client.try_call(PlaceObject, "sim/place", name=name, x=x, y=y)
