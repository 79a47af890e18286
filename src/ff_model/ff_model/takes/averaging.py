"""Averaging takes that have been moved into one scene and aligned in time."""

from collections.abc import Sequence

import numpy as np
from numpy.linalg import norm

from ff_model.arrays import Floats
from ff_model.data import rotations
from ff_model.data.noise import smooth
from ff_model.data.recording import bridge_gaps
from ff_model.takes.alignment import KINEMATIC_HAND, Aligned, moved_poses
from ff_model.task.body import Body
from ff_model.task.comparison import AnalysedTake
from ff_model.task.frames import WORLD, Key, blend_weights, legs
from ff_model.task.settings import TASK


def _middle(values: Sequence[Floats]) -> Floats:
    """The trimmed mean, which one take's overshoot does not sway."""
    dropped = (len(values) + 1) // 4
    return np.sort(values, axis=0)[dropped : len(values) - dropped].mean(axis=0)


def averaged(
    body: Body, reference: AnalysedTake, keys: Sequence[Key], own: Aligned, takes: Sequence[Aligned]
) -> Floats:
    """The reference's (steps, channels) values, moved to the mean of the takes'.

    `own` is the reference as it is among the aligned `takes`.
    """
    values, roles, paths = reference.values.copy(), body.roles, reference.paths
    if keys and not body.can_aim:
        return values
    placed = [i for pose in (moved_poses(body) if keys else roles.things) for i in pose.columns]
    placed += [roles.commands.get(i, i) for i in roles.joints] + roles.joints if keys else []
    plain = np.setdiff1d(np.arange(values.shape[1]), placed)
    values[:, plain] += _middle([take.values - own.values for take in takes])[:, plain]
    if not keys:
        return values

    def smoothed(shifts: Floats) -> Floats:
        # A warp skips over what only one take has, which must not become a jerk.
        return smooth(shifts, TASK.settle_seconds / 2 * paths.rate)

    leg, steps = legs(keys, len(values)), np.arange(len(values))
    moved = np.zeros_like(paths.places)
    for handling in reference.handlings:
        name, during = roles.things[handling.thing].name, steps.clip(0, handling.end)
        found = smoothed(_middle([take.poses[name][0] - own.poses[name][0] for take in takes]))
        begun = np.interp(steps, (handling.start, handling.release), (0, 1))[:, None]
        # After the release the take's frame belongs to the next key, so the shift is held.
        moved[handling.thing] += begun * found[np.minimum(during, handling.release)]
    for thing, shifts in zip(roles.things, moved, strict=True):
        body.write(values, thing, body.position(values, thing) + shifts, None)
    # A key whose thing was put down a little elsewhere goes there too.
    at_keys = np.array([moved[k.thing, _posed_at(k)] * (k.thing != WORLD) for k in keys])
    weights = blend_weights(paths.hand, keys)[:, None]
    carried = (1 - weights) * at_keys[np.maximum(leg - 1, 0)] + weights * at_keys[leg]
    longest_shift = (
        TASK.touch * paths.size + norm(paths.hand - paths.places, axis=2).min(axis=0) / 2
    )

    def change(name: str) -> tuple[Floats, Floats | None]:
        place, turn = own.poses[name]
        shift = smoothed(_middle([take.poses[name][0] - place for take in takes]))
        # Takes that pass a thing on either side must not be averaged through it.
        shift *= np.minimum(1, longest_shift / (norm(shift, axis=1) + 1e-12))[:, None]
        if turn is None:
            return shift + carried, None
        turns = np.array([rotations.between(turn, take.poses[name][1]) for take in takes])  # type: ignore[arg-type]
        turns *= norm(turns, axis=2, keepdims=True) < 2 * TASK.least_turn
        return shift + carried, rotations.from_vectors(_middle(list(turns)))

    bridged = bridge_gaps(reference.values)
    for pose in {p.name: p for p in moved_poses(body)[len(roles.things) :]}.values():
        (shift, turn), taught = change(pose.name), body.rotation(bridged, pose)
        place = body.position(reference.values, pose) + shift
        body.write(values, pose, place, None if turn is None or taught is None else turn @ taught)
    if body.robot:
        values += _joint_changes(body, bridged, *change(KINEMATIC_HAND))
    return values


def _posed_at(key: Key) -> int:
    return key.handling.start if key.handling and key.from_own_start else key.step


def _joint_changes(body: Body, values: Floats, shifts: Floats, turns: Floats | None) -> Floats:
    solver, columns = body.solver, body.chain_columns
    (places, taught), changes = body.hand(values), np.zeros_like(values)
    assert turns is not None
    assert taught is not None
    poses = zip(places + shifts, turns @ taught, values[:, columns], strict=True)
    found = np.array([solver.solve(place, turn, own, own)[0] - own for place, turn, own in poses])
    changes[:, columns] = changes[:, [body.roles.commands.get(i, i) for i in columns]] = found
    return changes
