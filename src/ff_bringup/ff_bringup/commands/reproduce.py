"""The subcommand that runs the papers' experiments."""

import importlib
from pathlib import Path

import click

from ff_bringup.commands.common import options
from ff_bringup.commands.common.cluster import cluster_option, workers
from ff_bringup.commands.common.results import report_outcome, results_options
from ff_experiments.reproductions import MODULES
from ff_model.errors import InputError

_TAKE_RECORDINGS = ("learning", "recombination", "pb-map")


@click.command()
@click.argument("name", type=click.Choice(MODULES))
@click.argument("recordings", metavar="[REC...]", nargs=-1, type=options.PATH)
@results_options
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
    """Run an experiment of ours or of the papers': print every trial, and draw its figures.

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
    report_outcome(outcome, out, as_json)


COMMANDS = (reproduce,)
