"""The subcommand that runs the papers' experiments."""

import importlib
import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ff_bringup.commands.common import options
from ff_bringup.commands.common.cluster import cluster_option, workers
from ff_bringup.commands.common.output import print_csv, say
from ff_experiments.reproductions import MODULES
from ff_model.errors import InputError

if TYPE_CHECKING:
    from ff_experiments.study import Outcome

_TAKE_RECORDINGS = ("learning", "recombination", "pb-map")


@click.command()
@click.argument("name", type=click.Choice(MODULES))
@click.argument("recordings", metavar="[REC...]", nargs=-1, type=options.PATH)
@click.option("--json", "as_json", is_flag=True, help="Print the summary, not every trial.")
@click.option(
    "--out", metavar="DIR", type=options.PATH, default="figures", help="The folder for the figures."
)
@click.option("--trials", type=click.IntRange(1, 10**5), help="How many for each condition.")
@click.option("--model", type=options.PATH, help="For pb-map: a trained model to map.")
@options.channels
@options.rate
@options.topic
@options.seed
@cluster_option
def reproduce(
    name: str,
    recordings: tuple[Path, ...],
    as_json: bool,
    out: Path,
    trials: int | None,
    model: Path | None,
    channels: list[str] | None,
    rate: float | None,
    topic: str | None,
    seed: int,
    cluster: str | None,
) -> None:
    """Run one of the papers' experiments: print every trial, and draw its figures.

    learning, recombination and pb-map also run on your own recordings.
    """
    from ff_experiments import study
    from ff_recordings.reading import read_recordings

    if recordings and name not in _TAKE_RECORDINGS:
        raise InputError(f"{name} takes no recordings; {', '.join(_TAKE_RECORDINGS)} do.")
    if model and (recordings or name != "pb-map"):
        raise InputError("--model is for pb-map, in place of recordings.")
    own = read_recordings(recordings, rate, channels, topic) if recordings else []
    experiment = importlib.import_module(f"ff_experiments.reproductions.{MODULES[name]}")
    with workers(cluster):
        study.make_folder(out)
        outcome = experiment.run(study.Request(seed, trials, own, model))

    # The results took long to get, so a figure that cannot be written does not cost them.
    try:
        for stem, figure in outcome.figures.items():
            study.save_figure(figure, out / f"{stem}.png")
            say(f"Drew {out / stem}.png.")
    finally:
        _print_results(outcome, as_json)


def _print_results(outcome: "Outcome", as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps(outcome.summary, allow_nan=False))
        return
    columns = list(dict.fromkeys(column for trial in outcome.trials for column in trial))
    print_csv(columns, ([trial.get(column, "") for column in columns] for trial in outcome.trials))
    say(json.dumps(outcome.summary, indent=2))


COMMANDS = (reproduce,)
