"""The subcommands that make a rig file, and try it on an image."""

import click

from ff_bringup.commands.calibration.things import colour, marker, topic
from ff_bringup.commands.calibration.tracking import track
from ff_bringup.commands.calibration.views import camera, table


@click.group(commands=[colour, marker, topic, camera, table])
def calibrate() -> None:
    """Teach the tracker a camera: how the things look, and where its pixels are."""


COMMANDS = (calibrate, track)
