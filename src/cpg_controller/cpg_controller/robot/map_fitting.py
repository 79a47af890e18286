"""Learning the map from what the camera saw while the arm babbled."""

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial import ConvexHull

from cpg_controller.robot.hand_map import HandMap, predict
from cpg_controller.robot.series import interpolate
from cpg_controller.robot.surface import Surface
from ff_model.arrays import Flags, Floats
from ff_model.errors import InputError

_HIDDEN_UNITS = 20
_FEWEST_SIGHTINGS, _MOST_SIGHTINGS = 60, 600
_NARROWEST_METRES = 0.01
_WORST_ERROR_METRES = 0.005
# The fit counts in decimetres, in which weights and misses are of like size.
_UNIT = 0.1
_DECAY = 0.02
_OUTLIER = 0.005
_ROUNDS, _EVALUATIONS = 12, 20
# The image's edge cuts the mark off, which shifts it. So the outermost sightings count only once
# they agree with the map of the others.
_RIM_METRES, _AGREEING_METRES = 0.008, 0.001
_TICK_SECONDS = 0.05


def fit_map(surface: Surface, joints: Floats, sightings: Floats) -> HandMap:
    """`joints` has rows of a time and a pose, and `sightings` of a time, x and y.

    A camera's stamps often run late, so that delay is fitted as well.
    Raises InputError if the sightings make no map.
    """
    if len(sightings) < _FEWEST_SIGHTINGS:
        raise InputError(
            f"The camera saw the hand {len(sightings)} times, and a map needs "
            f"{_FEWEST_SIGHTINGS}. Babble for longer, with the hand's mark in view."
        )
    sightings = sightings[:: -(-len(sightings) // _MOST_SIGHTINGS)]
    times, places = sightings[:, 0], sightings[:, 1:]
    inside = _inside(places)
    path = surface.coordinates(joints[:, 1:])

    def at(delay: float) -> Floats:
        return interpolate(times - delay, joints[:, 0], path)

    width = path.shape[1] + 1
    inner, outer = (width, _HIDDEN_UNITS), (_HIDDEN_UNITS + width, 2)

    def pack(to_hidden: Floats, to_place: Floats, delay: float) -> Floats:
        return np.concatenate([to_hidden.ravel(), to_place.ravel(), [delay]])

    def unpack(flat: Floats) -> tuple[Floats, Floats, float]:
        to_hidden, to_place = np.split(flat[:-1], [width * _HIDDEN_UNITS])
        return to_hidden.reshape(inner), to_place.reshape(outer), flat[-1]

    # Phases and the linear path are free of decay.
    frequencies = np.indices(inner)[0] < width - 1
    decay = _DECAY * pack(frequencies, np.indices(outer)[0] < _HIDDEN_UNITS, 1)

    def residuals(flat: Floats) -> Floats:
        to_hidden, to_place, delay = unpack(flat)
        return np.append(predict(to_hidden, to_place, at(delay))[0] - places / _UNIT, decay * flat)

    def jacobian(flat: Floats) -> Floats:
        to_hidden, to_place, delay = unpack(flat)
        given = np.column_stack([at(delay), np.ones(len(times))])
        angles, slopes = given @ to_hidden, predict(to_hidden, to_place, given[:, :-1])[1]
        drift = (at(delay + _TICK_SECONDS) - at(delay - _TICK_SECONDS)) / (2 * _TICK_SECONDS)
        parts = (
            np.einsum("ni,nh,ho->noih", given, np.cos(angles), to_place[:_HIDDEN_UNITS]),
            np.einsum("nf,ok->nofk", np.hstack([np.sin(angles), given]), np.eye(2)),
            np.einsum("ni,nio->no", drift, slopes),
        )
        return np.vstack([np.hstack([p.reshape(places.size, -1) for p in parts]), np.diag(decay)])

    rng = np.random.default_rng(0)
    first = np.where(frequencies, rng.normal(0, 0.4, inner), rng.uniform(-np.pi, np.pi, inner))
    flat = pack(first, np.zeros(outer), 0)
    trusted = inside
    weights = np.append(np.repeat(trusted, 2), np.ones(len(flat)))
    for _ in range(_ROUNDS):
        flat = least_squares(
            lambda flat, weights: weights * residuals(flat),
            flat,
            lambda flat, weights: weights[:, None] * jacobian(flat),
            method="lm",
            x_scale=1.0,
            max_nfev=_EVALUATIONS,
            args=(weights,),
        ).x
        misses = _UNIT * np.hypot(*residuals(flat)[: places.size].reshape(-1, 2).T)
        trusted = inside | (misses < _AGREEING_METRES)
        # Sightings of a half-hidden mark count less, and small weights are driven to zero.
        weights = (1 + (residuals(flat) / _OUTLIER) ** 2) ** -0.25
        weights[: places.size] *= np.repeat(trusted, 2)
    to_hidden, to_place, delay = unpack(flat)
    error = float(np.sqrt(np.mean(misses[trusted] ** 2)))
    if not error < _WORST_ERROR_METRES:
        raise InputError(
            f"The joints explain the hand's place only to {1000 * error:.0f} mm. "
            "Check that the camera stood still, and that nothing else has the mark's colour."
        )
    return HandMap(surface, to_hidden, _UNIT * to_place, at(delay)[trusted], places[trusted], error)


def _inside(places: Floats) -> Flags:
    """Whether each sighting is away from the rim of them all."""
    if np.linalg.eigvalsh(np.cov(places.T))[0] >= _NARROWEST_METRES**2:
        edges = ConvexHull(places).equations
        inside = (places @ edges[:, :2].T + edges[:, 2]).max(axis=1) < -_RIM_METRES
        if inside.sum() >= _FEWEST_SIGHTINGS / 2:
            return inside
    raise InputError("The mark hardly moved with the arm. Is it the one on the hand?")
