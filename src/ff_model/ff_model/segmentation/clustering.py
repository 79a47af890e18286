"""The default segmenter: compute features, cut by them, and cluster the segments.

This departs from Tani's Eq. 1 to 3, which cut several times too finely; `ff_model.tani` has them.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ff_model.arrays import Floats, Integers
from ff_model.data.recording import Recording, bridge_gaps
from ff_model.errors import InputError
from ff_model.reprs import brief_fields
from ff_model.segmentation import grouping
from ff_model.segmentation.cuts import find_cuts
from ff_model.segmentation.features import FeatureExtractor, MotionFeatures
from ff_model.segmentation.segmenter import Segment
from ff_model.segmentation.settings import SEGMENTATION


class UnlabelledSegments(NamedTuple):
    """A take, cut but not yet labelled. `cuts` counts in the steps that are `kept`."""

    kept: Integers
    cuts: list[int]
    descriptors: Floats

    def labelled(self, primitives: Sequence[int] | Integers) -> list[Segment]:
        """The segments of the kept steps."""
        pairs = zip(pairwise(self.cuts), primitives, strict=True)
        return [Segment(*ends, int(primitive)) for ends, primitive in pairs]


@dataclass(frozen=True)
class ClusterSegmenter:
    """A `Segmenter` that labels each segment by its nearest cluster.

    Attributes:
        extractor: Computes the features.
        shortest: The least steps of a segment.
        centres: (clusters, descriptors).
        cluster_to_primitive: (clusters,). Several clusters may be one primitive.
    """

    extractor: FeatureExtractor
    shortest: int
    centres: Floats
    cluster_to_primitive: Integers

    __repr__ = brief_fields

    def non_idle_steps(self, take: Floats) -> Integers:
        """All the steps of a (steps, channels) array but those deep in a long stillness."""
        return _non_idle_steps(self.extractor, take)

    def cut(self, take: Floats, penalty_scale: float = 1.0) -> UnlabelledSegments:
        """Shorten the long idle stretches of a (steps, channels) array, and cut the rest."""
        kept = self.non_idle_steps(take)
        features = self.extractor.extract(take[kept])
        cuts = find_cuts(
            features, self.extractor.time_scale, self.extractor.rate, self.shortest, penalty_scale
        )
        if len(self.centres):
            cuts = _merge_repeats(features, cuts, self.label(grouping.descriptors(features, cuts)))
        return UnlabelledSegments(kept, cuts, grouping.descriptors(features, cuts))

    def cut_all(self, recordings: Sequence[Recording]) -> list[UnlabelledSegments]:
        """Cut each recording, and make the takes of one name agree where they nearly do.

        A reach is then one primitive wherever the thing lay.
        """
        takes = [self.cut(each.values) for each in recordings]
        names = [each.name for each in recordings]
        votes = Counter((name, len(take.cuts)) for name, take in zip(names, takes, strict=True))
        usual = dict(key for key, _ in reversed(votes.most_common()))
        for index, (name, recording) in enumerate(zip(names, recordings, strict=True)):
            surplus = len(takes[index].cuts) - usual[name]
            if abs(surplus) == 1:
                tries = (
                    self.cut(recording.values, f**surplus) for f in SEGMENTATION.penalty_retries
                )
                takes[index] = next((t for t in tries if len(t.cuts) == usual[name]), takes[index])
        return _tied(names, takes)

    def segment(self, take: Floats) -> list[Segment]:
        """Cut and label the `non_idle_steps` of a (steps, channels) array."""
        unlabelled = self.cut(take)
        return unlabelled.labelled(self.label(unlabelled.descriptors))

    def with_primitives(self, kept: Sequence[int]) -> "ClusterSegmenter":
        """A copy without the clusters of other primitives, and with these numbered from 0."""
        used = np.isin(self.cluster_to_primitive, kept)
        renumbered = np.searchsorted(kept, self.cluster_to_primitive[used])
        return replace(self, centres=self.centres[used], cluster_to_primitive=renumbered)

    def label(self, descriptors: Floats) -> Integers:
        """The primitive of each row."""
        return self.cluster_to_primitive[grouping.nearest(descriptors, self.centres)]


def find_primitives(
    recordings: Sequence[Recording], count: int | None = None, min_duration: float = 0.0
) -> tuple[ClusterSegmenter, list[UnlabelledSegments]]:
    """Fit a segmenter to recordings, and cut them. Primitives are numbered in order of first use.

    `count` is the number of primitives, if it is known. `min_duration` is in seconds.
    """
    first, takes = recordings[0], [recording.values for recording in recordings]
    extractor = FeatureExtractor.fit(first.channels, takes, first.rate)
    active = [take[_non_idle_steps(extractor, take)] for take in takes]
    if sum(map(len, active)) < sum(map(len, takes)):
        extractor = FeatureExtractor.fit(first.channels, active, first.rate)
    shortest = max(1, int(np.ceil(min_duration * first.rate - 1e-9)))
    cutter = ClusterSegmenter(extractor, shortest, np.empty((0, 0)), np.empty(0, int))
    segmenter, unlabelled = _grouped(cutter, recordings, count)
    if any(0 in np.diff(segmenter.label(each.descriptors)) for each in unlabelled):
        joined = segmenter.cut_all(recordings)
        if set(segmenter.label(np.vstack([each.descriptors for each in joined]))) == {
            *segmenter.cluster_to_primitive
        }:
            return segmenter, joined
    return segmenter, unlabelled


def _grouped(
    cutter: ClusterSegmenter, recordings: Sequence[Recording], count: int | None
) -> tuple[ClusterSegmenter, list[UnlabelledSegments]]:
    """Cut the recordings, and give the cutter their clusters."""
    unlabelled = cutter.cut_all(recordings)
    descriptors = np.vstack([each.descriptors for each in unlabelled])
    if count and count > (distinct := len(np.unique(descriptors, axis=0))):
        raise InputError(f"The recordings hold only {distinct} different segments, not {count}.")
    centres = centres_in_use(descriptors, grouping.group(descriptors, count))
    cluster_to_primitive: Integers = np.arange(len(centres))
    if not count:
        places = [
            bridge_gaps(r.values)[s.kept] for r, s in zip(recordings, unlabelled, strict=True)
        ]
        paths = [
            own[start : end + 1] * cutter.extractor.place_gain
            for own, each in zip(places, unlabelled, strict=True)
            for start, end in pairwise(each.cuts)
        ]
        cluster_to_primitive = grouping.same_goals(grouping.nearest(descriptors, centres), paths)
    return replace(cutter, centres=centres, cluster_to_primitive=cluster_to_primitive), unlabelled


def centres_in_use(descriptors: Floats, centres: Floats) -> Floats:
    """The centres that are nearest to some row, in order of first use."""
    return centres[list(dict.fromkeys(grouping.nearest(descriptors, centres)))]


def _merge_repeats(features: MotionFeatures, cuts: list[int], labels: Integers) -> list[int]:
    """Remove each cut between two uses of one primitive, unless it stops or turns back there."""
    kept = [0]
    for cut, end, (one, other) in zip(cuts[1:], cuts[2:], pairwise(labels), strict=False):
        before, after = features.place[kept[-1] : cut], features.place[cut:end]
        reach = max(np.linalg.norm(np.ptp(part, axis=0)) for part in (before, after))
        goes_on = np.linalg.norm(after[-1] - before[0]) > reach
        if not (
            one == other
            and goes_on
            and features.weight[cut - 1 : cut + 1].min() > SEGMENTATION.in_motion
        ):
            kept.append(cut)
    return [*kept, cuts[-1]]


def _tied(names: Sequence[str], takes: Sequence[UnlabelledSegments]) -> list[UnlabelledSegments]:
    """Give takes of one name their mean descriptors, if they make the same moves in order."""
    families: dict[tuple[str, int], list[list[int]]] = defaultdict(list)
    for index, (name, take) in enumerate(zip(names, takes, strict=True)):
        kin = families[name, len(take.descriptors)]
        family = next((each for each in kin if _alike(take, takes[each[0]])), None)
        if family is None:
            kin.append(family := [])
        family.append(index)
    tied = list(takes)
    for family in (family for kin in families.values() for family in kin):
        descriptors = np.mean([takes[index].descriptors for index in family], axis=0)
        for index in family:
            tied[index] = takes[index]._replace(descriptors=descriptors)
    return tied


def _alike(one: UnlabelledSegments, other: UnlabelledSegments) -> bool:
    """Whether the segments match better in their own order than shifted by one."""
    level, *shifted = (
        np.linalg.norm(one.descriptors - np.roll(other.descriptors, shift, axis=0))
        for shift in (0, 1, -1)
    )
    return bool(level <= min(shifted))


def _non_idle_steps(extractor: FeatureExtractor, take: Floats) -> Integers:
    velocity, kept = extractor.extract(take).velocity, np.ones(len(take), bool)
    still = np.linalg.norm(velocity, axis=1) < 2
    margin = round(SEGMENTATION.idle_kept_seconds * extractor.rate) + 1
    runs = np.flatnonzero(np.diff(np.pad(still, 1))).reshape(-1, 2)
    for start, end in runs[
        np.diff(runs)[:, 0] > max(SEGMENTATION.long_idle_seconds * extractor.rate, 4 * margin)
    ]:
        inner = slice(start + margin, end - margin)
        if (
            np.linalg.norm(np.cumsum(velocity[inner], axis=0), axis=1).max()
            < SEGMENTATION.idle_wander
        ):
            kept[inner] = False
    # A long gap is no motion either, however far apart its ends are.
    gaps = np.flatnonzero(np.diff(np.pad(np.isnan(take).all(axis=1), 1))).reshape(-1, 2)
    for start, end in gaps:
        kept[start + margin : max(0, end - margin)] = False
    return np.flatnonzero(kept)
