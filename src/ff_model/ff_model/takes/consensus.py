"""One lesson from many takes: each is moved into one scene, aligned in time, and averaged."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.linalg import norm

from ff_model.arrays import Floats
from ff_model.data.recording import rows_at
from ff_model.data.scaling import Scaling
from ff_model.errors import listing
from ff_model.takes.alignment import Aligned, align, into_scene
from ff_model.takes.averaging import averaged
from ff_model.task.body import Body
from ff_model.task.comparison import AnalysedTake, compare
from ff_model.task.settings import TASK

_OUTLINE_POINTS = 40


class Consensus(NamedTuple):
    """What several takes agree on.

    Attributes:
        values: (steps, channels), in the recordings' units.
        time_maps: For each take, its own step at each of those steps, or None if it was set aside.
        aside: For each take, why it was set aside, or "".
    """

    values: Floats
    time_maps: list[Floats | None]
    aside: list[str]


def consensus(body: Body, takes: Sequence[Floats], rate: float) -> Consensus:
    """What (steps, channels) takes of one task agree on, in the scene of the most typical one."""
    if len(takes) == 1:
        return Consensus(takes[0], [np.arange(len(takes[0]), dtype=float)], [""])
    analysed = [AnalysedTake.of(body, take, rate) for take in takes]
    scaling = Scaling.fit(body.channels, takes)
    typical = _medoid(body, analysed, scaling)
    reference = analysed[typical]
    keys, matches = compare(body, reference, analysed)
    moved = {
        i: (into_scene(body, reference, keys, m, scaling), m.steps)
        for i, m in enumerate(matches)
        if m
    }
    aligned = {i: align(moved[typical][0], keys, *each) for i, each in moved.items()}
    bound = _bound([each.miss for i, each in aligned.items() if i != typical])
    aside = [
        _fault(body, reference, take, aligned.get(i), bound) for i, take in enumerate(analysed)
    ]
    kept = {i: each for i, each in aligned.items() if not aside[i]}

    values = averaged(body, reference, keys, aligned[typical], list(kept.values()))
    # The reference's timing is kept, since a mean would add up every take's hesitations.
    return Consensus(
        values, [kept[i].time_map if i in kept else None for i in range(len(takes))], aside
    )


def _medoid(body: Body, analysed: Sequence[AnalysedTake], scaling: Scaling) -> int:
    """Of the takes that move the usual things with the fewest fumbles, the most typical."""
    # With no majority, a take in which nothing is moved is the one that went wrong.
    votes = Counter(each.order for each in analysed)
    order = max(votes, key=lambda each: (votes[each], bool(each)))
    fewest = min(len(each.handlings) for each in analysed if each.order == order)
    usual = [
        i for i, each in enumerate(analysed) if (each.order, len(each.handlings)) == (order, fewest)
    ]
    if order:
        # The lesson gets this take's timing, so it must not be one that stalled on the way.
        ends = {i: analysed[i].handlings[-1].release for i in usual}
        usual = [i for i in usual if ends[i] <= TASK.overrule * min(ends.values())]
    first = analysed[usual[0]]
    keys, matches = compare(body, first, [analysed[i] for i in usual])
    outlines = []
    for match in filter(None, matches):
        path = into_scene(body, first, keys, match, scaling).features
        # Points at even distances along the path do not depend on its speed.
        way = np.append(0, np.cumsum(norm(np.diff(path, axis=0), axis=1)))
        at = np.interp(np.linspace(0, way[-1], _OUTLINE_POINTS), way, np.arange(len(way)))
        outlines.append(rows_at(path, at).ravel())
    points = np.array(outlines)
    return usual[int(np.argmin([norm(points - each, axis=1).sum() for each in points]))]


def _bound(misses: Sequence[float]) -> float:
    """The greatest miss of a take that is kept. One miss alone does not show what is usual."""
    usual = TASK.overrule * float(np.median(misses)) if len(misses) > 1 else np.inf
    return min(max(usual, TASK.odd[0]), TASK.odd[1])


def _fault(
    body: Body, reference: AnalysedTake, take: AnalysedTake, aligned: Aligned | None, bound: float
) -> str:
    if aligned is not None:
        return "its path is unlike the others'" if aligned.miss > bound else ""
    own, usual = (
        listing(body.roles.things[i].name for i in each.order) for each in (take, reference)
    )
    return f"it moves {own}, and the others {usual}"
