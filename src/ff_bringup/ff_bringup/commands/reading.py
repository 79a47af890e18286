"""The subcommands that show what a recording holds."""

from pathlib import Path

import click

from ff_bringup.commands import options
from ff_bringup.commands.output import print_recording


@click.command()
@click.argument("recording", metavar="REC", type=options.PATH)
@options.rate
@options.channels
@options.topic
def export(
    recording: Path, rate: float | None, channels: list[str] | None, topic: str | None
) -> None:
    """Print the table that learning would see."""
    from ff_teaching.reading import read_recordings

    print_recording(read_recordings([recording], rate, channels, topic)[0])


COMMANDS = (export,)
