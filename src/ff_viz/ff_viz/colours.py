"""One colour for each primitive, the same in every view."""

from functools import cache
from itertools import product

import numpy as np

from ff_model.arrays import Floats

# Okabe and Ito's colours, which colour-blind eyes can tell apart.
_FIRST = ("#E69F00", "#56B4E9", "#009E73", "#F0E442", "#0072B2", "#D55E00", "#CC79A7")
_COUNT = 64
# Paler colours vanish on a page, and darker ones look like the PB's black.
_LIGHTNESS = (0.40, 0.90)

# Linear RGB as seen with all three cones, and with each missing (Machado et al., 2009).
_EYES = np.array(
    [
        np.eye(3),
        [[0.1523, 1.0526, -0.2049], [0.1145, 0.7863, 0.0992], [-0.0039, -0.0481, 1.0520]],
        [[0.3673, 0.8606, -0.2280], [0.2801, 0.6725, 0.0474], [-0.0118, 0.0429, 0.9689]],
        [[1.2555, -0.0767, -0.1788], [-0.0784, 0.9308, 0.1476], [0.0047, 0.6914, 0.3039]],
    ]
)
# Ottosson's Oklab, in which equal distances look equally different.
_TO_CONES = np.array([[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.63]])
_TO_OKLAB = np.array(
    [[0.2105, 0.7936, -0.0041], [1.978, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]]
)

CHANNEL_COLOURS = ("#332288", "#AA4499", "#117733", "#999933", "#882255", "#44AA99", "#555555")
"""For lines that are channels, and not primitives. From Paul Tol's muted scheme."""


def primitive_colour(primitive: int) -> str:
    """The colour of a primitive, as #RRGGBB."""
    return _palette()[primitive % _COUNT]


@cache
def ink_on(colour: str) -> str:
    """Black or white, whichever is easier to read on a colour."""
    return "#000000" if appearance(np.array(rgb(colour)))[0, 0] > 0.6 else "#FFFFFF"


def rgb(colour: str) -> tuple[float, float, float]:
    """Red, green and blue from 0 to 1."""
    red, green, blue = (byte / 255 for byte in bytes.fromhex(colour[1:]))
    return red, green, blue


def appearance(colours: Floats) -> Floats:
    """sRGB colours, (..., 3), in Oklab for normal eyes and each kind of dichromat: (..., 4, 3)."""
    linear = np.where(colours > 0.04045, ((colours + 0.055) / 1.055) ** 2.4, colours / 12.92)
    seen = np.einsum("eij,...j->...ei", _EYES, linear).clip(0, 1)
    return np.cbrt(seen @ _TO_CONES.T) @ _TO_OKLAB.T


@cache
def _palette() -> list[str]:
    """Each further colour is the least like the earlier ones, for any kind of colour vision."""
    grid = ["#" + bytes(levels).hex().upper() for levels in product(range(0, 256, 17), repeat=3)]
    names = [*_FIRST, *grid]
    looks = appearance(np.array([rgb(name) for name in names]))
    lightness = looks[:, 0, 0]
    gaps = np.where((_LIGHTNESS[0] < lightness) & (lightness < _LIGHTNESS[1]), np.inf, 0.0)
    palette: list[str] = []
    while len(palette) < _COUNT:
        chosen = len(palette) if len(palette) < len(_FIRST) else int(gaps.argmax())
        palette.append(names[chosen])
        gaps = np.minimum(gaps, np.linalg.norm(looks - looks[chosen], axis=2).min(axis=1))
    return palette
