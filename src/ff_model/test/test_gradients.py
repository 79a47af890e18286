import os
import subprocess
import sys

import numpy as np
import pytest
import torch

from ff_model.errors import InputError
from ff_model.nn import JordanNetwork
from ff_model.rnn import kernels, reference
from ff_model.rnn.network import (
    Batch,
    JordanWeights,
    RnnInputs,
    Sizes,
    new_transposed,
    unpadded,
    zero_weights,
)
from ff_model.rnn.trainer import Trainer

SIZES = [Sizes(8, 8, 4, 20), Sizes(1, 0, 0, 1), Sizes(5, 6, 0, 10), Sizes(19, 21, 17, 49)]
LENGTHS = [1, 30, 7, 8, 9, 16, 17, 3, 12, 12, 2]


def problem(sizes):
    rng = np.random.default_rng(1)
    network = JordanWeights(
        sizes, rng.uniform(0, 1, sizes.state), rng.uniform(0.1, 0.5, sizes.state)
    )
    network.randomise(rng)
    for values in unpadded(network.weights, sizes).values():
        values += rng.normal(0, 0.1, values.shape)
    sequences = [
        RnnInputs(
            observed=rng.normal(size=(n, sizes.state)),
            teacher_forcing=rng.choice([0, 0.3, 1], (n, sizes.state), p=[0.6, 0.2, 0.2]),
            bias=rng.normal(size=(n, sizes.bias)),
            time_scale_factor=rng.uniform(0.5, 1.5, n),
        )
        for n in LENGTHS
    ]
    return network, sequences, rng


def leaves(arrays):
    return {k: torch.tensor(v, dtype=torch.float64, requires_grad=True) for k, v in arrays.items()}


def assert_close(ours, theirs):
    expected = theirs.detach().numpy()
    np.testing.assert_allclose(ours, expected, atol=2e-4 * np.abs(expected).max(initial=1))


@pytest.mark.parametrize("sizes", SIZES, ids=str)
def test_predictions_and_all_gradients_match_autograd(sizes):
    network, sequences, rng = problem(sizes)
    upstream = [rng.normal(size=(n, sizes.state)) for n in LENGTHS]
    arrays, inputs = leaves(network.arrays()), [leaves(vars(sequence)) for sequence in sequences]
    expected = [reference.forward(arrays, **each) for each in inputs]
    sum((p * torch.tensor(u)).sum() for p, u in zip(expected, upstream, strict=True)).backward()

    batch = Batch(sizes, sequences)
    transposed = new_transposed(sizes)
    gradient = zero_weights(sizes)
    trace = batch.new_trace()
    deltas = batch.new_deltas(trace, with_bias=True)
    packed, bias_gradient = batch.pack(upstream), np.zeros_like(batch.inputs.bias)
    kernels.transpose(network.weights, network.units, transposed)
    for first, last in batch.blocks:
        kernels.forward(network.weights, network.units, batch.inputs, first, last, trace)
        deltas.predicted[: last - first] = packed[first:last]
        kernels.backward(
            transposed, network.units, batch.inputs, first, last, trace, deltas, gradient
        )
        bias_gradient[first:last] = deltas.bias[: last - first]

    for ours, theirs in zip(network.run(sequences), expected, strict=True):
        assert_close(ours, theirs)
    for name, ours in unpadded(gradient, sizes).items():
        assert_close(ours, arrays[name].grad)
    for rows, each in zip(batch.rows, inputs, strict=True):
        assert_close(bias_gradient[rows, : sizes.bias], each["bias"].grad)


@pytest.mark.parametrize("sizes", SIZES, ids=str)
def test_descent_matches_autograd_and_adamw_with_missing_targets(sizes):
    network, sequences, rng = problem(sizes)
    targets = [rng.normal(size=(n, sizes.visible)) for n in LENGTHS]
    targets[1][3:9, 0] = np.nan
    arrays, inputs = leaves(network.arrays()), [leaves(vars(sequence)) for sequence in sequences]
    errors = torch.cat(
        [
            (
                reference.forward(arrays, **each)[:, : sizes.visible]
                - torch.tensor(np.nan_to_num(target))
            )[np.isfinite(target)]
            for each, target in zip(inputs, targets, strict=True)
        ]
    )
    (errors.square().sum() / 2).backward()
    torch.optim.AdamW([arrays[name] for name in sizes.shapes], lr=0.01, weight_decay=0.5).step()

    trainer = Trainer(network, sequences, targets, rng, decay=0.5, learn_context=True)
    assert trainer.update(np.array([0.01])) == pytest.approx(errors.square().mean().item(), 1e-4)
    for name, ours in unpadded(trainer.gradient, sizes).items():
        assert_close(ours, arrays[name].grad)
        clear = np.abs(ours) > 1e-3 * np.abs(trainer.gradient.flat).max()
        assert_close(network.arrays()[name][clear], arrays[name][clear])
    starts = torch.stack([each["observed"].grad[0, sizes.visible :] for each in inputs])
    assert_close(trainer.context_gradient, starts)


@pytest.mark.parametrize("sizes", SIZES, ids=str)
def test_the_torch_module_matches_autograd(sizes):
    network, _, rng = problem(sizes)
    given = {
        "start": rng.normal(size=(11, sizes.state)),
        "bias": rng.normal(size=(11, 9, sizes.bias)),
    }
    time_scale_factor, upstream = (
        torch.tensor(rng.uniform(0.5, 1.5, (11, 9, n))) for n in (1, sizes.state)
    )
    arrays, theirs, ours = leaves(network.arrays()), leaves(given), leaves(given)
    teacher_forcing = torch.zeros(9, 1, 1, dtype=torch.float64)
    teacher_forcing[0] = 1
    observed, bias = theirs["start"].expand(9, -1, -1), theirs["bias"].swapaxes(0, 1)
    expected = reference.forward(
        arrays, observed, teacher_forcing, bias, time_scale_factor[..., 0].T
    ).swapaxes(0, 1)
    module = JordanNetwork(network)
    predicted = module(**ours, time_scale_factor=time_scale_factor[..., 0])
    ((expected + predicted) * upstream).sum().backward()

    assert_close(predicted.detach(), expected)
    for name, leaf in (ours | dict(module.named_parameters())).items():
        assert_close(leaf.grad, (theirs | arrays)[name].grad)


def test_the_torch_module_learns_under_a_torch_optimiser():
    module = JordanNetwork.random(visible=1, context=2, bias=1, hidden=8)
    bias = torch.tensor([1.0, -1.0])[:, None, None].expand(2, 20, 1)
    target = bias[..., 0] * torch.linspace(0.05, 1, 20)
    optimiser = torch.optim.Adam(module.parameters(), lr=0.01)
    for _ in range(200):
        optimiser.zero_grad()
        loss = (module(torch.zeros(2, 3), bias)[..., 0] - target).abs().mean()
        loss.backward()
        optimiser.step()
    assert loss < 0.03
    with pytest.raises(InputError, match=r"start must be \(batch, 3\)"):
        module(torch.zeros(2, 1), bias)


def test_a_missing_observation_is_replaced_by_the_prediction():
    network, sequences, _ = problem(SIZES[0])
    sequence = sequences[1]
    sequence.teacher_forcing[5] = 0
    closed = network.run([sequence])[0]
    sequence.teacher_forcing[5], sequence.observed[5] = 1, np.nan
    np.testing.assert_array_equal(network.run([sequence])[0], closed)


@pytest.mark.parametrize(("cpu", "features"), [("haswell", "+avx2,+fma"), ("x86-64", "+sse2")])
@pytest.mark.slow
def test_gradients_hold_without_avx512(cpu, features):
    chosen = ["-q", "-p", "no:cacheprovider", __file__, "-k", "autograd"]
    environment = os.environ | {"NUMBA_CPU_NAME": cpu, "NUMBA_CPU_FEATURES": features}
    script = (
        "import sys, pytest, ff_model.rnn.vector as vector; assert vector.LANES == 8; "
        "sys.exit(pytest.main(sys.argv[1:]))"
    )
    subprocess.run([sys.executable, "-c", script, *chosen], env=environment, check=True)
