"""The subcommands that change a model."""

from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ff_bringup.commands import options
from ff_bringup.commands.output import print_table, say

if TYPE_CHECKING:
    from ff_model.model import Model


def changes_model(function: Callable[..., "Model"]) -> click.Command:
    """A command that takes MODEL and -o. The file is replaced only once the change is whole."""
    command = click.command()(function)

    def run(model_path: Path, output: Path | None, **arguments: Any) -> None:
        from ff_model.io import model_file

        model, path = model_file.load(model_path), output or model_path
        model_file.require_replaceable(path)
        model_file.save(function(model, **arguments), path)
        say(f"Wrote {path}.")

    command.callback = run
    command.params.insert(0, click.Argument(["model_path"], metavar="MODEL", type=options.PATH))
    text = "Write this file, and leave MODEL as it is."
    command.params.append(click.Option(["-o", "--output"], type=options.PATH, help=text))
    return command


def say_verdicts(model: "Model", names: Iterable[str]) -> None:
    """Tell how well each of these behaviours was learned."""
    from ff_model.learning.verdict import verdict

    for name in names:
        say(f"{name}: {model.behaviour(name).length} segments, {verdict(model, name)}")


def describe_model(path: Path) -> None:
    """Print a model's primitives and behaviours as one table."""
    from ff_model.io import model_file
    from ff_model.learning.verdict import grade

    model = model_file.load(path)
    names, rows = model.primitives.names, list[list[float | str]]()
    uses = Counter(primitive for lesson in model.lessons for primitive in lesson.order)
    takes = Counter(lesson.name for lesson in model.lessons) | Counter(t.name for t in model.takes)
    for index, (name, code) in enumerate(zip(names, model.primitives.codes, strict=True)):
        seconds, bits = (
            model.primitives.durations[index] / model.rate,
            f"({','.join(f'{b:g}' for b in code)})",
        )
        rows.append(["primitive", name, seconds, uses[index], bits, "", ""])
    for name, behaviour in model.behaviours.items():
        plan, error = model.plan(name), behaviour.error
        seconds = sum(chunk.duration for chunk in plan) / model.rate
        steps = " ".join(names[chunk.primitive] for chunk in plan)
        rows.append(
            ["behaviour", name, seconds, takes[name], steps, round(error, 6), grade(model, name)]
        )
    sizes = model.lower.sizes
    say(
        f"{model.rate:g} Hz, {model.settings.recipe} recipe. Channels: {', '.join(model.channels)}."
    )
    say(f"The lower level has {sizes.hidden} hidden and {sizes.context} context units.")
    print_table(["kind", "name", "seconds", "uses", "content", "error", "verdict"], rows)


@changes_model
@click.argument("recordings", metavar="REC...", nargs=-1, required=True, type=options.PATH)
@click.option("--name", help="Learn them all as takes of this behaviour.")
@options.row_rate
@options.topic
@options.rig
@options.seed
def learn(
    model: "Model",
    recordings: tuple[Path, ...],
    name: str | None,
    rate: float | None,
    topic: str | None,
    rig: str,
    seed: int,
) -> "Model":
    """Add behaviours to a model, and keep the old ones."""
    from dataclasses import replace

    from ff_bringup.commands.learning import read_for
    from ff_experiments.progress import learning_bar
    from ff_model.learning import continual

    takes = [read_for(model, path, rate, topic, rig) for path in recordings]
    takes = takes if name is None else [replace(take, name=name) for take in takes]
    with learning_bar() as progress:
        learned = continual.learn(model, takes, seed, progress)
    if new := learned.primitives.names[len(model.primitives.names) :]:
        say(f"This holds motion that the model did not know. New primitives: {', '.join(new)}.")
    else:
        say("The model knew every primitive, so its lower level is unchanged.")
    say_verdicts(learned, dict.fromkeys(take.name for take in takes))
    return learned


@changes_model
@click.argument("name")
@click.argument("primitives", metavar="PRIMITIVE...", nargs=-1, required=True)
@options.seed
def compose(model: "Model", name: str, primitives: tuple[str, ...], seed: int) -> "Model":
    """Add a behaviour from a list of primitives, with no demonstration."""
    from ff_model.learning import composition

    return composition.compose(model, name, primitives, seed)


@changes_model
@click.argument("program_path", metavar="PROGRAM", type=options.PATH)
@click.option("--name", help="The primitive's name, if not the program's.")
def bind(model: "Model", program_path: Path, name: str | None) -> "Model":
    """Give a motor program a PB code, so that compose takes it as a step."""
    from ff_experiments.binding import bind_program

    return bind_program(model, program_path, name)


@changes_model
@click.argument("old")
@click.argument("new")
def rename(model: "Model", old: str, new: str) -> "Model":
    """Name a primitive or a behaviour."""
    from ff_model.learning import editing

    return editing.rename(model, old, new)


@changes_model
@click.argument("behaviours", metavar="BEHAVIOUR...", nargs=-1, required=True)
def remove(model: "Model", behaviours: tuple[str, ...]) -> "Model":
    """Remove behaviours. Their primitives stay."""
    from ff_model.learning import editing

    return editing.remove(model, behaviours)


@changes_model
@click.argument("primitives", metavar="PRIMITIVE...", nargs=-1, required=True)
@options.seed
def merge(model: "Model", primitives: tuple[str, ...], seed: int) -> "Model":
    """Make several primitives one, named as the first."""
    from ff_experiments.progress import learning_bar
    from ff_model.learning import editing

    with learning_bar() as progress:
        merged = editing.merge(model, primitives, seed, progress)
    say_verdicts(merged, merged.behaviours)
    return merged


@changes_model
@click.argument("primitive")
@click.option("--into", metavar="N", type=click.IntRange(2), default=2, help="How many parts.")
@options.seed
def split(model: "Model", primitive: str, into: int, seed: int) -> "Model":
    """Divide a primitive's uses among several primitives."""
    from ff_experiments.progress import learning_bar
    from ff_model.learning import editing

    with learning_bar() as progress:
        divided = editing.split(model, primitive, into, seed, progress)
    say_verdicts(divided, divided.behaviours)
    new = divided.primitives.names[len(model.primitives.names) :]
    say(f"{primitive} is now {', '.join([primitive, *new])}.")
    return divided


COMMANDS = (learn, compose, bind, rename, remove, merge, split)
