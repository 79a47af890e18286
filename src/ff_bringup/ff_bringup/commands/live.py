"""The subcommands that start the graph, or talk to it."""

import os
import random
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ff_bringup.commands import options
from ff_bringup.graph import ARMS, Options, describe
from ff_model.errors import InputError

if TYPE_CHECKING:
    from ff_bringup.supervisor import Supervisor

_DISCOVERY_SECONDS = 1.0


@contextmanager
def _running(chosen: Options, environment: dict[str, str] | None = None) -> Iterator["Supervisor"]:
    from ff_bringup.supervisor import GraphEndedError, Supervisor

    try:
        with Supervisor(describe(chosen), environment) as supervisor:
            yield supervisor
    except GraphEndedError as error:
        raise (InputError if error.failed_start else click.ClickException)(str(error)) from error


@click.command()
@click.option("--arm", type=click.Choice(ARMS), default="sim", help="The simulator to use.")
@click.option(
    "--out", metavar="DIR", type=options.PATH, help="By default a new folder, ffmodel-demo."
)
@options.seed
def demo(arm: str, out: Path | None, seed: int) -> None:
    """Teach, learn and perform in a simulator."""
    from ff_experiments.demo import DemoError, require_room, run_demo
    from ff_ros.client import Client

    names = (f"ffmodel-demo-{n}" if n > 1 else "ffmodel-demo" for n in count(1))
    out = out or next(Path(name) for name in names if not Path(name).exists())
    require_room(out)
    # A domain of its own keeps the demo away from any real arm.
    os.environ.setdefault("ROS_DOMAIN_ID", str(random.randint(1, 100)))
    with Client() as client:
        if client.spin_until(
            lambda: client.node.count_publishers("joint_states"), _DISCOVERY_SECONDS
        ):
            raise InputError(
                f"An arm is running in ROS_DOMAIN_ID {os.environ['ROS_DOMAIN_ID']}. Use another."
            )
        with _running(Options(arm=arm, lock_step=True, seed=seed)) as supervisor:
            client.check = supervisor.check
            try:
                click.echo("\n".join(run_demo(client, out, seed)))
            except DemoError as error:
                raise click.ClickException(str(error)) from error


@click.command()
@click.option("--arm", type=click.Choice(ARMS), default="sim", help="The kind of arm.")
@click.option("--model", default="", help="The model to perform with.")
@options.namespace
@click.option("--params-file", default="", help="A ROS parameter file, read after the arm's own.")
def up(**chosen: Any) -> None:
    """Start the graph, and keep it running until Ctrl-C."""
    if chosen["model"]:
        from ff_model import model_file

        model_file.load(Path(chosen["model"]).expanduser())
    with suppress(KeyboardInterrupt), _running(Options(**chosen)) as supervisor:
        click.echo("Starting the graph. Ctrl-C stops it.", err=True)
        supervisor.wait()


@click.command()
@click.argument("behaviour")
@click.option("--repeat", type=click.IntRange(1, 2**31), default=1, help="How many times.")
@click.option("--speed", type=float, default=1.0, help="Relative to the lesson.")
@options.namespace
def perform(behaviour: str, repeat: int, speed: float, namespace: str) -> None:
    """Run a behaviour on the live graph. Ctrl-C cancels it."""
    from ff_ros.client import Client
    from ff_ros.performing import perform_to_the_end

    with Client(namespace) as client:
        result = perform_to_the_end(
            client, behaviour, repeat, speed, lambda line: click.echo(line, err=True)
        )
    if not result.success:
        raise (click.ClickException if result.started else InputError)(result.message)
    click.echo(result.message, err=True)


COMMANDS = (demo, up, perform)
