"""Which segments are the same primitive: Ward's tree, divided wherever two branches stand apart.

The test is local to each fork, so it finds 3 primitives or 30 with the same constants.
"""

from collections.abc import Sequence

import numpy as np
import scipy

from ff_model.arrays import Floats, Integers
from ff_model.segmentation.features import MotionFeatures
from ff_model.segmentation.settings import SEGMENTATION

MAX_PRIMITIVES = 64
DESCRIPTORS = 5


def descriptors(features: MotionFeatures, cuts: Sequence[int]) -> Floats:
    """A row for each segment, with DESCRIPTORS values for each channel.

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
    moved = np.tanh(
        sweep / (SEGMENTATION.moved_share * np.linalg.norm(sweep, axis=1, keepdims=True) + 1e-9)
    )
    activity, goal = mean(np.abs(features.heading)), moved * mean(features.place, lateness=6)
    return np.hstack(
        [
            mean(features.heading, 1),
            SEGMENTATION.activity_weight * activity,
            SEGMENTATION.place_weight * place,
            SEGMENTATION.sweep_weight * sweep,
            SEGMENTATION.goal_weight * goal,
        ]
    )


def group(rows: Floats, count: int | None = None, variance: float | None = None) -> Floats:
    """The centre of each group of like rows: `count` of them, or as many as stand apart.

    `variance` is that of all segments, if these are only some.
    """
    if len(rows) > SEGMENTATION.most_segments:
        rows = np.random.default_rng(0).permutation(rows)[: SEGMENTATION.most_segments]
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
    moved = np.maximum(share[:, None], share) > SEGMENTATION.moved_share
    miss = np.sum(moved * ((goal[:, None] - goal) ** 2 + scatter[:, None] + scatter), axis=2)
    length = np.sum(sweep**2, axis=1)
    alone = ((share[:, None] > SEGMENTATION.main_share) & (share < SEGMENTATION.still_share)).any(
        axis=2
    )
    same = (
        (miss < SEGMENTATION.same_goal**2 * np.minimum(length[:, None], length)) & ~alone & ~alone.T
    )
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
        gain = np.log1p(between / (within + size * SEGMENTATION.slight_variance * variance))
        clear = (
            gain * min(size, SEGMENTATION.ample_uses) ** SEGMENTATION.evidence_power
            > SEGMENTATION.fork_score
        )
        forked[node] = clear or forked[pair].any()
    labels = np.arange(2 * leaves - 1)
    for node in range(2 * leaves - 2, leaves - 1, -1):
        if not forked[node]:
            labels[children[node - leaves]] = labels[node]
    return labels[:leaves]
