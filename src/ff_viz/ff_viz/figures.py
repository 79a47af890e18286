"""Motion over time, drawn as in Figure 6 of Tani's paper: the PB, the joints, the senses."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ff_model.model import Model
from ff_model.recording import Recording
from ff_model.segmentation import Segment

# Okabe and Ito's colours, which colour-blind eyes can tell apart.
_SAFE_COLOURS = (
    "#E69F00",
    "#56B4E9",
    "#009E73",
    "#F0E442",
    "#0072B2",
    "#D55E00",
    "#CC79A7",
    "#999999",
)
_MOST_IN_LEGEND = 8
_MOST_LABELS = 40


@dataclass(frozen=True)
class Timeline:
    """A motion, and the primitives that it was cut into or made from."""

    recording: Recording
    segments: Sequence[Segment]


def primitive_colour(primitive: int) -> str:
    """The colour of a primitive in every view."""
    return _SAFE_COLOURS[primitive % len(_SAFE_COLOURS)]


def draw_timeline(model: Model, timeline: Timeline) -> Figure:
    """The PB above the joints above the other channels, with the cuts as dotted lines."""
    recording = timeline.recording
    senses = [name for name in model.channels if name not in model.joints]
    groups = {"joints": list(model.joints), "tracks" if model.joints else "channels": senses}
    groups = {label: names for label, names in groups.items() if names}
    figure = Figure(figsize=(9, 1.5 + 1.5 * len(groups)), layout="constrained")
    strip, raster, *panels = figure.subplots(
        2 + len(groups), sharex=True, height_ratios=[0.22, 0.6, *[1] * len(groups)]
    )
    _draw_primitives(strip, raster, model, timeline)
    for panel, (label, names) in zip(panels, groups.items(), strict=True):
        panel.set_prop_cycle(color=colormaps["Dark2"](np.arange(8)))
        lines = panel.plot(recording.times, recording.select(names).values, linewidth=1.4)
        cuts = [segment.start / model.rate for segment in timeline.segments[1:]]
        panel.vlines(
            cuts, 0, 1, "0.4", "dotted", linewidth=0.8, transform=panel.get_xaxis_transform()
        )
        panel.set_ylabel(label)
        panel.spines[["top", "right"]].set_visible(False)
        if len(names) <= _MOST_IN_LEGEND:
            legend = panel.legend(
                lines, names, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False
            )
            for text in legend.get_texts():
                text.set(parse_math=False, fontsize="small")
    panels[-1].set(xlabel="seconds", xlim=(0, recording.times[-1]))
    return figure


def _draw_primitives(strip: Axes, raster: Axes, model: Model, timeline: Timeline) -> None:
    width = model.primitives.codes.shape[1]
    bias = np.zeros((width, len(timeline.recording.values) - 1))
    for segment in timeline.segments:
        start, end = segment.start / model.rate, segment.end / model.rate
        bias[:, segment.start : segment.end] = model.primitives.codes[segment.primitive, :, None]
        strip.axvspan(start, end, facecolor=primitive_colour(segment.primitive), edgecolor="white")
        if len(timeline.segments) <= _MOST_LABELS:
            name = model.primitives.names[segment.primitive]
            strip.text((start + end) / 2, 0.45, name, ha="center", va="center", parse_math=False)
    strip.set_axis_off()
    extent = (0, timeline.recording.times[-1], width + 0.5, 0.5)
    raster.imshow(
        bias, "gray_r", vmin=-1, vmax=1, aspect="auto", extent=extent, interpolation="nearest"
    )
    raster.set(ylabel="PB", yticks=range(1, width + 1))
