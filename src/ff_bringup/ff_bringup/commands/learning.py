"""The subcommands that train a model and use it off-line."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ff_bringup.commands import options
from ff_bringup.commands.output import print_recording, print_table
from ff_model.errors import InputError

if TYPE_CHECKING:
    from ff_model.settings import Settings

# The mean squared error that Tani's paper accepts.
_PAPER_BOUND = 0.005


@click.command()
@click.argument("recordings", metavar="REC...", nargs=-1, required=True, type=options.PATH)
@click.option(
    "-o", "--output", metavar="MODEL", required=True, type=options.PATH, help="The file to write."
)
@options.channels
@options.rate
@options.topic
@options.seed
@click.option("--config", type=options.PATH, help="A YAML file that sets the networks' sizes.")
def train(
    recordings: tuple[Path, ...],
    output: Path,
    channels: list[str] | None,
    rate: float | None,
    topic: str | None,
    seed: int,
    config: Path | None,
) -> None:
    """Learn both levels from recordings, without labels."""
    from ff_experiments.progress import train_showing_progress
    from ff_model import model_file
    from ff_teaching.reading import read_recordings

    model_file.require_replaceable(output)
    settings = _read_settings(config) if config else None
    model = train_showing_progress(
        read_recordings(recordings, rate, channels, topic), settings, seed
    )
    model_file.save(model, output)
    for name, behaviour in model.behaviours.items():
        verdict = "" if behaviour.error < _PAPER_BOUND else ", which is poor: do not perform it"
        click.echo(
            f"{name}: {behaviour.length} segments, error {behaviour.error:.5f}{verdict}", err=True
        )
    click.echo(f"Found {len(model.primitives.names)} primitives. Wrote {output}.", err=True)


@click.command()
@click.argument("model_path", metavar="MODEL", type=options.PATH)
@click.argument("recording", metavar="REC", type=options.PATH)
@options.row_rate
@options.topic
def segment(model_path: Path, recording: Path, rate: float | None, topic: str | None) -> None:
    """Cut a recording into a model's primitives."""
    from ff_model import model_file
    from ff_teaching.reading import read_raw

    model = model_file.load(model_path)
    sampled = read_raw(recording, rate, model.channels, topic).sample(model.rate, model.channels)
    rows = [
        (part.start / model.rate, part.end / model.rate, model.primitives.names[part.primitive])
        for part in model.segment(sampled)
    ]
    print_table(["start", "end", "primitive"], rows)


@click.command()
@click.argument("model_path", metavar="MODEL", type=options.PATH)
@click.argument("behaviour", required=False)
@click.option(
    "--pb", metavar="A,B,C,D", help="Run the lower level alone, under this bias from -1 to 1."
)
def generate(model_path: Path, behaviour: str | None, pb: str | None) -> None:
    """Print a behaviour's closed-loop rollout."""
    from ff_model import model_file

    model = model_file.load(model_path)
    if behaviour is not None and pb is None:
        print_recording(model.generate(behaviour))
    elif pb is not None and behaviour is None:
        print_recording(model.generate_under([click.FLOAT(value) for value in pb.split(",")]))
    else:
        raise InputError(f"Give either --pb or one behaviour of: {', '.join(model.behaviours)}.")


def _read_settings(path: Path) -> "Settings":
    import yaml

    from ff_model.settings import Settings

    try:
        values = yaml.safe_load(path.read_bytes()) or {}
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"Cannot read the settings {path}: {error}") from error
    if not isinstance(values, dict):
        raise InputError(f"{path} must have lines such as 'lower_hidden: 20'.")
    return Settings.from_mapping(values)


COMMANDS = (train, segment, generate)
