"""The subcommands that run a model on the live graph."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ff_bringup.commands.common import options
from ff_bringup.commands.common.connection import connected, run_to_the_end
from ff_bringup.commands.common.output import print_csv, say
from ff_model.errors import InputError

if TYPE_CHECKING:
    from ff_ros.client.graph_client import GraphClient

_LOAD_SECONDS = 120.0


@click.command()
@click.argument("behaviour")
@click.argument("more", metavar="[--or OTHER...]", nargs=-1)
@click.option(
    "--or",
    "others",
    metavar="OTHER",
    multiple=True,
    help="What it may switch to, if the world asks.",
)
@click.option("--repeat", type=click.IntRange(1, 2**31), default=1, help="How many times.")
@options.speed
@click.option("--dry-run", is_flag=True, help="Only print the path, and draw it in the views.")
@click.option("--force", is_flag=True, help="Run it even if its verdict says not to.")
@options.namespace
def perform(
    behaviour: str,
    more: tuple[str, ...],
    others: tuple[str, ...],
    speed: float,
    dry_run: bool,
    namespace: str,
    **goal: Any,
) -> None:
    """Run a behaviour on the live graph. It ends if this command does, as on Ctrl-C or Ctrl-Z."""
    if more and not others:
        raise InputError(f"Name one behaviour. To allow a switch, add: --or {' '.join(more)}")
    with connected(namespace) as client:
        goal["alternatives"] = [*others, *more]
        run_to_the_end(client, behaviour=behaviour, speed=speed, dry_run=dry_run, **goal)
        if dry_run:
            path = _imagined(client)
            for number, move in enumerate(path.moves, 1):
                say(f"{number}. {move.thing} to {move.target or 'a free place'}")
            rows = zip(*[iter(path.values)] * len(path.channels), strict=True)
            timed = ([step / path.rate / speed, *row] for step, row in enumerate(rows, 1))
            print_csv(["time", *path.channels], timed)


@click.command()
@click.argument("outcome", metavar="THING=WHERE...", nargs=-1, required=True)
@options.speed
@click.option("--dry-run", is_flag=True, help="Only print the moves, and draw them in the views.")
@click.option("--force", is_flag=True, help="Use even motions whose verdict says not to.")
@options.namespace
def achieve(
    outcome: tuple[str, ...], speed: float, dry_run: bool, force: bool, namespace: str
) -> None:
    """Plan and make moves until the things are where you ask.

    WHERE is another thing, to be on or in, or a place in metres: red=blue green=0.2,0.1.
    """
    with connected(namespace) as client:
        run_to_the_end(client, outcome=outcome, speed=speed, dry_run=dry_run, force=force)
        if dry_run:
            moves = enumerate(_imagined(client).moves, 1)
            rows = (
                [n, m.thing, m.target, *m.way[3:].tolist(), m.seconds / speed] for n, m in moves
            )
            print_csv(["move", "thing", "target", "x", "y", "z", "seconds"], rows)


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("bias", metavar="A,B,C,D")
@options.speed
@options.namespace
def hold(bias: str, speed: float, namespace: str) -> None:
    """Run the lower level under a bias from -1 to 1, until Ctrl-C.

    Type another bias and Enter to change it, or publish one on pb/held.
    """
    import select

    from ff_interfaces.msg import ParametricBias
    from ff_ros.network import qos

    with connected(namespace) as client:
        changes = client.node.create_publisher(ParametricBias, "pb/held", qos.STREAM)
        first = options.parse_bias(bias)

        def pass_on_typed() -> None:
            if select.select([sys.stdin], [], [], 0)[0] and (line := sys.stdin.readline().strip()):
                try:
                    typed = options.parse_bias(line)
                except click.BadParameter:
                    typed = []
                if len(typed) == len(first) and all(abs(value) <= 1 for value in typed):
                    changes.publish(ParametricBias(bias=typed))
                else:
                    say(f"A bias is {len(first)} numbers from -1 to 1, with commas between.")

        client.node.create_timer(0.05, pass_on_typed)
        run_to_the_end(client, bias=first, speed=speed)


@click.command()
@click.argument("model", type=options.PATH)
@options.namespace
def load(model: Path, namespace: str) -> None:
    """Have the running graph read a model, without a restart."""
    from ff_interfaces.srv import LoadModel

    if not model.is_file():
        raise InputError(f"The model {model} does not exist.")
    with connected(namespace) as client:
        client.service(LoadModel, "load_model")
        client.call(LoadModel, "load_model", _LOAD_SECONDS, path=str(model.resolve()))
    say(f"The graph has loaded {model}.")


def _imagined(client: "GraphClient") -> Any:
    """The Rollout of the dry run that has just ended."""
    from ff_interfaces.msg import Rollout
    from ff_ros.network import qos

    client.watch(Rollout, "rollout", qos.LATCHED)
    client.wait_for(lambda: "rollout" in client.latest, "the path")
    return client.latest["rollout"]


COMMANDS = (perform, achieve, hold, load)
