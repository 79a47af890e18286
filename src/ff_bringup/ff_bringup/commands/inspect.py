"""The subcommands that show what a recording or a model holds."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from ff_bringup.commands.common import options
from ff_bringup.commands.common.output import print_csv, print_recording, say


@click.command()
@options.recording
@options.reading
def export(recording: Path, **reading: Any) -> None:
    """Print as CSV what learning would see."""
    from ff_recordings.reading import read_recordings

    first, *others = takes = read_recordings([recording], **reading)
    if not others:
        print_recording(first)
        return
    rows: Iterator[list[float | str]] = (
        [number, take.name, time, *values]
        for number, take in enumerate(each.select(first.channels) for each in takes)
        for time, values in zip(take.times.tolist(), take.values.tolist(), strict=True)
    )
    print_csv(["episode", "task", "time", *first.channels], rows)


@click.command()
@click.argument("path", metavar="REC|MODEL", type=options.PATH)
@options.reading
def inspect(path: Path, **reading: Any) -> None:
    """Tell what a recording holds and what is wrong with it, or what a model knows."""
    from ff_model.io.npz import MODEL

    if MODEL.matches(path):
        _describe_model(path)
        return
    from ff_recordings.inspection import inspect_recording

    for line in inspect_recording(path, **reading):
        click.echo(line)


def _describe_model(path: Path) -> None:
    """Print a model's primitives and behaviours as CSV."""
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
    print_csv(["kind", "name", "seconds", "uses", "content", "error", "verdict"], rows)


COMMANDS = (export, inspect)
