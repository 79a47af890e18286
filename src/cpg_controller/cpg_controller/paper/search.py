"""One whole search for a CPG, and the test of what it found."""

from typing import NamedTuple

import numpy as np

from cpg_controller.network import Network
from cpg_controller.paper import cma, genetic
from cpg_controller.paper.tasks import TASKS
from cpg_controller.paper.transfer import try_cpgs
from cpg_controller.rhythm import Rhythm, classify

_TEST_CONTROLLERS, _TEST_TRIALS = 32, 10_000


class TestedCpg(NamedTuple):
    """The best CPG of a search. `trials` is the median that fresh controllers need with it."""

    cpg: Network
    rhythm: Rhythm
    trials: float


def search_once(task: str, method: str, seed: int) -> TestedCpg:
    """Search on `task1` or `task2`, by `cma` or `ga`."""
    chosen, rng = next(each for each in TASKS if each.name == task), np.random.default_rng(seed)
    best = {"cma": cma, "ga": genetic}[method].evolve(chosen, rng).cpgs[:1]
    curves = try_cpgs(best[0], chosen, rng, _TEST_CONTROLLERS, _TEST_TRIALS)
    return TestedCpg(best[0], classify(best)[0], float(np.median(curves.trials_to())))
