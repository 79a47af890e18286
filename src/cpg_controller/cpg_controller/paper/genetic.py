"""The paper's genetic algorithm, which selects CPGs for how well a controller learns with them.

The paper leaves selection and mutation open. Ours are tournaments of three with the best string
kept, and two flipped bits a string on average. A bias is coded as one more weight.
"""

from dataclasses import dataclass

import numpy as np

from cpg_controller.network import TIME_CONSTANT, Network
from cpg_controller.paper.learners import CPG_UNITS, Learners, with_controllers
from cpg_controller.paper.tasks import MillerTask
from ff_model.arrays import Flags, Floats

POPULATION, GENERATIONS, TRIALS = 100, 100, 400
BITS = 10
CROSSOVER_RATE = 0.6
WEIGHT_RANGE, TIME_CONSTANT_RANGE = (-16.0, 16.0), (0.5, 5.5)

_STRING_BITS = CPG_UNITS * (CPG_UNITS + 2) * BITS
_TOURNAMENT = 3
_FLIPS_PER_STRING = 2


@dataclass(frozen=True)
class Search:
    """The last generation, best first, and the least miss in each generation."""

    cpgs: Network
    history: list[float]


def decode(strings: Flags) -> Network:
    """The CPGs that strings of Gray codes stand for. A unit's parameters lie side by side."""
    codes = strings.reshape(-1, CPG_UNITS, CPG_UNITS + 2, BITS).swapaxes(1, 2)
    shares = np.logical_xor.accumulate(codes, axis=-1) @ 2 ** np.arange(BITS)[::-1] / (2**BITS - 1)
    parameters = np.interp(shares, (0, 1), WEIGHT_RANGE)
    parameters[:, TIME_CONSTANT] = np.interp(shares[:, TIME_CONSTANT], (0, 1), TIME_CONSTANT_RANGE)
    return Network(parameters)


def evaluate(
    cpgs: Network, task: MillerTask, rng: np.random.Generator, trials: int, controllers: int = 1
) -> Floats:
    """Each CPG's mean test miss, once `controllers` fresh ones have learned `trials` with it."""
    copies = Network(cpgs.parameters.repeat(controllers, axis=0))
    networks = with_controllers(copies, task, rng, len(copies.parameters))
    learners = Learners(networks, task, rng, frozen_units=CPG_UNITS)
    if trials:
        learners.learn(trials)
    return learners.miss().reshape(-1, controllers).mean(axis=1)


def breed(strings: Flags, misses: Floats, rng: np.random.Generator) -> Flags:
    """The next generation, from an even number of strings."""
    count, length = strings.shape
    rivals = rng.integers(count, size=(count, _TOURNAMENT))
    winners = rivals[np.arange(count), misses[rivals].argmin(axis=1)]
    parents = strings[winners].reshape(2, -1, length)
    crossing = rng.random(count // 2) < CROSSOVER_RATE
    cuts = np.where(crossing, rng.integers(1, length, count // 2), length)
    children = np.where(np.arange(length) < cuts[:, None], parents, parents[::-1])
    flips = rng.random(strings.shape) < _FLIPS_PER_STRING / length
    children = children.reshape(strings.shape) ^ flips
    children[0] = strings[misses.argmin()]
    return children


def evolve(
    task: MillerTask, rng: np.random.Generator, generations: int = GENERATIONS, trials: int = TRIALS
) -> Search:
    """One run. With 0 `trials` nothing learns, which is the control for the Baldwin effect."""
    strings, history = rng.random((POPULATION, _STRING_BITS)) < 0.5, []
    while True:
        misses = evaluate(decode(strings), task, rng, trials)
        history.append(float(misses.min()))
        if len(history) == generations:
            return Search(decode(strings[misses.argsort()]), history)
        strings = breed(strings, misses, rng)
