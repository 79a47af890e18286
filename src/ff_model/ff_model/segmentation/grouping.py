"""Which segments are the same primitive: Ward's tree, divided wherever two branches stand apart.

The test is local to each fork, so it finds 3 primitives or 30 with the same constants.
"""

from collections.abc import Sequence

import numpy as np
import scipy

from ff_model.arrays import Floats, Integers
from ff_model.segmentation.features import MotionFeatures

MAX_PRIMITIVES = 64
DESCRIPTORS = 5

_ACTIVITY, _PLACE, _SWEEP, _GOAL = 1.2, 0.9, 2.0, 0.8
_MOVED_SHARE = 0.15
_MAIN_SHARE, _STILL_SHARE = 0.5, 0.05
_SAME_GOAL = 0.1
# Differences below this share of all the variance are slight, however exactly they repeat.
_SLIGHT = 0.5
_APART = 0.47
_EVIDENCE_POWER, _AMPLE_USES = 0.35, 20
_MOST_SEGMENTS_IN_TREE = 2000


def descriptors(features: MotionFeatures, cuts: Sequence[int]) -> Floats:
    """A row for each segment, with TRAITS values for each channel.

    They are its heading, activity, place and sweep, and where it leaves the channel if it moves it.
    """
    starts, lengths, weight = np.array(cuts[:-1]), np.diff(cuts), features.weight
    before = np.cumsum(weight) - weight
    phase = before + weight / 2 - np.repeat(before[starts], lengths)
    phase = np.clip(phase / np.repeat(np.add.reduceat(weight, starts), lengths), 1e-6, 1 - 1e-6)

    def mean(values: Floats, lateness: int = 0) -> Floats:
        # The ends count less, since a cut is never exact.
        window = (weight * np.sqrt(phase * (1 - phase)) * phase**lateness)[:, None]
        return np.add.reduceat(window * values, starts) / np.add.reduceat(window, starts)

    place = mean(features.place)
    sweep = np.sqrt(np.maximum(0, mean(features.place**2) - place**2))
    moved = np.tanh(sweep / (_MOVED_SHARE * np.linalg.norm(sweep, axis=1, keepdims=True) + 1e-9))
    activity, goal = mean(np.abs(features.heading)), moved * mean(features.place, lateness=6)
    return np.hstack(
        [
            mean(features.heading, 1),
            _ACTIVITY * activity,
            _PLACE * place,
            _SWEEP * sweep,
            _GOAL * goal,
        ]
    )


def group(rows: Floats, count: int | None = None, variance: float | None = None) -> Floats:
    """The centre of each group of like rows: `count` of them, or as many as stand apart.

    `variance` is that of all segments, if these are only some.
    """
    if len(rows) > _MOST_SEGMENTS_IN_TREE:
        rows = np.random.default_rng(0).permutation(rows)[:_MOST_SEGMENTS_IN_TREE]
    if not np.ptp(rows, axis=0).any():
        return rows[:1]
    tree = scipy.cluster.hierarchy.linkage(rows, "ward")
    labels = _branches(tree, variance or float(rows.var(axis=0).sum()))
    if count or len(np.unique(labels)) > MAX_PRIMITIVES:
        labels = scipy.cluster.hierarchy.fcluster(tree, count or MAX_PRIMITIVES, "maxclust")
    return np.array([rows[labels == label].mean(axis=0) for label in np.unique(labels)])


def same_goals(groups: Integers, paths: Sequence[Floats]) -> Integers:
    """For each group, the first that brings the same channels to the same place.

    Going home is thus one primitive from wherever it starts. `paths` has each segment's places.
    """
    ends = np.array([path[-1] for path in paths])
    sweeps = np.array([np.ptp(path, axis=0) for path in paths])
    members = [groups == each for each in range(groups.max() + 1)]
    goal, scatter = (np.array([f(ends[m], axis=0) for m in members]) for f in (np.mean, np.var))
    sweep = np.array([np.median(sweeps[each], axis=0) for each in members])
    share = sweep / (sweep.max(axis=1, keepdims=True) + 1e-12)
    moved = np.maximum(share[:, None], share) > _MOVED_SHARE
    miss = np.sum(moved * ((goal[:, None] - goal) ** 2 + scatter[:, None] + scatter), axis=2)
    length = np.sum(sweep**2, axis=1)
    alone = ((share[:, None] > _MAIN_SHARE) & (share < _STILL_SHARE)).any(axis=2)
    same = (miss < _SAME_GOAL**2 * np.minimum(length[:, None], length)) & ~alone & ~alone.T
    merged_into = np.arange(len(members))
    for index in range(len(members)):
        merged_into[index] = next((merged_into[i] for i in range(index) if same[index, i]), index)
    return np.unique(merged_into, return_inverse=True)[1]


def nearest(rows: Floats, centres: Floats) -> Integers:
    """The index of each row's nearest centre."""
    return np.argmin(np.sum(centres**2, axis=1) - 2 * rows @ centres.T, axis=1)


def _branches(tree: Floats, variance: float) -> Integers:
    """For each leaf, the highest node above it that holds no clear fork."""
    leaves, children = len(tree) + 1, tree[:, :2].astype(int)
    scatter, forked = np.zeros(2 * leaves - 1), np.zeros(2 * leaves - 1, bool)
    for node, (pair, (height, size)) in enumerate(zip(children, tree[:, 2:], strict=True), leaves):
        within, between = scatter[pair].sum(), height**2 / 2
        scatter[node] = within + between
        gain = np.log1p(between / (within + size * _SLIGHT * variance))
        clear = gain * min(size, _AMPLE_USES) ** _EVIDENCE_POWER > _APART
        forked[node] = clear or forked[pair].any()
    labels = np.arange(2 * leaves - 1)
    for node in range(2 * leaves - 2, leaves - 1, -1):
        if not forked[node]:
            labels[children[node - leaves]] = labels[node]
    return labels[:leaves]
