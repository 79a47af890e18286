"""Moving a simulator's object, as a person would move a real one."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from arm_driver.arms.registry import SIMULATORS
from ff_description.scene import Scene
from ff_interfaces.msg import Tracks
from ff_interfaces.srv import PlaceObject
from ff_ros.client.graph_client import GraphClient
from ff_ros.network import qos
from ff_ros.topics.channels import TABLE, mark_channels, track_channels

_OUT_OF_THE_WAY = (-0.5, 0.5)
_TRACKS_SECONDS = 1.0


def object_place(tracks: Tracks | None) -> tuple[float, float] | None:
    """The object's x and y in metres, if these tracks show it on the table."""
    if tracks is None or tracks.header.frame_id != TABLE:
        return None
    x, y = (track_channels(tracks).get(name, math.nan) for name in mark_channels(["object"]))
    return None if math.isnan(x + y) else (x, y)


@contextmanager
def cleared_table(client: GraphClient, trust_camera: bool = True) -> Iterator[None]:
    """Move a simulator's object out of reach for the block. With a real arm, do nothing.

    It is put back where the camera saw it or, failing that, where the scene starts it.
    """
    if client.arm_state().arm not in SIMULATORS:
        yield
        return
    x, y = (trust_camera and object_place(_fresh_tracks(client))) or Scene.load().thing().start
    client.call(PlaceObject, "sim/place", x=_OUT_OF_THE_WAY[0], y=_OUT_OF_THE_WAY[1])
    try:
        yield
    finally:
        client.try_call(PlaceObject, "sim/place", x=x, y=y)


def _fresh_tracks(client: GraphClient) -> Tracks | None:
    heard = [client.latest.get("tracks")]
    subscription = client.node.create_subscription(Tracks, "tracks", heard.append, qos.STREAM)
    client.spin_until(lambda: heard[-1], _TRACKS_SECONDS)
    client.node.destroy_subscription(subscription)
    return heard[-1]
