"""The subcommands that move the arm of a running graph."""

import math
import select
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ff_bringup.commands import options
from ff_bringup.commands.output import say
from ff_model.errors import InputError

if TYPE_CHECKING:
    from ff_ros.client import Client

_COUNTDOWN_SECONDS = 3
_REPLAY_RATE = 50.0


@contextmanager
def _connected(namespace: str) -> Iterator["Client"]:
    from ff_bringup.graph import absolute_namespace
    from ff_ros.client import Client
    from ff_teaching.playback import MotionError

    try:
        with Client(absolute_namespace(namespace)) as client:
            yield client
    except MotionError as error:
        raise click.ClickException(str(error)) from error


@click.command()
@click.argument("behaviour")
@click.option("--repeat", type=click.IntRange(1, 2**31), default=1, help="How many times.")
@options.speed
@options.namespace
def perform(behaviour: str, repeat: int, speed: float, namespace: str) -> None:
    """Run a behaviour on the live graph. Ctrl-C cancels it."""
    from ff_ros.performing import perform_to_the_end

    with _connected(namespace) as client:
        result = perform_to_the_end(client, behaviour, repeat, speed, say)
    if not result.success:
        raise (click.ClickException if result.started else InputError)(result.message)
    say(result.message)


@click.command()
@click.argument("name")
@click.option(
    "--out", metavar="DIR", type=options.PATH, default="recordings", help="The folder for the bag."
)
@click.option(
    "--duration",
    metavar="S",
    type=options.Positive(0.1),
    help="Seconds to record, instead of until Enter.",
)
@click.option("--held", is_flag=True, help="Confirm now that you hold the arm.")
@options.namespace
def teach(name: str, out: Path, duration: float | None, held: bool, namespace: str) -> None:
    """Make the arm limp, and record a lesson while you guide it."""
    from ff_teaching.lesson import next_take, teaching

    with _connected(namespace) as client:
        if client.arm_state().falls_when_limp:
            if not held and not sys.stdin.isatty():
                raise InputError("This arm falls without torque. Hold it, and confirm with --held.")
            held = held or click.confirm(
                "The arm will go limp. Are you holding it?", abort=True, err=True
            )
            for left in range(_COUNTDOWN_SECONDS, 0, -1):
                say(f"Hold the arm. It goes limp in {left}.")
                client.spin_for(1.0)
        with teaching(client, name, next_take(out, name), held, say), suppress(KeyboardInterrupt):
            say(f"Recording. {'Ctrl-C' if duration else 'Enter'} ends the lesson.")
            if duration:
                client.spin_for(duration)
            else:
                client.spin_until(_enter_pressed, math.inf)


def _enter_pressed() -> bool:
    """The end of the input is no Enter, or a lesson with nothing on its input would be empty."""
    return bool(select.select([sys.stdin], [], [], 0)[0] and sys.stdin.readline())


@click.command()
@click.argument("recording", metavar="REC", type=options.PATH)
@options.speed
@options.row_rate
@options.topic
@options.namespace
def replay(
    recording: Path, speed: float, rate: float | None, topic: str | None, namespace: str
) -> None:
    """Play a recording's joints back on the arm."""
    from ff_teaching.playback import play
    from ff_teaching.reading import read_raw

    raw = read_raw(recording, rate, topic=topic)
    sampled = raw.sample(min(raw.rate, _REPLAY_RATE))
    with _connected(namespace) as client:
        play(client, sampled, speed, say)
    say(f"Replayed {recording}.")


@click.command()
@options.namespace
def park(namespace: str) -> None:
    """Bring the arm to a rest pose where losing torque is harmless."""
    from ff_teaching import playback

    with _connected(namespace) as client:
        playback.park(client)
    say("Parked. The torque or the power may now go off.")


COMMANDS = (teach, replay, perform, park)
