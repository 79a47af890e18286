"""The subcommands that change a model."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from ff_bringup.commands.common import options
from ff_bringup.commands.common.models import episodes_for, verdicts
from ff_bringup.commands.common.output import say, say_waiting, say_written

if TYPE_CHECKING:
    from ff_model.model import Model


class Change(NamedTuple):
    """A changed model, and what to tell the user once it is safely written."""

    model: "Model"
    remarks: Iterable[str] = ()


def changes_model(function: Callable[..., Change]) -> click.Command:
    """A command that takes MODEL and -o. The file is replaced only once the change is whole."""
    command = click.command()(function)

    def run(model_path: Path, output: Path | None, **arguments: Any) -> None:
        from ff_model.io import model_file

        path, remarks = output or model_path, list[str]()

        def change(model: "Model") -> "Model":
            made = function(model, **arguments)
            remarks.extend(made.remarks)
            return made.model

        kept = model_file.edit(model_path, change, output, partial(say_waiting, path))
        for remark in remarks:
            say(remark)
        say_written(path, kept)

    command.callback = run
    command.params.insert(0, click.Argument(["model_path"], metavar="MODEL", type=options.PATH))
    text = "Write this file, and leave MODEL as it is."
    command.params.append(click.Option(["-o", "--output"], type=options.PATH, help=text))
    return command


@changes_model
@options.takes
@options.reading_for_model
@options.seed
def learn(
    model: "Model", recordings: tuple[Path, ...], name: str | None, seed: int, **reading: Any
) -> Change:
    """Add behaviours to a model, and keep the old ones."""
    from dataclasses import replace

    from ff_experiments.progress import learning_bar
    from ff_model.learning import continual

    takes = [take for _, take in episodes_for(model, recordings, **reading)]
    takes = takes if name is None else [replace(take, name=name) for take in takes]
    with learning_bar() as progress:
        learned = continual.learn(model, takes, seed, progress)
    if new := _only_in(learned, model):
        news = f"This holds motion that the model did not know. New primitives: {', '.join(new)}."
    else:
        news = "The model knew every primitive, so its lower level is unchanged."
    return Change(learned, [news, *verdicts(learned, dict.fromkeys(take.name for take in takes))])


@changes_model
@click.argument("name")
@click.argument("primitives", metavar="PRIMITIVE...", nargs=-1, required=True)
@options.seed
def compose(model: "Model", name: str, primitives: tuple[str, ...], seed: int) -> Change:
    """Add a behaviour from a list of primitives, with no demonstration."""
    from ff_model.learning import composition

    return Change(composition.compose(model, name, primitives, seed))


@changes_model
@click.argument("program_path", metavar="PROGRAM", type=options.PATH)
@click.option("--name", help="The primitive's name, if not the program's.")
def bind(model: "Model", program_path: Path, name: str | None) -> Change:
    """Put a motor program in the model, with a PB code, so that compose takes it as a step."""
    from ff_experiments.binding import bind_program

    return Change(bind_program(model, program_path, name))


@changes_model
@click.argument("old")
@click.argument("new")
def rename(model: "Model", old: str, new: str) -> Change:
    """Name a primitive or a behaviour."""
    from ff_model.learning import editing

    return Change(editing.rename(model, old, new))


@changes_model
@click.argument("names", metavar="BEHAVIOUR...", nargs=-1, required=True)
def remove(model: "Model", names: tuple[str, ...]) -> Change:
    """Remove behaviours or motor programs, and the lessons and primitives that only they need."""
    from ff_model.learning import editing

    left = editing.remove(model, names)
    return Change(left, _what_went_and_stays(model, left, names))


@changes_model
@click.argument("primitives", metavar="PRIMITIVE...", nargs=-1, required=True)
@options.seed
def merge(model: "Model", primitives: tuple[str, ...], seed: int) -> Change:
    """Make several primitives one, named as the first."""
    from ff_experiments.progress import learning_bar
    from ff_model.learning import editing

    with learning_bar() as progress:
        merged = editing.merge(model, primitives, seed, progress)
    return Change(merged, verdicts(merged, merged.behaviours))


@changes_model
@click.argument("primitive")
@click.option("--into", metavar="N", type=click.IntRange(2), default=2, help="How many parts.")
@options.seed
def split(model: "Model", primitive: str, into: int, seed: int) -> Change:
    """Divide a primitive's uses among several primitives."""
    from ff_experiments.progress import learning_bar
    from ff_model.learning import editing

    with learning_bar() as progress:
        divided = editing.split(model, primitive, into, seed, progress)
    parts = ", ".join([primitive, *_only_in(divided, model)])
    return Change(divided, [*verdicts(divided, divided.behaviours), f"{primitive} is now {parts}."])


def _only_in(model: "Model", other: "Model") -> list[str]:
    return [name for name in model.primitives.names if name not in other.primitives.names]


def _what_went_and_stays(model: "Model", left: "Model", names: Sequence[str]) -> Iterator[str]:
    from ff_model.learning.pruning import borrowed

    yield f"Removed {', '.join(dict.fromkeys(names))}."
    removed = [name for name in model.behaviours if name not in left.behaviours]
    if (seconds := _recorded_seconds(model) - _recorded_seconds(left)) > 0:
        yield f"{seconds:.1f} s of lessons and takes are gone."
    if unused := [name for name in _only_in(model, left) if name not in names]:
        yield f"These primitives are gone, since no behaviour uses them: {', '.join(unused)}."
    for name in left.behaviours:
        parts = [use for use in borrowed(model, name) if use.lesson.name not in left.behaviours]
        for source in dict.fromkeys(use.lesson.name for use in parts):
            steps = sum(use.segment.duration for use in parts if use.lesson.name == source)
            lesson = f"{source}'s lesson" if source else "a lesson without a behaviour"
            yield f"{steps / model.rate:.1f} s of {lesson} stay, because {name} is made of them."
    steps_of = {
        name: [model.primitives.names[chunk.primitive] for chunk in model.plan(name)]
        for name in model.behaviours
    }
    for step in dict.fromkeys(step for name in removed for step in steps_of[name]):
        if users := [name for name in left.behaviours if step in steps_of[name]]:
            yield f"{step} stays, because it is a step of {', '.join(users)}."
        elif step in left.primitives.names and left.primitives.index(step) in left.programs:
            yield f"{step} stays, because it is a motor program. Remove it by that name."
    if any(map(model.lesson_of, removed)):
        yield "The networks' weights stay as they were, so that no other behaviour changes."


def _recorded_seconds(model: "Model") -> float:
    lengths = [len(e.values) for e in model.lessons] + [len(t.values) for t in model.takes]
    return (sum(lengths) - len(lengths)) / model.rate


@click.command()
@options.model
@click.option("--robot", required=True, help="A shipped robot, or a URDF, xacro or MJCF file.")
@click.option("-o", "--output", type=options.PATH, required=True, help="The model to write.")
@click.option(
    "--shift",
    metavar="X,Y,Z",
    type=options.Numbers(3),
    default="0,0,0",
    help="Metres to add to every taught place, as for a larger arm that stands further back.",
)
@options.seed
def retarget(
    model_path: Path, robot: str, output: Path, shift: tuple[float, ...], seed: int
) -> None:
    """Carry a model's taught behaviours over to another robot, with no new lesson."""
    from ff_description.robot import load_robot
    from ff_model.io import model_file
    from ff_model.learning import retargeting

    old = model_file.load(model_path)
    model = retargeting.retarget(old, load_robot(robot).chain, shift, seed)
    say_written(output, model_file.save(model, output))
    for remark in verdicts(model, model.behaviours):
        say(remark)
    for name in old.behaviours.keys() - model.behaviours.keys():
        say(f"{name} was composed, and is left out.")


COMMANDS = (retarget, learn, compose, bind, rename, remove, merge, split)
