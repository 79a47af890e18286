"""How a subcommand reaches a running graph."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from ff_ros.client.graph_client import GraphClient


@contextmanager
def connected(namespace: str) -> Iterator["GraphClient"]:
    """A client for the block. A motion that ends early exits with 1."""
    from ff_bringup.graph import absolute_namespace
    from ff_ros.client.graph_client import GraphClient
    from ff_teaching.motion.playback import MotionError

    try:
        with GraphClient(absolute_namespace(namespace)) as client:
            yield client
    except MotionError as error:
        raise click.ClickException(str(error)) from error
