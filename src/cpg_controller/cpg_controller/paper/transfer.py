"""CPGs from a simpler task, and how fast a population learns."""

from dataclasses import dataclass

import numpy as np

from cpg_controller.network import Network
from cpg_controller.paper.learners import CPG_UNITS, RATE, Learners, with_controllers
from cpg_controller.paper.tasks import CONSTANT, MillerTask
from ff_model.arrays import Floats, Integers

TARGET_MISS = 0.05

# A CPG learns the simpler task to this miss, tested every 50 trials, or for 20,000 at most.
_GOOD_ENOUGH_MISS = 0.02
_SOURCE_TRIALS, _SOURCE_CHECK = 20_000, 50
_FINEST_CHECK, _CHECK_SHARE = 10, 0.03


def untrained_cpgs(rng: np.random.Generator, count: int) -> Network:
    """Random networks of a CPG's size."""
    return Network.random(CPG_UNITS, 0, rng, count)


def transferred_cpgs(rng: np.random.Generator, count: int) -> tuple[Network, Floats]:
    """Networks trained at one speed and position until good enough, and the trials each took."""
    learners = Learners(untrained_cpgs(rng, count), CONSTANT, rng)
    kept, trials, waiting = learners.networks, np.zeros(count), np.ones(count, bool)
    while waiting.any() and trials.max() < _SOURCE_TRIALS:
        learners.learn(_SOURCE_CHECK)
        kept.parameters[waiting] = learners.networks.parameters[waiting]
        trials[waiting] += _SOURCE_CHECK
        waiting &= learners.miss() > _GOOD_ENOUGH_MISS
    return kept, trials


@dataclass(frozen=True)
class Curves:
    """`misses` is (learners, len(trials)): the test miss after that many trials."""

    trials: Integers
    misses: Floats

    def trials_to(self, miss: float = TARGET_MISS) -> Floats:
        """When each learner first tested that well. Infinite if it never did."""
        return np.where(self.misses <= miss, self.trials, np.inf).min(axis=1)


def learning_curves(learners: Learners, trials: int) -> Curves:
    """Test every 10 trials, and later whenever about 3% more have been run."""
    done, misses = [0], [learners.miss()]
    while done[-1] < trials:
        more = _FINEST_CHECK * max(1, int(_CHECK_SHARE * done[-1] / _FINEST_CHECK))
        done.append(min(trials, done[-1] + more))
        learners.learn(done[-1] - done[-2])
        misses.append(learners.miss())
    return Curves(np.array(done), np.transpose(misses))


def try_cpgs(
    cpgs: Network,
    task: MillerTask,
    rng: np.random.Generator,
    count: int,
    trials: int,
    rate: float = RATE,
) -> Curves:
    """The curves of `count` fresh controllers, with one CPG for all or with one each."""
    networks = with_controllers(cpgs, task, rng, count)
    return learning_curves(Learners(networks, task, rng, rate, cpgs.units), trials)
