"""What the figures of Tani's experiments share."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ff_model.arrays import Floats


def panels(
    rows: int, columns: int, width: float, height: float
) -> tuple[Figure, Sequence[Sequence[Axes]]]:
    """A figure of panels, each of about this size in inches."""
    figure = Figure(figsize=(0.5 + width * columns, 0.5 + height * rows), layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False)
    for panel in grid.flat:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, [list(row) for row in grid]


def draw_bias(panel: Axes, bias: Floats) -> None:
    """(steps, PB units) from white at -1 to black at 1, as in the paper."""
    extent = (0, len(bias), bias.shape[1] + 0.5, 0.5)
    panel.imshow(
        bias.T, "gray_r", vmin=-1, vmax=1, aspect="auto", extent=extent, interpolation="nearest"
    )
    panel.set_yticks([])


def draw_channels(panel: Axes, scaled: Floats, style: str = "-") -> None:
    """(steps, channels) on the paper's scale of 0 to 1."""
    panel.set_prop_cycle(color=colormaps["Dark2"](np.arange(8)))
    panel.plot((scaled + 1) / 2, style, linewidth=1.1)
    panel.set(xlim=(0, len(scaled) - 1), ylim=(-0.1, 1.1))
