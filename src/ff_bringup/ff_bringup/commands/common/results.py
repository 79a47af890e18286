"""What the subcommands that run trials print and draw."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ff_bringup.commands.common import options
from ff_bringup.commands.common.output import print_csv, say

if TYPE_CHECKING:
    from ff_experiments.study import Outcome

results_options = options.stacked(
    click.option("--json", "as_json", is_flag=True, help="Print the summary, not every trial."),
    click.option(
        "--out",
        metavar="DIR",
        type=options.PATH,
        default="figures",
        help="The folder for the figures.",
    ),
)


def report_outcome(outcome: "Outcome", out: Path, as_json: bool) -> None:
    """Draw the figures into a folder, and print the summary or every trial."""
    from ff_experiments.study import save_figure

    # The results took long to get, so a figure that cannot be written does not cost them.
    try:
        for stem, figure in outcome.figures.items():
            save_figure(figure, out / f"{stem}.png")
            say(f"Drew {out / stem}.png.")
    finally:
        if as_json:
            click.echo(json.dumps(outcome.summary, allow_nan=False))
        else:
            columns = list(dict.fromkeys(column for trial in outcome.trials for column in trial))
            print_csv(columns, ([each.get(c, "") for c in columns] for each in outcome.trials))
            say(json.dumps(outcome.summary, indent=2))
