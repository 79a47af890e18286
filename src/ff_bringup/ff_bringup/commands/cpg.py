"""The subcommands that learn and run motor programs, and search for CPGs."""

import math
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from arm_driver.arms.registry import SIMULATORS
from ff_bringup.commands.common import options
from ff_bringup.commands.common.cluster import cluster_option, workers
from ff_bringup.commands.common.connection import conclude, connected
from ff_bringup.commands.common.output import print_csv, say
from ff_model.errors import InputError

_MAP = "hand-map.npz"


_shift = click.option(
    "--shift", metavar="X,Y", type=options.Numbers(2), help="Move the buttons, in metres."
)
_follow = click.option("--follow", metavar="MARK", default="", help="Move them with this mark.")


@click.group()
def cpg() -> None:
    """Learn and run motor programs: babble, then train, then run."""


@cpg.command()
@click.option("-o", "out", metavar="MAP", type=options.PATH, default=_MAP, show_default=True)
@click.option(
    "--duration", metavar="S", type=options.Positive(15, 60), default=55.0, help="By default 55."
)
@click.option(
    "--height",
    metavar="M",
    type=float,
    default=0.015,
    help="Of the hand above the arm's base, by default 0.015. Programs keep it.",
)
@click.option("--clear", is_flag=True, help="Confirm now that a real arm's table is clear.")
@options.seed
@options.namespace
def babble(
    out: Path, duration: float, height: float, clear: bool, seed: int, namespace: str
) -> None:
    """Move the hand about, and learn from the camera where the joints put it."""
    from tqdm import tqdm

    from cpg_controller.robot.babbling import REACH
    from ff_interfaces.action import Babble
    from ff_ros.client.goals import run_goal
    from ff_teaching.sim_object import cleared_table

    with connected(namespace) as client:
        simulated = client.arm_state().arm in SIMULATORS
        if not (simulated or clear):
            warning = (
                f"For {duration:g} s the hand will sweep the table at a height of {height:g} m, "
                f"with joints turning through as much as {2 * REACH:g} rad."
            )
            if not sys.stdin.isatty():
                raise InputError(f"{warning} Clear the table, and confirm with --clear.")
            click.confirm(f"{warning} Is the table clear?", abort=True, err=True)
        goal = Babble.Goal(path=str(out.resolve()), duration=duration, height=height, seed=seed)
        goal.table_is_clear = True
        layout = "{l_bar}{bar}| {elapsed}<{remaining}"
        with (
            cleared_table(client),
            tqdm(total=1, desc="Babbling", bar_format=layout, delay=0.1) as bar,
        ):
            result = run_goal(client, goal, lambda said: bar.update(said.progress - bar.n))
    conclude(result)


@cpg.command()
@click.argument("task", type=options.PATH)
@click.option(
    "--map", "map_path", metavar="MAP", type=options.PATH, default=_MAP, show_default=True
)
@click.option("-o", "out", metavar="FILE", type=options.PATH, help="By default NAME.npz.")
@click.option(
    "--cpg",
    "cpg_path",
    metavar="FILE",
    type=options.PATH,
    help="From cpg search. By default a ring.",
)
@options.seed
def train(task: Path, map_path: Path, out: Path | None, cpg_path: Path | None, seed: int) -> None:
    """Learn a program for the buttons and the timing in a YAML file. Nothing moves."""
    from cpg_controller import archive, program
    from cpg_controller.network import Network
    from cpg_controller.robot import training
    from cpg_controller.robot.hand_map import HandMap
    from cpg_controller.robot.task_file import read_task

    wanted = read_task(task)
    if not map_path.exists():
        raise InputError(f"There is no map {map_path}. Make one with ffmodel cpg babble.")
    hand_map, out = archive.load(HandMap, map_path), out or Path(f"{wanted.name}.npz")
    archive.require_room(out, program.MotorProgram)
    found = archive.load(Network, cpg_path) if cpg_path else None
    trained = training.train(wanted, hand_map, seed, found)
    program.save(trained, out)
    say(
        f"Saved {out}: {wanted.strokes} presses in {wanted.duration:g} s. By the map it misses by "
        f"at most {1000 * trained.miss:.1f} mm, at shifts of up to {wanted.largest_shift:g} m. "
        f"The arm allows speeds of up to {trained.fastest(hand_map.surface.chain.max_speed):.2g}."
    )


@cpg.command()
@click.argument("program", type=options.PATH)
@click.option(
    "--repeat", type=click.IntRange(0, 2**31), default=1, help="How many times; 0 is until Ctrl-C."
)
@click.option(
    "--speed", metavar="X", type=options.SPEED, default=1.0, help="Relative to the task file."
)
@_shift
@_follow
@options.namespace
def run(program: Path, shift: Sequence[float] | None, namespace: str, **wishes: Any) -> None:
    """Run a program, given by its file or name, and print each press as the camera saw it."""
    from cpg_controller.program import load
    from ff_interfaces.action import RunProgram
    from ff_interfaces.msg import Press
    from ff_ros.client.goals import run_goal
    from ff_ros.network import qos
    from ff_ros.topics.messages import seconds

    if not program.is_file() and program.suffix != ".npz":
        program = Path(f"{program}.npz")
    load(program)
    start = None

    def show(press: Press) -> None:
        nonlocal start
        if start is None:
            start = seconds(press.header.stamp)
            print_csv(["time", "button", "x", "y", "seen_x", "seen_y", "miss"], [])
        metres = [*press.place, *press.seen, math.dist(press.place, press.seen)]
        time = round(seconds(press.header.stamp) - start, 2)
        # A header is a row like any other, so this prints one as soon as it is known.
        row: list[Any] = [time, press.button, *(round(float(each), 4) for each in metres)]
        print_csv(row, [])

    with connected(namespace) as client:
        presses = client.node.create_subscription(Press, "cpg/presses", show, qos.STREAM)
        client.wait_for(presses.get_publisher_count, "cpg_controller")
        goal = RunProgram.Goal(path=str(program.resolve()), shift=shift or [], **wishes)
        result = run_goal(client, goal)
    conclude(result)


@cpg.command("set")
@click.option("--speed", metavar="X", type=options.SPEED, help="Relative to the task file.")
@_shift
@_follow
@options.namespace
def adjust(speed: float | None, shift: Sequence[float] | None, follow: str, namespace: str) -> None:
    """Change the speed or the position of the program that is running."""
    from ff_interfaces.srv import AdjustProgram

    if not (speed or shift or follow):
        raise InputError("Give --speed, --shift or --follow.")
    with connected(namespace) as client:
        speeds, shift = [speed] if speed else [], shift or []
        answer = client.call(AdjustProgram, "cpg/adjust", speed=speeds, shift=shift, follow=follow)
    if answer.message:
        say(answer.message)


@cpg.command()
@click.argument("task", type=click.Choice(["task1", "task2"]))
@click.option(
    "--method", type=click.Choice(["cma", "ga"]), default="cma", help="ga is the paper's."
)
@click.option(
    "--runs", type=click.IntRange(1, 10**4), default=1, help="Searches, with seeds from --seed on."
)
@click.option(
    "-o", "out", metavar="FILE", type=options.PATH, help="Save the best, for train --cpg."
)
@options.seed
@cluster_option
def search(
    task: str, method: str, runs: int, out: Path | None, seed: int, cluster: str | None
) -> None:
    """Search for a CPG that makes one of the paper's tasks quick to learn: speed or position."""
    from cpg_controller import archive
    from cpg_controller.network import Network
    from cpg_controller.paper.search import search_once
    from ff_experiments.study import run_trials

    if out:
        archive.require_room(out, Network)
    seeds = range(seed, seed + runs)
    with workers(cluster):
        found = run_trials(search_once, [(task, method, each) for each in seeds], "Searching")
    if out:
        archive.save(min(found, key=lambda each: each.trials).cpg, out)
    rows: list[list[float | str]] = [
        [task, method, own, each.rhythm, each.trials if math.isfinite(each.trials) else ""]
        for own, each in zip(seeds, found, strict=True)
    ]
    print_csv(["task", "method", "seed", "rhythm", "trials_to_target"], rows)


COMMANDS = (cpg,)
