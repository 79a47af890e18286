"""Moving a take into the reference take's scene, and aligning it with that in time."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ff_model.arrays import Floats
from ff_model.data import rotations
from ff_model.data.channels import PoseColumns
from ff_model.data.recording import bridge_gaps, rows_at
from ff_model.data.scaling import Scaling
from ff_model.data.warping import warp
from ff_model.task.body import Body
from ff_model.task.comparison import AnalysedTake, Match
from ff_model.task.frames import Key, blend_weights, blended, legs
from ff_model.task.settings import TASK

KINEMATIC_HAND = ""
"""Among the poses, the hand as the body knows it: by its joints, or else by its own channels."""

Poses = dict[str, tuple[Floats, Floats | None]]
"""By name, (steps, 3) places and any (steps, 3, 3) rotations. Empty if no thing matters."""


class Moved(NamedTuple):
    """A take's values, its poses in the reference's scene, and what takes are compared by.

    The distance across all of the `features` is about 1.
    """

    values: Floats
    poses: Poses
    features: Floats


class Aligned(NamedTuple):
    """A moved take, resampled to the reference's steps.

    `time_map` has its own fractional step for each of those. `miss` is the RMS distance between
    their features.
    """

    time_map: Floats
    values: Floats
    poses: Poses
    miss: float


def moved_poses(body: Body) -> list[PoseColumns]:
    """The things, and then the hand's command and the hand."""
    roles = body.roles
    return [*roles.things, *([roles.sent_hand, roles.hand] if roles.hand else [])]


def into_scene(
    body: Body, reference: AnalysedTake, keys: Sequence[Key], match: Match, scaling: Scaling
) -> Moved:
    """A take as it would have been with the things where the reference had them."""
    values, paths = bridge_gaps(match.take.values), match.take.paths
    if not keys:
        controlled = list(body.roles.controlled.values())
        return Moved(
            values, {}, scaling.scale(values)[:, controlled] / (2 * np.sqrt(len(controlled)))
        )
    steps = np.maximum.accumulate(match.steps).tolist()
    own = [replace(key, step=step) for key, step in zip(keys, steps, strict=True)]
    back = [frame.inverse() for frame in match.frames(keys)]
    leg, weights = legs(own, len(values)), blend_weights(paths.hand, own)
    turn, shift = blended(back, leg, weights)
    turns = np.array([frame.turn for frame in back])
    rigid = rotations.part_way(turns[np.maximum(leg - 1, 0)], turns[leg], weights)
    poses: Poses = {
        p.name: (body.position(values, p), body.rotation(values, p)) for p in moved_poses(body)
    }
    poses |= {
        p.name: (place, None) for p, place in zip(body.roles.things, paths.places, strict=True)
    }
    poses[KINEMATIC_HAND] = paths.hand, paths.hand_turn
    poses = {
        name: (np.einsum("tij,tj->ti", turn, place) + shift, None if own is None else rigid @ own)
        for name, (place, own) in poses.items()
    }
    hand = poses[KINEMATIC_HAND][0] / reference.paths.size
    return Moved(values, poses, np.column_stack([hand, TASK.near * paths.grip]))


def align(ours: Moved, keys: Sequence[Key], theirs: Moved, steps: Sequence[int]) -> Aligned:
    """Align `theirs` with `ours`. Its `steps` are put at the keys, and the rest is warped."""
    one, other = ours.features, theirs.features
    ends = zip([key.step for key in keys], np.maximum.accumulate(steps).tolist(), strict=True)
    time_map = np.zeros(len(one))
    for (a, b), (c, d) in pairwise([(0, 0), *ends, (len(one) - 1, len(other) - 1)]):
        time_map[a : c + 1] = b + warp(one[a : c + 1], other[b : d + 1])
    # Measured both ways, so that neither a part too many nor a part too few goes unseen.
    back = np.interp(np.arange(len(other)), time_map, np.arange(len(one)))
    gaps = np.vstack([rows_at(other, time_map) - one, rows_at(one, back) - other])
    nearest = np.rint(time_map).astype(int)
    timed = {
        n: (rows_at(p, time_map), None if t is None else t[nearest])
        for n, (p, t) in theirs.poses.items()
    }
    miss = float(np.sqrt(np.mean(np.sum(gaps**2, axis=1))))
    return Aligned(time_map, rows_at(theirs.values, time_map), timed, miss)
