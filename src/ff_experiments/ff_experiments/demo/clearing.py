"""Clearing a simulator's table, as a person does before the arm babbles."""

from collections.abc import Iterator
from contextlib import contextmanager

from ff_description.scene import Scene
from ff_interfaces.msg import Tracks
from ff_interfaces.srv import PlaceObject
from ff_ros.client.graph_client import Client
from ff_ros.network import qos

_OUT_OF_THE_WAY = (-0.5, 0.5)


@contextmanager
def cleared_table(client: Client) -> Iterator[None]:
    """Take a simulator's object off the table for the block, and then put it back."""
    place, views = Scene.load().object_start, [client.latest.get("tracks")]
    watching = client.node.create_subscription(Tracks, "tracks", views.append, qos.STREAM)
    client.spin_until(lambda: views[-1], 1.0)
    client.node.destroy_subscription(watching)
    if (tracks := views[-1]) and "object" in tracks.names:
        mark = tracks.names.index("object")
        place = (tracks.x[mark], tracks.y[mark]) if tracks.seen[mark] else place
    client.call(PlaceObject, "sim/place", x=_OUT_OF_THE_WAY[0], y=_OUT_OF_THE_WAY[1])
    try:
        yield
    finally:
        client.tell(PlaceObject, "sim/place", x=place[0], y=place[1])
