"""Motion over time, drawn as in Figure 6 of Tani's paper."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ff_model.data.recording import Recording
from ff_model.model import Model
from ff_model.policy import imagine
from ff_model.segmentation.segmenter import Segment
from ff_viz.colours import CHANNEL_COLOURS, ink_on, primitive_colour
from ff_viz.names import by_unit, shortened

_MOST_IN_LEGEND = 7
_LETTERS_ACROSS = 85
_LONGEST_NAME = 18


@dataclass(frozen=True)
class Timeline:
    """A motion, and the primitives that it was cut into or made from.

    `behaviours` names the one in force at each step, if that changes.
    """

    recording: Recording
    segments: Sequence[Segment]
    behaviours: Sequence[str] = ()

    @classmethod
    def generated(cls, model: Model, name: str) -> "Timeline":
        """What the policy does in the taught scene."""
        values, primitives, steps = imagine(model, name)
        at_start = np.append(model.schedule(name).phase == 0, False)
        begins = at_start[steps[:-1]] & (np.diff(steps) > 0)
        cuts = pairwise([0, *np.flatnonzero(begins)[1:].tolist(), len(primitives)])
        segments = [Segment(start, end, int(primitives[end - 1])) for start, end in cuts]
        return cls(Recording(name, model.rate, model.channels, values, model.joints), segments)


def draw_timeline(model: Model, timeline: Timeline, taught: Recording | None = None) -> Figure:
    """The PB above the joints above the other channels. What was `taught` lies pale beneath."""
    recording = timeline.recording
    labels = "joints", "tracks" if model.joints else "channels", "turns"
    sorted_by_unit = zip(labels, by_unit(model.channels, model.joints), strict=True)
    groups = {label: [model.channels[i] for i in own] for label, own in sorted_by_unit if own}
    height = 1.4 + 1.3 * len(groups)
    # Fixed margins: a layout engine would double the time that a report takes.
    margins = {"left": 0.08, "right": 0.84, "top": 0.99, "bottom": 0.48 / height, "hspace": 0.12}
    figure = Figure(figsize=(10, height))
    strip, raster, *panels = figure.subplots(
        2 + len(groups), height_ratios=[0.22, 0.5, *[1] * len(groups)], gridspec_kw=margins
    )
    _draw_primitives(strip, raster, model, timeline)
    for panel, (label, names) in zip(panels, groups.items(), strict=True):
        lines = []
        for name, colour in zip(names, cycle(CHANNEL_COLOURS)):
            if taught is not None:
                panel.plot(taught.times, taught.select([name]).values, colour, lw=4.5, alpha=0.25)
            lines += panel.plot(recording.times, recording.select([name]).values, colour, lw=1.2)
        cuts = [segment.start / model.rate for segment in timeline.segments[1:]]
        panel.vlines(
            cuts, 0, 1, "0.4", "dotted", linewidth=0.8, transform=panel.get_xaxis_transform()
        )
        _explain_gaps(panel, model, timeline)
        panel.set_ylabel(label)
        panel.spines[["top", "right"]].set_visible(False)
        if len(names) <= _MOST_IN_LEGEND:
            short = [shortened(name, _LONGEST_NAME) for name in names]
            legend = panel.legend(
                lines, short, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize=8
            )
            for text in legend.get_texts():
                text.set_parse_math(False)
    for panel in (strip, raster, *panels):
        panel.set_xlim(0, recording.times[-1])
    for panel in (strip, raster, *panels[:-1]):
        panel.set_xticks([])
    panels[-1].set_xlabel("seconds")
    return figure


def _explain_gaps(panel: Axes, model: Model, timeline: Timeline) -> None:
    for start, end, primitive in timeline.segments:
        middle = (start + end) // 2
        if primitive in model.programs and np.isnan(timeline.recording.values[middle]).all():
            style = {"ha": "center", "color": "0.4", "transform": panel.get_xaxis_transform()}
            panel.text(middle / model.rate, 0.45, "a CPG has the arm", style)


def _draw_primitives(strip: Axes, raster: Axes, model: Model, timeline: Timeline) -> None:
    width, steps = model.primitives.codes.shape[1], len(timeline.recording.values) - 1
    bias = np.zeros((width, steps))
    for segment in timeline.segments:
        start, end = segment.start / model.rate, segment.end / model.rate
        bias[:, segment.start : segment.end] = model.primitives.codes[segment.primitive, :, None]
        colour = primitive_colour(segment.primitive)
        room = _LETTERS_ACROSS * segment.duration // steps
        strip.axvspan(start, end, facecolor=colour, edgecolor="white")
        if room >= 2:
            name = shortened(model.primitives.names[segment.primitive], max(3, room))
            style = {"ha": "center", "va": "center", "color": ink_on(colour)}
            strip.text((start + end) / 2, 0.45, name, style, parse_math=False)
    strip.set_axis_off()
    extent = (0, timeline.recording.times[-1], width + 0.5, 0.5)
    raster.imshow(
        bias, "gray_r", vmin=-1, vmax=1, aspect="auto", extent=extent, interpolation="none"
    )
    raster.set(ylabel="PB", yticks=[])
