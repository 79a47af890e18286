"""The PB as a space: where the motions under graded biases blend, and where they bifurcate."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import LogNorm, to_rgb
from matplotlib.figure import Figure

from ff_model.arrays import Floats
from ff_model.levels import lower
from ff_model.levels.schedule import Chunk
from ff_model.model import Model
from ff_viz.colours import primitive_colour

_CORNERS = np.array([[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]])
_BLENDS_DRAWN = 11
_LEAST_STEPS = 15


@dataclass(frozen=True)
class Sweep:
    """A square of biases, whose corners are the codes of `primitives`.

    `biases` is (n, n, PB units), and `motions` (n, n, steps, channels), scaled, from one start.
    """

    primitives: list[int]
    biases: Floats
    motions: Floats

    @property
    def steepness(self) -> Floats:
        """The RMS change of the motion across the square, were it as steep as here everywhere."""
        slopes = np.gradient(self.motions, 1 / (len(self.motions) - 1), axis=(0, 1))
        return np.sqrt(np.mean(np.square(slopes), axis=(3, 4)).sum(axis=0)) / 2


def sweep(model: Model, size: int = 41) -> Sweep:
    """Roll out `size` by `size` biases, between the most used primitive and three near it.

    Those three are the ones whose starts are nearest to its start.
    """
    primitives = model.primitives
    counts = Counter(primitive for lesson in model.lessons for primitive in lesson.order)
    first = counts.most_common(1)[0][0]
    near = sorted(
        counts,
        key=lambda p: (p != first, np.abs(primitives.starts[p] - primitives.starts[first]).sum()),
    )
    chosen = (near * 4)[:4]
    shares = np.linspace([1, 0], [0, 1], size)
    biases = np.einsum("ia,jb,abu->iju", shares, shares, primitives.codes[chosen].reshape(2, 2, -1))
    steps = max(_LEAST_STEPS, int(primitives.durations[first]))
    schedule, start = primitives.schedule([Chunk(first, steps)]), primitives.starts[first]
    inputs = [
        lower.closed_loop_inputs(
            model.lower.sizes, replace(schedule, bias=0 * schedule.bias + bias), start
        )
        for bias in biases.reshape(size * size, -1)
    ]
    motions = np.array(model.lower.run(inputs))[..., : len(start)]
    return Sweep(chosen, biases, motions.reshape(size, size, *motions.shape[1:]))


def draw_pb_map(model: Model, swept: Sweep | None = None) -> Figure:
    """Which code's motion each bias resembles, how steeply that changes, and one row of blends."""
    swept = swept or sweep(model)
    figure = Figure(figsize=(11, 3.7), layout="constrained")
    likeness, steepness, blends = figure.subplots(1, 3)
    motions, names = swept.motions, [model.primitives.names[p] for p in swept.primitives]
    corners = motions[[0, 0, -1, -1], [0, -1, 0, -1]]
    shares = 1 / (np.mean((motions[:, :, None] - corners) ** 2, axis=(3, 4)) + 1e-9)
    colours = shares @ [to_rgb(primitive_colour(p)) for p in swept.primitives]
    square = {"origin": "lower", "extent": (0, 1, 0, 1)}
    likeness.imshow((colours / shares.sum(axis=2, keepdims=True)).clip(0, 1), **square)
    likeness.set_title("The code whose motion it is like")
    image = steepness.imshow(swept.steepness + 1e-4, "magma", LogNorm(), **square)
    figure.colorbar(image, label="change of motion (range = 1)")
    steepness.set_title("Dark blends, bright bifurcates")
    for panel in (likeness, steepness):
        panel.set(xticks=[], yticks=[])
        for (x, y), name in zip(0.1 + 0.8 * _CORNERS, names, strict=True):
            box = {"facecolor": "white", "edgecolor": "none"}
            panel.text(x, y, name, ha="center", va="center", bbox=box, parse_math=False)

    row = motions[0, np.linspace(0, len(motions) - 1, _BLENDS_DRAWN).round().astype(int)]
    channel = int(np.ptp(row, axis=0).mean(axis=0).argmax())
    blends.set_prop_cycle(color=colormaps["viridis"](np.linspace(0, 1, len(row))))
    blends.plot(
        np.arange(1, row.shape[1] + 1) / model.rate, model.scaling.unscale(row)[..., channel].T
    )
    blends.set_title(f"From {names[0]} (dark) to {names[1]}", parse_math=False)
    blends.set_ylabel(model.channels[channel], parse_math=False)
    blends.set_xlabel("seconds")
    blends.spines[["top", "right"]].set_visible(False)
    return figure
