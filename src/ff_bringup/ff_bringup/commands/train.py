"""The subcommands that train a model and use it off-line."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from ff_bringup.commands.common import options
from ff_bringup.commands.common.models import read_for, verdicts
from ff_bringup.commands.common.output import print_csv, print_recording, say, say_written
from ff_model.errors import InputError, require_new
from ff_model.settings import RECIPES, Settings

# Learning takes minutes beyond these steps a second.
_QUICKEST_RATE = 100


@click.command()
@options.takes
@click.option(
    "-o", "--output", metavar="MODEL", required=True, type=options.PATH, help="The file to write."
)
@options.reading
@options.seed
@click.option("--robot", default="", help="The arm of a table: a shipped name, or a URDF.")
@click.option("--primitives", metavar="N", type=int, help="How many primitives, if you know.")
@click.option("--min-duration", metavar="S", type=float, help="The least seconds of a segment.")
@click.option("--recipe", type=click.Choice(list(RECIPES)), help="paper is Tani's Eq. 1 to 3.")
@click.option("--config", type=options.PATH, help="A YAML file of sizes and the paper's constants.")
def train(
    recordings: tuple[Path, ...],
    output: Path,
    seed: int,
    name: str | None,
    robot: str,
    config: Path | None,
    primitives: int | None,
    min_duration: float | None,
    recipe: str | None,
    **reading: Any,
) -> None:
    """Learn both levels from recordings, without labels."""
    from ff_experiments.progress import learning_bar
    from ff_model.io import files, model_file, npz
    from ff_model.learning import training
    from ff_recordings.reading import read_recordings

    files.require_room(output, npz.MODEL)
    chosen = {"primitives": primitives, "min_duration": min_duration, "recipe": recipe}
    given = {key: value for key, value in chosen.items() if value is not None}
    settings = Settings.from_mapping((_read_settings(config) if config else {}) | given)
    takes = read_recordings(recordings, quickest=_QUICKEST_RATE, **reading)
    if name is not None:
        require_new(name, (), "behaviour")
    takes = [replace(take, name=name or take.name).made_by(robot) for take in takes]
    with learning_bar() as progress:
        model = training.train(takes, settings, seed, progress)
    kept = model_file.save(model, output)
    say("\n".join(verdicts(model, model.behaviours)))
    say(f"Found {len(model.primitives.names)} primitives.")
    say_written(output, kept)


@click.command()
@options.model
@click.argument("behaviour", required=False)
@click.option(
    "--pb", metavar="A,B,C,D", help="Run the lower level alone, under this bias from -1 to 1."
)
def generate(model_path: Path, behaviour: str | None, pb: str | None) -> None:
    """Print a behaviour's closed-loop rollout."""
    from ff_model.io import model_file

    model = model_file.load(model_path)
    if behaviour is not None and pb is None:
        print_recording(model.generate(behaviour))
    elif pb is not None and behaviour is None:
        print_recording(model.generate_under(options.parse_bias(pb)))
    else:
        raise InputError(f"Give either --pb or one behaviour of: {', '.join(model.behaviours)}.")


@click.command()
@options.model
@options.recording
@options.reading_for_model
def recognize(model_path: Path, recording: Path, **reading: Any) -> None:
    """Name the behaviour and the primitive at each step, from the past alone."""
    from ff_model.control import recognition
    from ff_model.io import model_file

    model = model_file.load(model_path)
    sampled = read_for(model, recording, **reading)
    steps = zip(sampled.times.tolist(), recognition.recognize(model, sampled), strict=True)
    print_csv(["time", "behaviour", "primitive", "surprise"], ((t, *row) for t, row in steps))


def _read_settings(path: Path) -> dict[str, Any]:
    import yaml

    from ff_description.text_yaml import load_as_text

    try:
        values = load_as_text(path.read_bytes()) or {}
    except (OSError, ValueError, yaml.YAMLError) as error:
        raise InputError(f"Cannot read the settings {path}: {error}") from error
    if not isinstance(values, dict):
        raise InputError(f"{path} must have lines such as 'lower_hidden: 20'.")
    return {name: _number(text) for name, text in values.items() if text not in ("", "~", "null")}


def _number(text: Any) -> Any:
    """The number that a value spells, if it does."""
    try:
        number = float(text)
    except (TypeError, ValueError):
        return text
    return int(number) if number.is_integer() else number


COMMANDS = (train, generate, recognize)
