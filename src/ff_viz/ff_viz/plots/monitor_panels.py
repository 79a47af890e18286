"""The panels of the monitor's chart, which share one time axis, as in Tani's Figure 10.

To add one, write a function that yields `ChartPanel`s for a `Snapshot`, and list it in `PANELS`.
Times are seconds from now, so the past is negative. `monitor.chart` does the drawing.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import NamedTuple

import numpy as np

from ff_model.arrays import Floats
from ff_viz.colours import CHANNEL_COLOURS, primitive_colour
from ff_viz.live.snapshot import Snapshot, segments_of
from ff_viz.names import by_unit

# More lines in one panel cannot be told apart.
_MOST_CHANNELS = 14
# The surprise's axis reaches at least this high, so that noise stays flat.
_LEAST_SURPRISE = 0.1
_SURPRISE_COLOUR = "#882255"
# A longer gap between two of the CPG's states lies between two programs, and is left blank.
_CPG_GAP_SECONDS = 0.2
_CPG_COLUMN_SECONDS = 0.05


class Line(NamedTuple):
    """A curve, broken wherever a value is NaN. `label` puts it in the legend."""

    seconds: Floats
    values: Floats
    colour: str
    dashed: bool = False
    label: str = ""


class Raster(NamedTuple):
    """(steps, units) values between two times. +1 is black, -1 white, and NaN blank."""

    start: float
    end: float
    values: Floats


class Band(NamedTuple):
    """A named stretch of time, shown above a raster."""

    start: float
    end: float
    name: str
    colour: str


@dataclass(frozen=True)
class ChartPanel:
    """`lines` on an axis between `limits`, or else a `raster`, with `bands` unless those are None.

    No two panels may have the same title. `height` is relative to the other panels.
    """

    title: str
    height: int
    lines: Sequence[Line] = ()
    limits: tuple[float, float] = (0.0, 1.0)
    raster: Raster | None = None
    bands: Sequence[Band] | None = None


def bias_panels(snapshot: Snapshot) -> Iterator[ChartPanel]:
    """The primitive and the PB, as planned and as recognised."""
    if snapshot.model is None:
        return
    names = snapshot.model.primitives.names
    for title, trajectory in (
        ("Top-down: the planned primitive, and its PB (black is +1, white −1)", snapshot.planned),
        ("Bottom-up: what the senses look like, and its PB", snapshot.recalled),
    ):
        # A step lasts from the time of the one before it to its own.
        edges = snapshot.seconds(len(trajectory.bias) + 1) - 1 / snapshot.rate
        bands = [
            Band(edges[start], edges[end], names[primitive], primitive_colour(primitive))
            for start, end, primitive in segments_of(trajectory.primitive)
        ]
        yield ChartPanel(title, 9, raster=Raster(edges[0], edges[-1], trajectory.bias), bands=bands)


def channel_panels(snapshot: Snapshot) -> Iterator[ChartPanel]:
    """The joints, the other channels and the turns, as measured and as predicted."""
    model, chain = snapshot.model, snapshot.chain
    joints = model.joints if model else chain.names if chain else ()
    titles = "Joints (rad)", "Tracks (m)" if joints else "Channels", "Turns (quaternions)"
    for title, columns in zip(titles, by_unit(snapshot.channels, joints), strict=True):
        if columns:
            yield _channel_panel(title, snapshot, columns)


def surprise_panel(snapshot: Snapshot) -> Iterator[ChartPanel]:
    """The lower level's prediction error."""
    if snapshot.model is not None:
        surprise = snapshot.surprise
        line = Line(snapshot.seconds(len(surprise)), surprise, _SURPRISE_COLOUR)
        limits = 0.0, float(np.fmax.reduce(surprise, initial=_LEAST_SURPRISE))
        yield ChartPanel("Surprise: the miss of the last prediction", 6, [line], limits)


def cpg_panel(snapshot: Snapshot) -> Iterator[ChartPanel]:
    """The units of a motor program, if one has run lately."""
    if snapshot.cpg is None:
        return
    times, units = snapshot.cpg
    columns = np.arange(times[0], times[-1] + 1e-6, _CPG_COLUMN_SECONDS)
    latest = np.searchsorted(times, columns + 1e-6) - 1
    running = columns - times[latest] < _CPG_GAP_SECONDS
    shades = np.where(running[:, None], 2 * units[latest] - 1, np.nan)
    raster = Raster(columns[0], columns[-1] + _CPG_COLUMN_SECONDS, shades)
    yield ChartPanel(
        "The CPG's units, then its controller's (black is 1, white 0)", 9, raster=raster
    )


PANELS = (bias_panels, channel_panels, surprise_panel, cpg_panel)
"""From the top of the chart down. Each yields nothing while it has nothing to show."""


def _channel_panel(title: str, snapshot: Snapshot, columns: list[int]) -> ChartPanel:
    left_out, columns = len(columns[_MOST_CHANNELS:]), columns[:_MOST_CHANNELS]
    measured, predicted = snapshot.recalled.values, snapshot.planned.values
    seconds, lines = snapshot.seconds(len(predicted)), []
    for column, colour in zip(columns, cycle(CHANNEL_COLOURS)):
        name = snapshot.channels[column]
        lines.append(Line(seconds[: len(measured)], measured[:, column], colour, label=name))
        lines.append(Line(seconds, predicted[:, column], colour, dashed=True))
    rows = [measured, predicted]
    if (model := snapshot.model) is not None:
        title += ", predictions dashed"
        # The axis always covers the taught range, so that it does not change at every step.
        rows.append(model.scaling.unscale(np.outer([-1, 1], np.ones(len(model.channels)))))
    values = np.vstack(rows)[:, columns]
    known = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
    limits = float(np.floor(10 * known.min()) / 10), float(np.floor(10 * known.max() + 1) / 10)
    return ChartPanel(f"{title}; {left_out} more" if left_out else title, 13, lines, limits)
