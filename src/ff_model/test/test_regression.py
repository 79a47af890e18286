"""Eq. 1 to 5 against the paper's formulas, written out on its scale of 0 to 1."""

import numpy as np
import pytest
import torch

from ff_model.rnn import reference, regression, single
from ff_model.rnn.network import JordanWeights, RnnInputs, Sizes
from ff_model.rnn.regression import Rule

RULE = Rule(k_top=0.05, k_bp=0.3, k_nb=0.2, span=6, epsilon=0.1, eta=0.9)
SIZES, STEPS, ZETA = Sizes(5, 6, 3, 21), 17, 0.1


@pytest.mark.parametrize("future", [0, 4])
@pytest.mark.parametrize("module", [regression, single])
def test_the_bias_follows_the_papers_equations(module, future):
    rng = np.random.default_rng(0)
    network = JordanWeights(SIZES, np.zeros(SIZES.state), np.ones(SIZES.state))
    network.randomise(rng)
    network.weights.from_hidden[:] *= 5
    observed, teacher_forcing = (
        rng.normal(size=(STEPS, SIZES.state)),
        np.zeros((STEPS, SIZES.state)),
    )
    teacher_forcing[0] = 1
    targets, top = rng.uniform(-1, 1, (STEPS, 5)), rng.choice([0.0, 1.0], (STEPS, 3))
    sequence = RnnInputs(observed, teacher_forcing, np.zeros((STEPS, 3)), np.ones(STEPS))
    ours = module.Regression(network, [sequence], [targets], 3, future=future)
    ours.biases.top_down[ours.batch.rows[0], :3] = 2 * top - 1
    ours.iterate(RULE, np.full(8, ZETA))

    arrays = {name: torch.tensor(a, dtype=torch.float64) for name, a in network.arrays().items()}
    rho, move, seen = np.zeros((STEPS, 3)), 0, STEPS - future
    for _ in range(8):
        p = torch.tensor(1 / (1 + np.exp(-rho / ZETA)), requires_grad=True)
        inputs = (
            torch.tensor(observed),
            torch.tensor(teacher_forcing),
            2 * p - 1,
            torch.ones(STEPS),
        )
        misses = (reference.forward(arrays, *inputs)[:, :5] - torch.tensor(targets))[:seen] / 2
        delta = -torch.autograd.grad(misses.square().sum() / 2, p)[0].numpy()
        summed = np.array([delta[max(0, t - 3) : t + 4].sum(0) * (t < seen) for t in range(STEPS)])
        bend = np.diff(np.pad(rho, [(1, 1), (0, 0)], "edge"), n=2, axis=0)
        push = RULE.k_top * (top - 0.5) + RULE.k_bp * summed / RULE.span + RULE.k_nb * bend
        move = RULE.epsilon * push + RULE.eta * move
        rho = rho + move
    np.testing.assert_allclose(ours.found()[0], 2 / (1 + np.exp(-rho / ZETA)) - 1, atol=2e-4)
