import numpy as np
import pytest

from ff_model.data.recording import Recording
from ff_model.learning.training import train

CORNERS = {"home": (0.0, 0.0), "east": (1.0, 0.0), "north": (0.0, 1.0), "far": (1.0, 1.0)}
ROUTES = {
    "square": "east far north home",
    "there and back": "east home east home",
    "zigzag": "north home east far north home",
}


def _visit(name, corners, seed=0):
    rng = np.random.default_rng(seed)
    points, cuts = [np.zeros(2)], []
    for corner in corners.split():
        start = points[-1]
        cuts.append(len(points) - 1)
        t = np.linspace(0, 1, rng.integers(14, 20))[1:, None]
        points.extend(start + (1 - np.cos(np.pi * t)) / 2 * (CORNERS[corner] - start))
    values = np.array(points) + rng.normal(0, 0.002, (len(points), 2))
    return Recording(name, 10.0, ("a", "b"), values), cuts


@pytest.fixture(scope="session")
def visit():
    """Makes a recording of smooth moves between named corners, and its true cuts."""
    return _visit


@pytest.fixture(scope="session")
def lessons():
    return [_visit(name, route, seed)[0] for seed, (name, route) in enumerate(ROUTES.items())]


@pytest.fixture(scope="session")
def model(lessons):
    return train(lessons)
