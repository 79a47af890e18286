"""How a subcommand reaches a running graph."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from ff_bringup.commands.common.output import say
from ff_model.errors import InputError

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


def conclude(result: Any) -> None:
    """Say a goal's result. A goal that was refused exits with 2, and one that failed with 1."""
    if not result.success:
        raise (click.ClickException if result.started else InputError)(result.message)
    say(result.message)


def run_to_the_end(client: "GraphClient", **goal: Any) -> None:
    """Send a Perform goal with these fields, and say how it goes."""
    from ff_interfaces.action import Perform
    from ff_ros.client.goals import perform_to_the_end

    conclude(perform_to_the_end(client, Perform.Goal(**goal), say))
