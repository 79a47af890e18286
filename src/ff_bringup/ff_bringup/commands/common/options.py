"""Arguments that several subcommands take."""

import math
from collections.abc import Callable
from functools import partial, reduce
from pathlib import Path
from typing import Any

import click

PATH = click.Path(path_type=Path)


class Positive(click.FloatRange):
    """A number within limits above 0. Unlike click's own range, it refuses NaN."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        if math.isnan(number):
            self.fail("nan is not a number.", param, ctx)
        return number


SPEED = Positive(0.05, 4)


def stacked(*decorators: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """One decorator that does what these do, written one above the other."""
    return partial(reduce, lambda command, decorate: decorate(command), decorators[::-1])


def split_names(_: click.Context, __: click.Parameter, text: str | None) -> list[str] | None:
    if text is None:
        return None
    names = list(dict.fromkeys(name.strip() for name in text.split(",") if name.strip()))
    if not names:
        raise click.BadParameter("it names no channel.")
    return names


def parse_bias(text: str) -> list[float]:
    """The numbers in "1,-1,0.5"."""
    return [click.FLOAT(value) for value in text.split(",")]


def _rig_text(_: click.Context, __: click.Parameter, path: Path | None) -> str:
    if path is None:
        return ""
    from vision_tracker.rig.rig_file import read_rig, rig_text

    return rig_text(read_rig(path))


class Numbers(click.types.StringParamType):
    """Finite numbers with commas between them, as many as one of `counts`."""

    name = "numbers"

    def __init__(self, *counts: int) -> None:
        self._counts = counts

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        numbers = tuple(click.FLOAT.convert(part, param, ctx) for part in value.split(","))
        if len(numbers) not in self._counts or not all(map(math.isfinite, numbers)):
            counts = " or ".join(map(str, self._counts))
            self.fail(f"{value} is not {counts} numbers with commas between them.", param, ctx)
        return numbers


channels = click.option(
    "--channels", metavar="A,B", callback=split_names, help="Use only these channels."
)
topic = click.option(
    "--topic", metavar="A,B", help="The topics of a bag: joints, poses, wrenches or a camera."
)
rig = click.option(
    "--rig",
    metavar="FILE",
    type=PATH,
    callback=_rig_text,
    help="The rig with which to track a bag that has images and no tracks.",
)
_rate = partial(click.option, metavar="HZ", type=Positive(0.01, 10_000))
rate = _rate(
    "--rate", help="Steps a second: 10, or more for a quick motion. Also the default of --row-rate."
)
_row_rate = partial(_rate, help="The rows a second of a file that has no times.")
row_rate = _row_rate("--rate", "--row-rate", "rate")
episodes = click.option("--episodes", metavar="0,2,5-9", help="Use only these episodes of a file.")
time_unit = click.option(
    "--time-unit",
    type=click.Choice(["s", "ms", "us", "ns"]),
    help="The unit of a table's times, if its header names none.",
)
_servo_units = stacked(
    click.option(
        "--calibration",
        metavar="FILE",
        type=PATH,
        help="LeRobot's calibration of the follower arm that made a dataset.",
    ),
    click.option(
        "--joint-unit",
        type=click.Choice(["radians", "degrees", "percent", "ticks"]),
        help="The unit of a LeRobot dataset's joints, if its values do not show it.",
    ),
)
angles = click.option(
    "--angles", metavar="A,B", callback=split_names, help="More channels to unwrap as angles."
)
of_tables = stacked(episodes, time_unit, angles)
_of_files = stacked(topic, rig, of_tables, _servo_units)
reading = stacked(rate, _row_rate("--row-rate"), channels, _of_files)
"""The arguments of `read_recordings`."""
reading_for_model = stacked(row_rate, _of_files)
"""Those of `read_for`: a model has its own rate and channels."""
model = click.argument("model_path", metavar="MODEL", type=PATH)
recording = click.argument("recording", metavar="REC", type=PATH)
takes = stacked(
    click.argument("recordings", metavar="REC...", nargs=-1, required=True, type=PATH),
    click.option("--name", help="Learn them all as takes of this behaviour."),
)
seed = click.option(
    "--seed", type=click.IntRange(0, 2**31), default=0, help="The same seed gives the same result."
)
namespace = click.option("--namespace", default="", help="The namespace of the graph.")
speed = click.option(
    "--speed",
    metavar="X",
    type=SPEED,
    default=1.0,
    help="Relative to the lesson. It is lowered if a joint would pass its speed limit.",
)
