"""What the benchmarks of a live graph share."""

import os
import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ff_ros.client.graph_client import GraphClient, GraphError

FFMODEL = str(Path(sys.executable).with_name("ffmodel"))


@contextmanager
def idle_domain() -> Iterator[GraphClient]:
    """A client in a ROS domain in which no arm runs. Unless one is set, it is a random one."""
    os.environ.setdefault("ROS_DOMAIN_ID", str(random.randint(1, 100)))
    with GraphClient() as client:
        if client.spin_until(lambda: client.node.count_publishers("joint_states"), 1.0):
            raise GraphError("An arm is running in this ROS_DOMAIN_ID. Try another.")
        yield client
