"""A link's mass and inertia, and an estimate where the file's are missing or absurd."""

from typing import NamedTuple

import numpy as np

from ff_description.chain import Floats
from ff_description.robot.settings import SETTINGS
from ff_description.robot.tree import Link

# A body's mass spreads over at least this share of its length.
_THINNEST = 1e-2


class Inertial(NamedTuple):
    """Kilograms, the (3,) centre of mass, and the (3, 3) inertia about it, in the link's frame."""

    mass: float
    centre: Floats
    inertia: Floats
    estimated: bool


def moments_of(mass: float, inertia: Floats, frame: Floats) -> Floats:
    """`Link.moments` of a body with this (3, 3) inertia about the origin of a (4, 4) frame."""
    moments = np.diag([0, 0, 0, float(mass)])
    moments[:3, :3] = np.trace(inertia) / 2 * np.eye(3) - inertia
    return frame @ moments @ frame.T


def inertial_of(link: Link) -> Inertial:
    """The file's values if a body of the link's size could have them, or else its solid box's."""
    points = np.vstack([part.points for part in link.parts] or [np.zeros(3)])
    low, high = points.min(axis=0), points.max(axis=0)
    sides = high - low if link.parts else np.full(3, SETTINGS.bare_size)
    mass, centre = link.moments[3, 3], (low + high) / 2
    # Shapes may leave out much of a link, such as its motor.
    size = max(float(np.linalg.norm(sides)), 2 * SETTINGS.bare_size) if link.parts else np.inf
    if SETTINGS.least_mass <= mass <= SETTINGS.greatest_density * size**3:
        stated = link.moments[:3, 3] / mass
        spread = link.moments[:3, :3] / mass - np.outer(stated, stated)
        least, *_, most = np.linalg.eigvalsh(spread)
        if np.linalg.norm(stated - centre) < size:
            centre = stated
            if least > 0 and (_THINNEST * sides.max()) ** 2 < most < size**2:
                return Inertial(mass, centre, _inertia(mass, spread), estimated=False)
    else:
        mass = max(SETTINGS.density * sides.prod(), SETTINGS.least_mass)
    return Inertial(mass, centre, _inertia(mass, np.diag(sides**2 / 12)), estimated=True)


def _inertia(mass: float, spread: Floats) -> Floats:
    return mass * (np.trace(spread) * np.eye(3) - spread)
