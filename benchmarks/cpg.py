"""One learner's trial of distal learning against eager torch, and the paper's whole GA run."""

import time

import numpy as np
import torch

from benchmarks.timing import race
from cpg_controller.network import SHORTEST_TIME_CONSTANT, TIME_CONSTANT, plastic_parameters
from cpg_controller.paper import genetic, reference
from cpg_controller.paper.learners import CPG_UNITS, RATE, Learners, with_controllers
from cpg_controller.paper.tasks import SPEED
from cpg_controller.paper.transfer import untrained_cpgs
from ff_model.rnn.vector import LANES


def run() -> dict[str, float]:
    """Microseconds for one learner's trial of Task 1, the longer one, with its update."""
    torch.set_num_threads(1)
    rng, count = np.random.default_rng(0), genetic.POPULATION
    networks = with_controllers(untrained_cpgs(rng, count), SPEED, rng, count)
    learners = Learners(networks, SPEED, rng, frozen_units=CPG_UNITS)
    parameters = torch.tensor(networks.parameters, dtype=torch.float32, requires_grad=True)
    rates = torch.tensor(RATE * plastic_parameters(networks, CPG_UNITS), dtype=torch.float32)

    def eager_trial() -> None:
        conditions = torch.from_numpy(SPEED.draw(rng, 1, count)[0].T)
        error = reference.distal_error(parameters, SPEED, conditions)
        (gradient,) = torch.autograd.grad(error, parameters)
        with torch.no_grad():
            parameters.addcmul_(rates, gradient, value=-1)
            parameters[:, TIME_CONSTANT].clamp_(min=SHORTEST_TIME_CONSTANT)

    # The GA runs all the trials of an evaluation in one call, and so does this.
    seconds = race({"ffmodel": lambda: learners.learn(genetic.TRIALS), "eager": eager_trial})
    ours, eager = seconds["ffmodel"] / genetic.TRIALS / count, seconds["eager"] / count
    began = time.perf_counter()
    genetic.evolve(SPEED, rng)
    return {
        "vector_lanes": LANES,
        "ffmodel_us": round(1e6 * ours, 3),
        "torch_eager_us": round(1e6 * eager, 1),
        "ratio": round(eager / ours, 1),
        "ga_seconds": round(time.perf_counter() - began, 1),
    }
