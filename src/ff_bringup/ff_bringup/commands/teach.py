"""The subcommands that teach, replay, park and stop the arm of a running graph."""

import math
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from arm_driver.arms.registry import SIMULATORS
from ff_bringup.commands.common import options
from ff_bringup.commands.common.connection import connected, run_to_the_end
from ff_bringup.commands.common.output import say
from ff_model.errors import InputError, listing

if TYPE_CHECKING:
    from ff_model.data.recording import Recording
    from ff_ros.client.graph_client import GraphClient
    from ff_teaching.session.console import Panel

_REPLAY_RATE = 50.0

_countdown = click.option(
    "--countdown",
    metavar="S",
    type=click.IntRange(0, 60),
    default=3,
    show_default=True,
    help="The seconds before the arm goes limp, or follows its leader.",
)
_held = click.option("--held", is_flag=True, help="Confirm now that you hold the arm.")
_window = click.option(
    "--window/--no-window",
    default=None,
    help="Guide a simulated hand with the mouse. By default, wherever there is a screen.",
)


@click.command()
@click.argument("name")
@click.option(
    "--out", metavar="DIR", type=options.PATH, default="recordings", help="The folder for the bags."
)
@click.option(
    "--duration",
    metavar="S",
    type=options.Positive(0.1),
    help="Start at once, and record for this many seconds.",
)
@click.option(
    "--still",
    metavar="S",
    type=options.Positive(0.2),
    help="The seconds of rest that end a take: 3, unless the window guides a gripper.",
)
@click.option("--keys-only", is_flag=True, help="Let neither motion nor rest start or end a take.")
@click.option("--images", is_flag=True, help="Record the camera's images too.")
@_countdown
@_held
@click.option("--limp", is_flag=True, help="Guide the arm by hand, although it has a leader.")
@click.option("--stay", is_flag=True, help="Do not return to the start pose.")
@_window
@options.namespace
def teach(namespace: str, window: bool | None, still: float | None, **plan: Any) -> None:
    """Record takes while you guide the limp arm, or its leader.

    Motion or a key starts a take, and rest or a key ends it. Then keep, redo or discard it, and the
    arm returns to where it began.
    """
    from ff_teaching.session.console import Console, single_keys
    from ff_teaching.session.session import TeachingSession
    from ff_teaching.session.take import TakeOptions

    with connected(namespace) as client:
        panel = _guiding_window(client, plan["name"], window)
        # A person who aims a gripper with the mouse stops to look.
        aiming = panel is not None and client.chain().gripper is not None
        plan["still"] = still or (math.inf if aiming else TakeOptions.still)
        with single_keys():
            TeachingSession(client, Console(panel), TakeOptions(**plan)).run()


@click.command()
@click.argument("behaviours", metavar="[BEHAVIOUR...]", nargs=-1)
@click.option(
    "--still",
    metavar="S",
    type=options.Positive(0.2),
    default=2.0,
    show_default=True,
    help="The seconds of rest after which the arm takes over.",
)
@_countdown
@_held
@_window
@options.speed
@options.namespace
def finish(
    behaviours: tuple[str, ...], speed: float, namespace: str, window: bool | None, **plan: Any
) -> None:
    """Guide the limp arm through the start of a behaviour, and have it do the rest.

    It finds out which behaviour you mean, among those named or among all.
    """
    from tempfile import TemporaryDirectory

    from ff_teaching.session.console import Console, single_keys
    from ff_teaching.session.session import TeachingSession
    from ff_teaching.session.take import TakeOptions

    with connected(namespace) as client:
        console = Console(_guiding_window(client, "the start", window))
        with single_keys(), TemporaryDirectory() as folder:
            take = TakeOptions("guided", Path(folder), limp=True, **plan)
            guided = TeachingSession(client, console, take).guide_once()
        if guided:
            run_to_the_end(client, finish=True, alternatives=behaviours, speed=speed)


def _guiding_window(client: "GraphClient", name: str, wanted: bool | None) -> "Panel | None":
    simulated = client.arm_state().arm in SIMULATORS
    if wanted and not simulated:
        raise InputError("The mouse guides only a simulated arm.")
    if wanted is False or not simulated:
        return None
    try:
        from ff_viz.widgets.guiding_window import GuidingWindow

        return GuidingWindow(client, f"ffmodel teach {name}")
    except InputError as error:
        if wanted:
            raise
        say(f"{error} Until then, only the service sim/guide moves the hand.")
        return None


@click.command()
@click.argument("recording", metavar="REC", type=options.PATH)
@click.option("--topics", is_flag=True, help="Publish its topics and a clock, and move nothing.")
@click.option(
    "--joints",
    metavar="A,B",
    callback=options.split_names,
    help="The channels to play as the arm's joints, from the base on, if their names differ.",
)
@options.speed
@options.row_rate
@options.topic
@options.of_tables
@options.namespace
def replay(
    recording: Path,
    topics: bool,
    joints: list[str] | None,
    speed: float,
    rate: float | None,
    topic: str | None,
    namespace: str,
    **more: Any,
) -> None:
    """Play a recording's joints back on the arm, or its topics to the other nodes."""
    from ff_recordings.reading import read_raw
    from ff_teaching.motion.replay import replay as play

    if topics:
        from ff_teaching.republishing import republish

        if joints:
            raise InputError("--joints is for moving the arm, which --topics does not do.")
        with connected(namespace) as client:
            republish(client, recording, speed, rate, topic, say, **more)
    else:
        raw = read_raw(recording, rate, joints, topic, **more)
        sampled = raw.sample(min(raw.rate, _REPLAY_RATE), joints)
        with connected(namespace) as client:
            play(client, _as_arm(sampled, client) if joints else sampled, speed, say)
    say(f"Replayed {recording}.")


def _as_arm(recording: "Recording", client: "GraphClient") -> "Recording":
    names, count = client.arm_state().joint_names, len(recording.channels)
    if count > len(names):
        raise InputError(f"--joints names {count} channels, but the arm has: {listing(names)}.")
    return replace(recording, channels=tuple(names[:count]), joints=())


@click.command()
@options.namespace
def park(namespace: str) -> None:
    """Bring the arm to a rest pose where losing torque is harmless."""
    from ff_teaching.motion import travel

    with connected(namespace) as client:
        travel.park(client)
    say("Parked. The torque or the power may now go off.")


@click.command()
@options.namespace
def stop(namespace: str) -> None:
    """Brake the arm, end every motion, and refuse new ones until `ffmodel resume`."""
    from std_srvs.srv import Trigger

    with connected(namespace) as client:
        client.call_with_retries(Trigger, "arm/stop")
    say("Stopped. Every motion is refused until ffmodel resume.")


@click.command()
@options.namespace
def resume(namespace: str) -> None:
    """Release a stop. Nothing moves until a new motion is asked for."""
    from std_srvs.srv import Trigger

    with connected(namespace) as client:
        client.call(Trigger, "arm/resume")
    say("The arm is no longer stopped. It holds until a new motion is asked for.")


COMMANDS = (teach, finish, replay, park, stop, resume)
