"""The subcommands that show what a recording holds."""

from pathlib import Path

import click

from ff_bringup.commands.common import options
from ff_bringup.commands.common.output import print_recording


@click.command()
@click.argument("recording", metavar="REC", type=options.PATH)
@options.rate
@options.channels
@options.topic
@options.rig
def export(
    recording: Path, rate: float | None, channels: list[str] | None, topic: str | None, rig: str
) -> None:
    """Print the table that learning would see."""
    from ff_recordings.reading import read_recordings

    print_recording(read_recordings([recording], rate, channels, topic, rig)[0])


@click.command()
@click.argument("path", metavar="REC|MODEL", type=options.PATH)
@options.rate
@options.channels
@options.topic
@options.rig
def inspect(
    path: Path, rate: float | None, channels: list[str] | None, topic: str | None, rig: str
) -> None:
    """Tell what a recording holds and what is wrong with it, or what a model knows."""
    from ff_model.io.npz import MODEL

    if path.suffix == ".npz" or MODEL.matches(path):
        from ff_bringup.commands.edit import describe_model

        describe_model(path)
        return
    from ff_recordings.inspection import inspect_recording

    for line in inspect_recording(path, rate, channels, topic, rig):
        click.echo(line)


COMMANDS = (export, inspect)
