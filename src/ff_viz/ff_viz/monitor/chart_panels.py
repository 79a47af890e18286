"""The panels of the monitor's chart, which share one axis of time, as in Tani's Figure 10."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np

from ff_model.arrays import Floats
from ff_model.model import Model
from ff_viz.colours import CHANNEL_COLOURS, ink_on, primitive_colour
from ff_viz.live.snapshot import Snapshot, Trajectory, segments_of
from ff_viz.widgets.painting import NO_BIAS, pen, polylines, raster
from ff_viz.widgets.qt import Qt, QtCore, QtGui

_STRIP_PIXELS = 20
_LEAST_SURPRISE = 0.1
_SURPRISE_COLOUR = "#882255"
_MOST_LINES = 14
_UNIT_STEPS = 0.5


@dataclass(frozen=True)
class Axis:
    """The pixel of the present, and the pixels of a step."""

    now: float
    pitch: float

    def at(self, steps: Any) -> Any:
        """The pixels of steps, which count from the present."""
        return self.now + self.pitch * steps


@dataclass(frozen=True)
class Panel:
    """`draw` takes a painter, the panel's rectangle and the axis. `key` has names and colours."""

    title: str
    weight: float
    draw: Callable[[Any, Any, Axis], None]
    key: list[tuple[str, str]] = field(default_factory=list)
    span: tuple[float, float] | None = None


def panels_of(snapshot: Snapshot, stamps: Floats, units: Floats) -> list[Panel]:
    """Those for which there is something to show. The last two arguments are the CPG's."""
    model, steps = snapshot.model, len(snapshot.surprise)
    ahead = snapshot.preview or snapshot.future
    planned = snapshot.intended.then(ahead)
    panels = []
    if model is not None:
        panels += [
            Panel(title, 0.9, partial(_draw_bias, model, trajectory, 1 - steps))
            for title, trajectory in (
                ("Top-down: the planned primitive, and its PB (black is +1, white −1)", planned),
                ("Bottom-up: what the senses look like, and its PB", snapshot.recalled),
            )
        ]
    joints = model.joints if model else snapshot.chain.names if snapshot.chain else ()
    for title, of_joints in (
        ("Joints (rad)", True),
        ("Tracks (m)" if joints else "Channels", False),
    ):
        columns = [i for i, name in enumerate(snapshot.channels) if (name in joints) == of_joints]
        if columns:
            panels.append(_channel_panel(title, snapshot, planned, columns))
    if model is not None:
        span = (0.0, float(np.fmax.reduce(snapshot.surprise, initial=_LEAST_SURPRISE)))
        lines = [(np.arange(1 - steps, 1), snapshot.surprise, _SURPRISE_COLOUR, False)]
        title = "Surprise: the miss of the last prediction"
        panels.append(Panel(title, 0.55, partial(_draw_lines, lines, span), span=span))
    if len(stamps):
        panels.append(_unit_panel(stamps * snapshot.rate - snapshot.step, units))
    return panels


def _channel_panel(
    title: str, snapshot: Snapshot, planned: Trajectory, columns: list[int]
) -> Panel:
    more, columns = len(columns) - _MOST_LINES, columns[:_MOST_LINES]
    measured, predicted = snapshot.recalled.values[:, columns], planned.values[:, columns]
    steps = 1 - len(measured) + np.arange(len(predicted))
    key = list(zip((snapshot.channels[i] for i in columns), cycle(CHANNEL_COLOURS)))
    lines = [(steps[: len(measured)], measured[:, i], c, False) for i, (_, c) in enumerate(key)]
    lines += [(steps, predicted[:, i], colour, True) for i, (_, colour) in enumerate(key)]
    values = [measured.ravel(), predicted.ravel()]
    if (model := snapshot.model) is not None:
        # What was taught sets the scale, so that the axis does not breathe.
        values += [model.scaling.unscale(np.full(len(model.channels), e))[columns] for e in (-1, 1)]
    known = np.concatenate(values)
    known = known[np.isfinite(known)] if np.isfinite(known).any() else np.zeros(1)
    span = (float(np.floor(10 * known.min()) / 10), float(np.floor(10 * known.max() + 1) / 10))
    title += (", predictions dashed" if model else "") + f"; {more} more" * (more > 0)
    return Panel(title, 1.3, partial(_draw_lines, lines, span), key, span)


def _unit_panel(steps: Floats, units: Floats) -> Panel:
    grid = np.arange(steps.min(), steps.max() + 1e-6, _UNIT_STEPS)
    latest = np.searchsorted(steps, grid + 1e-6).clip(1, len(steps)) - 1
    # Nothing is drawn for the time between two programs.
    shades = np.where((grid - steps[latest] < 2)[:, None], 2 * units[latest] - 1, np.nan)

    def draw(painter: Any, box: Any, axis: Axis) -> None:
        painter.fillRect(box, QtGui.QColor(*NO_BIAS))
        width = axis.pitch * _UNIT_STEPS * len(grid)
        area = QtCore.QRectF(float(axis.at(grid[0])), box.top(), width, box.height())
        painter.drawImage(area, raster(shades))

    return Panel("The CPG's units, then its controller's (black is 1, white 0)", 0.9, draw)


def _draw_bias(
    model: Model, trajectory: Trajectory, first: int, painter: Any, box: Any, axis: Axis
) -> None:
    steps, units = trajectory.bias.shape
    left, top = axis.at(first - 1), box.top() + _STRIP_PIXELS
    painter.fillRect(box, QtGui.QColor(*NO_BIAS))
    area = QtCore.QRectF(left, top, steps * axis.pitch, box.bottom() - top)
    painter.drawImage(area, raster(trajectory.bias))
    painter.setPen(pen("#C4CCD6"))
    for y in np.linspace(top, box.bottom(), units + 1)[:-1].tolist():
        painter.drawLine(QtCore.QLineF(box.left(), y, box.right(), y))
    for start, end, primitive in segments_of(trajectory.primitive):
        colour, width = primitive_colour(primitive), (end - start) * axis.pitch
        strip = QtCore.QRectF(left + start * axis.pitch, box.top(), width, _STRIP_PIXELS)
        painter.fillRect(strip, QtGui.QColor(colour))
        painter.setPen(pen(ink_on(colour)))
        shown, name = strip.intersected(box), model.primitives.names[primitive]
        name = painter.fontMetrics().elidedText(
            name, Qt.TextElideMode.ElideRight, int(shown.width())
        )
        painter.drawText(shown, Qt.AlignmentFlag.AlignCenter, name.removeprefix("…"))


def _draw_lines(
    lines: Sequence[tuple[Any, Floats, str, bool]],
    span: tuple[float, float],
    painter: Any,
    box: Any,
    axis: Axis,
) -> None:
    painter.setRenderHint(QtGui.QPainter.RenderHint.Antialiasing)
    scale = (box.height() - 4) / (span[1] - span[0])
    for steps, values, colour, dashed in lines:
        painter.setPen(pen(colour, dashed=dashed))
        for line in polylines(axis.at(steps), box.bottom() - 2 - scale * (values - span[0])):
            painter.drawPolyline(line)
            if not dashed:
                painter.drawPolyline(line.translated(0, 0.8))
