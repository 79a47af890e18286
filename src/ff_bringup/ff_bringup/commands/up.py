"""The subcommands that start the graph."""

import os
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from arm_driver.arms.registry import SIMULATORS
from ff_bringup.choices import OFFERED, Choices
from ff_bringup.commands.common import options
from ff_bringup.commands.common.output import say
from ff_model.errors import InputError

if TYPE_CHECKING:
    from ff_bringup.supervisor import Supervisor

_DISCOVERY_SECONDS = 1.0


@contextmanager
def _running(chosen: Choices) -> Iterator["Supervisor"]:
    from ff_bringup.graph import describe
    from ff_bringup.supervisor import GraphEndedError, Supervisor

    try:
        with Supervisor(describe(chosen)) as supervisor:
            yield supervisor
    except GraphEndedError as error:
        raise (InputError if error.failed_start else click.ClickException)(str(error)) from error


@click.command()
@click.option("--arm", type=click.Choice(SIMULATORS), default="sim", help="The simulator to use.")
@click.option(
    "--out", metavar="DIR", type=options.PATH, help="By default a new folder, ffmodel-demo."
)
@options.seed
@click.option("--gui", is_flag=True, help="Watch it in the monitor, at a pace that you can follow.")
def demo(arm: str, out: Path | None, seed: int, gui: bool) -> None:
    """Teach, learn and perform in a simulator."""
    from ff_experiments.demo import tower
    from ff_experiments.demo.acts import require_room, run_demo
    from ff_experiments.demo.pick_and_place import ROBOT, SCENE, pick_and_place
    from ff_ros.client.graph_client import GraphClient

    names = (f"ffmodel-demo-{n}" if n > 1 else "ffmodel-demo" for n in count(1))
    out = out or next(Path(name) for name in names if not Path(name).exists())
    require_room(out)
    # A domain of its own keeps the demo away from any real arm.
    os.environ.setdefault("ROS_DOMAIN_ID", str(random.randint(1, 100)))
    with GraphClient() as client:
        if client.spin_until(
            lambda: client.node.count_publishers("joint_states"), _DISCOVERY_SECONDS
        ):
            raise InputError(
                f"An arm is running in ROS_DOMAIN_ID {os.environ['ROS_DOMAIN_ID']}. Use another."
            )
    chosen = Choices(arm=arm, lock_step=True, headless=True, gui=gui, seed=seed)
    _act(replace(chosen, robot=ROBOT, scene=SCENE), partial(pick_and_place, out=out, seed=seed))
    _act(chosen, partial(run_demo, out=out, seed=seed))
    # Gazebo would take several minutes over it.
    if arm != "gazebo":
        _act(
            replace(chosen, robot=ROBOT, scene=tower.SCENE),
            partial(tower.build_tower, out=out, seed=seed),
        )


def _act(chosen: Choices, act: Callable[[Any], list[str]]) -> None:
    """Run a part of the demo on a graph of its own, and print its summary."""
    from ff_bringup.pacing import Pace
    from ff_experiments.demo.sim_client import DemoError
    from ff_ros.client.graph_client import GraphClient

    with GraphClient() as client, _running(chosen) as supervisor:
        pace = Pace(client) if chosen.gui else None

        def check() -> None:
            supervisor.check()
            if pace is not None and supervisor.is_running("monitor"):
                pace.keep()

        client.check = check
        try:
            click.echo("\n".join(act(client)))
        except DemoError as error:
            raise click.ClickException(str(error)) from error


def _graph_options(command: Any) -> Any:
    for name, (default, description) in reversed(OFFERED.items()):
        flag = "--" + name.replace("_", "-")
        is_flag = isinstance(default, bool)
        command = click.option(flag, default=default, is_flag=is_flag, help=description)(command)
    return command


@click.command()
@_graph_options
def up(**chosen: Any) -> None:
    """Start the graph, and keep it running until Ctrl-C."""
    if chosen["model"]:
        from ff_model.io import model_file

        model_file.load(Path(chosen["model"]).expanduser())
    with suppress(KeyboardInterrupt), _running(Choices(**chosen)) as supervisor:
        say("Starting the graph. Ctrl-C stops it.")
        supervisor.wait()


COMMANDS = (demo, up)
