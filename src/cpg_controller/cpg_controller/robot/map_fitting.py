"""Learning the map from what the camera saw while the arm babbled."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from cpg_controller.robot.hand_map import HandMap, beyond_hull, predict
from cpg_controller.robot.surface import Surface
from ff_model.arrays import Flags, Floats, interpolate
from ff_model.errors import InputError


class MapSettings(NamedTuple):
    """The map's size, how it is fitted, and which sightings are trusted."""

    hidden_units: int = 20
    """As many as the forward model in Miller's paper has."""
    fewest_sightings: int = 60
    """Fewer give hardly more numbers than the map has weights."""
    most_sightings: int = 600
    """A minute at 10 Hz. A faster camera's are thinned out, to bound the time of the fit."""
    least_spread: float = 0.01
    """In metres. A mark that moved less in some direction is not the one on the hand."""
    worst_error: float = 0.005
    """In metres, RMS. A worse map could not put a press within a centimetre."""
    decay: float = 0.02
    """Keeps the weights small, and so the map smooth between the strokes."""
    outlier: float = 0.005
    """A residual beyond this counts less, as that of a half-hidden mark should."""
    rounds: int = 12
    """After each, the sightings are weighted again by how well they fit."""
    evaluations: int = 20
    """In one round. The next changes the weights, so there is no need to converge."""
    rim: float = 0.008
    """In metres. The image's edge cuts the mark off, so the outermost sightings are suspect."""
    agreement: float = 0.001
    """In metres. A suspect sighting counts once it is this near the map of the others."""
    slope_seconds: float = 0.05
    """The joints' speed is taken over this time either side, to fit the camera's delay."""


SETTINGS = MapSettings()

# The fit counts in decimetres, in which weights and misses are of like size.
_UNIT = 0.1


def fit_map(surface: Surface, joints: Floats, sightings: Floats) -> HandMap:
    """Fit a map, and with it the delay by which a camera's stamps often run late.

    `joints` is (n, 1 + joints): a time in seconds, and a pose. `sightings` is (m, 3): a time, and
    the hand's x and y in metres. Raises InputError if the sightings make no map.
    """
    if len(sightings) < SETTINGS.fewest_sightings:
        raise InputError(
            f"The camera saw the hand {len(sightings)} times, and a map needs "
            f"{SETTINGS.fewest_sightings}. Babble for longer, with the hand's mark in view."
        )
    sightings = sightings[:: -(-len(sightings) // SETTINGS.most_sightings)]
    times, places = sightings[:, 0], sightings[:, 1:]
    inside = _inside(places)
    path = surface.coordinates(joints[:, 1:])

    def at(delay: float) -> Floats:
        return interpolate(times - delay, joints[:, 0], path)

    width = path.shape[1] + 1
    inner, outer = (width, SETTINGS.hidden_units), (SETTINGS.hidden_units + width, 2)

    def pack(to_hidden: Floats, to_place: Floats, delay: float) -> Floats:
        return np.concatenate([to_hidden.ravel(), to_place.ravel(), [delay]])

    def unpack(flat: Floats) -> tuple[Floats, Floats, float]:
        to_hidden, to_place = np.split(flat[:-1], [width * SETTINGS.hidden_units])
        return to_hidden.reshape(inner), to_place.reshape(outer), flat[-1]

    # Phases and the linear path are free of decay.
    frequencies = np.indices(inner)[0] < width - 1
    decay = SETTINGS.decay * pack(frequencies, np.indices(outer)[0] < SETTINGS.hidden_units, 1)

    def residuals(flat: Floats) -> Floats:
        to_hidden, to_place, delay = unpack(flat)
        return np.append(predict(to_hidden, to_place, at(delay))[0] - places / _UNIT, decay * flat)

    def jacobian(flat: Floats) -> Floats:
        to_hidden, to_place, delay = unpack(flat)
        given = np.column_stack([at(delay), np.ones(len(times))])
        angles, slopes = given @ to_hidden, predict(to_hidden, to_place, given[:, :-1])[1]
        tick = SETTINGS.slope_seconds
        drift = (at(delay + tick) - at(delay - tick)) / (2 * tick)
        parts = (
            np.einsum("ni,nh,ho->noih", given, np.cos(angles), to_place[: SETTINGS.hidden_units]),
            np.einsum("nf,ok->nofk", np.hstack([np.sin(angles), given]), np.eye(2)),
            np.einsum("ni,nio->no", drift, slopes),
        )
        return np.vstack([np.hstack([p.reshape(places.size, -1) for p in parts]), np.diag(decay)])

    rng = np.random.default_rng(0)
    first = np.where(frequencies, rng.normal(0, 0.4, inner), rng.uniform(-np.pi, np.pi, inner))
    flat = pack(first, np.zeros(outer), 0)
    trusted = inside
    weights = np.append(np.repeat(trusted, 2), np.ones(len(flat)))
    for _ in range(SETTINGS.rounds):
        flat = least_squares(
            lambda flat, weights: weights * residuals(flat),
            flat,
            lambda flat, weights: weights[:, None] * jacobian(flat),
            method="lm",
            x_scale=1.0,
            max_nfev=SETTINGS.evaluations,
            args=(weights,),
        ).x
        misses = _UNIT * np.hypot(*residuals(flat)[: places.size].reshape(-1, 2).T)
        trusted = inside | (misses < SETTINGS.agreement)
        # Sightings of a half-hidden mark count less, and small weights are driven to zero.
        weights = (1 + (residuals(flat) / SETTINGS.outlier) ** 2) ** -0.25
        weights[: places.size] *= np.repeat(trusted, 2)
    to_hidden, to_place, delay = unpack(flat)
    error = float(np.sqrt(np.mean(misses[trusted] ** 2)))
    if not error < SETTINGS.worst_error:
        raise InputError(
            f"The joints explain the hand's place only to {1000 * error:.0f} mm. "
            "Check that the camera stood still, and that nothing else has the mark's colour."
        )
    return HandMap(surface, to_hidden, _UNIT * to_place, at(delay)[trusted], places[trusted], error)


def _inside(places: Floats) -> Flags:
    """Whether each sighting is away from the rim of them all."""
    if np.linalg.eigvalsh(np.cov(places.T))[0] >= SETTINGS.least_spread**2:
        inside = beyond_hull(places, places) < -SETTINGS.rim
        if inside.sum() >= SETTINGS.fewest_sightings / 2:
            return inside
    raise InputError("The mark hardly moved with the arm. Is it the one on the hand?")
