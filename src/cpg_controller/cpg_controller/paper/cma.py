"""The default search for CPGs: CMA-ES, on the same measure as the paper's genetic algorithm."""

import numpy as np
from cmaes import CMA

from cpg_controller.network import REST, SHORTEST_TIME_CONSTANT, Network
from cpg_controller.paper.genetic import Search, evaluate
from cpg_controller.paper.learners import CPG_UNITS
from cpg_controller.paper.tasks import MillerTask
from ff_model.arrays import Floats

POPULATION, GENERATIONS, TRIALS = 80, 400, 150

_FIRST_SPREAD = 0.7
# What a step of 1 in the search space changes a weight, a bias and a time constant by.
_WEIGHT_SCALE, _BIAS_SCALE, _TIME_SCALE = 3.0, 1.5, 0.5


def decode(points: Floats) -> Network:
    """CPGs from points of the search space, in which a step of 1 matters alike on every axis.

    A bias counts from the one that balances its unit's weights at rest. Without that, nearly
    every change of a weight would saturate a unit.
    """
    cpgs = Network(points.reshape(-1, CPG_UNITS + 2, CPG_UNITS).copy())
    cpgs.weights[:] *= _WEIGHT_SCALE
    cpgs.bias[:] = _BIAS_SCALE * cpgs.bias - REST * cpgs.weights.sum(axis=1)
    cpgs.time_constants[:] = SHORTEST_TIME_CONSTANT + _TIME_SCALE * np.abs(1 + cpgs.time_constants)
    return cpgs


def evolve(
    task: MillerTask, rng: np.random.Generator, generations: int = GENERATIONS, trials: int = TRIALS
) -> Search:
    """One run. Its first CPG is the distribution's mean, since the best sample may be luck."""
    origin, history = np.zeros(CPG_UNITS * (CPG_UNITS + 2)), []
    seed = int(rng.integers(2**31))
    optimiser = CMA(origin, _FIRST_SPREAD, seed=seed, population_size=POPULATION)
    for _ in range(generations):
        points = np.array([optimiser.ask() for _ in range(POPULATION)])
        misses = evaluate(decode(points), task, rng, trials)
        optimiser.tell(list(zip(points, misses, strict=True)))
        history.append(float(misses.min()))
    return Search(decode(np.vstack([optimiser.mean, points[misses.argsort()]])), history)
