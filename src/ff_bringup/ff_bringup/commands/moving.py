"""The subcommands that teach, replay and park the arm of a running graph."""

import math
import select
import sys
from contextlib import suppress
from pathlib import Path

import click

from ff_bringup.commands import options
from ff_bringup.commands.connection import connected
from ff_bringup.commands.output import say
from ff_model.errors import InputError

_COUNTDOWN_SECONDS = 3
_REPLAY_RATE = 50.0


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

    with connected(namespace) as client:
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
    with connected(namespace) as client:
        play(client, sampled, speed, say)
    say(f"Replayed {recording}.")


@click.command()
@options.namespace
def park(namespace: str) -> None:
    """Bring the arm to a rest pose where losing torque is harmless."""
    from ff_teaching import playback

    with connected(namespace) as client:
        playback.park(client)
    say("Parked. The torque or the power may now go off.")


COMMANDS = (teach, replay, park)
