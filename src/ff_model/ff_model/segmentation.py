"""Finding the primitives: cut where the motion slows, and group the strokes that end alike.

This departs from Tani's Eq. 1 to 3, which cut several times too finely.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import scipy  # Its subpackages load on first use, which spares the nodes most of a second.

from ff_model.arrays import Floats
from ff_model.recording import bridge_gaps

MAX_PRIMITIVES = 64

_SMOOTHING_SECONDS = 0.08
_STILL_SHARE_OF_BRISK = 0.15
_SLOWDOWN_AT_CUT = 1.5
SHAPE_POINTS = (0.5, 0.75, 1.0)
_SAME_SHARE_OF_SPREAD = 0.5
_MOST_STROKES_CLUSTERED = 2000


class Segment(NamedTuple):
    """One use of a primitive: the motion from step `start` to step `end`."""

    start: int
    end: int
    primitive: int

    @property
    def duration(self) -> int:
        return self.end - self.start


@dataclass(frozen=True)
class Segmenter:
    """Cuts and labels scaled recordings, the training ones and new ones alike.

    `smoothing` is in steps, `still` is the speed below which a wobble is no stroke, and
    `shapes` has a row for each primitive.
    """

    smoothing: float
    still: float
    shapes: Floats

    def segment(self, scaled: Floats) -> list[Segment]:
        """Segments that cover a (steps, channels) array from its first step to its last."""
        path = _smooth(scaled, self.smoothing)
        cuts = _cuts(path, self.still)
        primitives, _ = scipy.cluster.vq.vq(_shapes(path, cuts), self.shapes)
        return [Segment(*ends, int(p)) for ends, p in zip(pairwise(cuts), primitives, strict=True)]


def find_primitives(takes: Sequence[Floats], rate: float) -> Segmenter:
    """Learn, without labels, how to segment these scaled recordings."""
    smoothing = _SMOOTHING_SECONDS * rate
    paths = [_smooth(take, smoothing) for take in takes]
    speeds = np.concatenate([_speeds(path) for path in paths])
    # The speed at which the average piece of path is covered: idle stretches do not lower it.
    still = _STILL_SHARE_OF_BRISK * float(speeds @ speeds / speeds.sum())
    strokes = np.vstack([_shapes(path, _cuts(path, still)) for path in paths])
    spread = np.sqrt(len(SHAPE_POINTS) * np.vstack(paths).var(axis=0).sum())
    shapes = _cluster(strokes, _SAME_SHARE_OF_SPREAD * spread)
    in_order_of_first_use = list(dict.fromkeys(scipy.cluster.vq.vq(strokes, shapes)[0]))
    return Segmenter(smoothing, still, shapes[in_order_of_first_use])


def _smooth(scaled: Floats, steps: float) -> Floats:
    smooth: Floats = scipy.ndimage.gaussian_filter1d(
        bridge_gaps(scaled), steps, axis=0, mode="nearest"
    )
    return smooth


def _speeds(path: Floats) -> Floats:
    """The distance from each step to the next."""
    speeds: Floats = np.linalg.norm(np.diff(path, axis=0), axis=1)
    return speeds


def _cuts(path: Floats, still: float) -> list[int]:
    """The first and last step, and the end of each slowdown: a pause joins the stroke before it."""
    slowness = -np.log(np.maximum(_speeds(path), still))
    _, dips = scipy.signal.find_peaks(slowness, prominence=np.log(_SLOWDOWN_AT_CUT), plateau_size=1)
    return [0, *dips["right_edges"].tolist(), len(path) - 1]


def _shapes(path: Floats, cuts: list[int]) -> Floats:
    """Points along the second half of each stroke. Where a primitive starts varies more."""
    arc = np.append(0, np.cumsum(_speeds(path)))
    places = arc[cuts[:-1], None] + np.outer(np.diff(arc[cuts]), SHAPE_POINTS)
    return np.hstack([np.interp(places, arc, channel) for channel in path.T])


def _cluster(strokes: Floats, within: float) -> Floats:
    """The mean of each group of strokes that lie within a distance of each other on average."""
    if len(strokes) == 1:
        return strokes
    if len(strokes) > _MOST_STROKES_CLUSTERED:
        strokes = np.random.default_rng(0).permutation(strokes)[:_MOST_STROKES_CLUSTERED]
    tree = scipy.cluster.hierarchy.linkage(strokes, "average")
    groups = scipy.cluster.hierarchy.fcluster(tree, within, "distance")
    if groups.max() > MAX_PRIMITIVES:
        groups = scipy.cluster.hierarchy.fcluster(tree, MAX_PRIMITIVES, "maxclust")
    return np.array([strokes[groups == group].mean(axis=0) for group in np.unique(groups)])
