"""The subcommands that show a model: live, and as a page."""

from pathlib import Path

import click

from ff_bringup.commands.common import options
from ff_bringup.commands.common.output import say


@click.command()
@options.namespace
def monitor(namespace: str) -> None:
    """Watch what the robot recalls and plans, and command it."""
    from ff_bringup.graph import absolute_namespace
    from ff_viz.monitor.window import show_monitor

    show_monitor(absolute_namespace(namespace))


@click.command()
@options.model
@click.option(
    "-o",
    "--out",
    metavar="FILE",
    type=options.PATH,
    help="The page to write. By default it is named as the model, with .html.",
)
def report(model_path: Path, out: Path | None) -> None:
    """Write one HTML page about a model. It needs no network."""
    from ff_model.io import model_file
    from ff_viz.report.page import write_report

    loaded = model_file.load(model_path)
    out = out or model_path.with_suffix(".html")
    write_report(out, loaded)
    say(f"Wrote {out}.")


COMMANDS = (monitor, report)
