"""The subcommands that run a model on the live graph."""

import click

from ff_bringup.commands import options
from ff_bringup.commands.connection import connected
from ff_bringup.commands.output import say
from ff_model.errors import InputError


@click.command()
@click.argument("behaviour")
@click.option("--repeat", type=click.IntRange(1, 2**31), default=1, help="How many times.")
@options.speed
@options.namespace
def perform(behaviour: str, repeat: int, speed: float, namespace: str) -> None:
    """Run a behaviour on the live graph. Ctrl-C cancels it."""
    from ff_ros.performing import perform_to_the_end

    with connected(namespace) as client:
        result = perform_to_the_end(client, behaviour, repeat, speed, say)
    if not result.success:
        raise (click.ClickException if result.started else InputError)(result.message)
    say(result.message)


COMMANDS = (perform,)
