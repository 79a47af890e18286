"""Finding a posture that points the hand down at a place, with no posture to start from.

An arm has several such postures, and a local solver finds only the nearest. So many starts descend
at once, in NumPy: mink takes one at a time.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ff_description.chain import Chain, Floats


class PostureSettings(NamedTuple):
    """A weight is the metres of error in the hand's place that count as much as a radian."""

    starts: int = 48
    """A six-joint arm has 8 families of postures, and limits shut off most ways into each."""
    stages: tuple[tuple[int, float, float, float], ...] = (
        (16, 0.1, 0.05, 5e-3),
        (10, 0.02, 4e-3, 2e-4),
        (8, 2e-3, 4e-4, 1e-5),
    )
    """Iterations, and the weights of tilt, yaw and rest. They fall, so the place comes first."""
    damping: float = 1e-7
    """Only keeps the equations solvable. The error itself damps a step that is far off."""
    largest_step: float = 0.5
    """Radians in one iteration."""
    worth: tuple[float, float, float] = (5000.0, 100.0, 20.0)
    """What a metre of miss, a radian of tilt and one of yaw cost, against a squared radian."""
    height_worth: float = 20.0
    """The gain from joints that are a whole arm's length higher. A high elbow clears things."""
    whole_turn: float = 6.0
    """A base that turns through more radians than this has no front."""
    samples: int = 1000
    """Random postures, which show where an arm's front is to within a few degrees."""
    one_sided: float = 0.15
    """An arm has a front if its hand's mean place is this share of its mean distance away."""


SETTINGS = PostureSettings()


class Posture(NamedTuple):
    """The (joints,) positions, and by how much they miss: in metres, and then in radians."""

    joints: Floats
    miss: float
    tilt: float
    yaw_miss: float


def top_down(
    chain: Chain,
    place: Floats,
    yaw: float | None,
    near: Floats | None,
    free: Callable[[Floats], bool] | None,
) -> Posture:
    """`InverseKinematics.top_down`, with `place` in the base frame."""
    low, high = _range(chain)
    rest = (low + high) / 2 if near is None else near
    spans = np.minimum((high - low) / 2, math.pi)
    scatter = np.random.default_rng(0).uniform(-1, 1, (SETTINGS.starts, len(rest)))
    joints = np.vstack([rest, (low + high) / 2 + spans * scatter]).clip(chain.lower, chain.upper)
    for iterations, tilt_weight, yaw_weight, rest_weight in SETTINGS.stages:
        weights = np.array([1, 1, 1, tilt_weight, tilt_weight, 0 if yaw is None else yaw_weight])
        for _ in range(iterations):
            joints = _step(chain, joints, place, yaw, weights, rest, rest_weight)
        unwound = joints + math.tau * np.rint((rest - joints) / math.tau) * ~chain.sliding
        joints = np.where((chain.lower <= unwound) & (unwound <= chain.upper), unwound, joints)

    frames = chain.frames(joints)
    errors = np.split(_errors(chain, frames[:, -1], place, yaw), [3, 5], axis=1)
    misses = np.array([np.linalg.norm(each, axis=1) for each in errors]).T
    scale = (high - low) / math.pi if near is None else chain.radian
    costs = misses @ SETTINGS.worth + (((joints - rest) / scale) ** 2).sum(axis=1)
    if near is None:
        length = np.linalg.norm(chain.origins[:, :3, 3], axis=1).sum() or 1.0
        costs -= SETTINGS.height_worth * frames[:, :, 2, 3].sum(axis=1) / length
    # A link in the table is as bad as a miss. The hand's own height is the caller's choice.
    for shape, points in zip(chain.shapes, chain.shape_points(joints), strict=True):
        if 1 < shape.joints < len(chain.names):
            costs -= SETTINGS.worth[0] * points[..., 2].min(axis=1, initial=0)
    ranked = costs.argsort()
    best = next((each for each in ranked if free is None or free(joints[each])), ranked[0])
    return Posture(joints[best], *misses[best].tolist())


def _step(
    chain: Chain,
    joints: Floats,
    place: Floats,
    yaw: float | None,
    weights: Floats,
    rest: Floats,
    rest_weight: float,
) -> Floats:
    """One Levenberg-Marquardt step of (starts, joints), damped by the squared error."""
    frames = chain.frames(joints)
    errors = weights * _errors(chain, frames[:, -1], place, yaw)
    jacobians = weights[:, None] * chain.jacobian(frames) * chain.radian
    slopes = np.einsum("si,sij->sj", errors, jacobians)
    slopes += rest_weight**2 * (rest - joints) / chain.radian
    free = np.where(slopes > 0, joints < chain.upper, joints > chain.lower)
    jacobians *= free[:, None]
    damping = (errors**2).sum(axis=1) / 2 + rest_weight**2 + SETTINGS.damping
    normal = jacobians.swapaxes(1, 2) @ jacobians + damping[:, None, None] * np.eye(len(rest))
    steps = np.linalg.solve(normal, (slopes * free)[..., None])[..., 0]
    steps /= np.maximum(np.abs(steps).max(axis=1, keepdims=True) / SETTINGS.largest_step, 1)
    return (joints + steps * chain.radian).clip(chain.lower, chain.upper)


def _errors(chain: Chain, hands: Floats, place: Floats, yaw: float | None) -> Floats:
    """(starts, 6): the shift and the turn that would bring (starts, 4, 4) hands to the goal."""
    errors = np.zeros((len(hands), 6))
    errors[:, :3] = place - hands[:, :3, 3]
    x, y, z = (hands[:, :3, :3] @ chain.up).T
    aside = np.hypot(x, y)
    errors[:, 3:5] = (np.array([y, -x]) * np.arctan2(aside, z) / (aside + 1e-12)).T
    if yaw is not None:
        period = math.pi if chain.gripper else math.tau
        behind = yaw - np.arctan2(-hands[:, 0, 1], hands[:, 1, 1])
        errors[:, 5] = behind - period * np.rint(behind / period)
    return errors


def front(chain: Chain) -> float:
    """The heading in radians on which an arm works, or 0 if it works all round."""
    if chain.sliding[0] or chain.upper[0] - chain.lower[0] > SETTINGS.whole_turn:
        return 0.0
    low, high = _range(chain)
    joints = np.random.default_rng(0).uniform(low, high, (SETTINGS.samples, len(low)))
    joints[:, 0] = (low[0] + high[0]) / 2
    hands = chain.frames(joints)[:, -1]
    downward = np.maximum(hands[:, 2, :3] @ chain.up, 0)
    places = downward[:, None] * (hands[:, :2, 3] - chain.origins[0, :2, 3])
    x, y = places.sum(axis=0)
    one_sided = math.hypot(x, y) > SETTINGS.one_sided * np.linalg.norm(places, axis=1).sum()
    return math.atan2(y, x) if one_sided else 0.0


def _range(chain: Chain) -> Floats:
    """The (2, joints) limits, with one turn for a continuous joint."""
    return np.nan_to_num([chain.lower, chain.upper], neginf=-math.pi, posinf=math.pi)
