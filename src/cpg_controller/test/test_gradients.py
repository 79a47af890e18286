"""The kernels against torch's autograd on the same equations."""

import numpy as np
import pytest
import torch

from cpg_controller.network import Network, plastic_parameters
from cpg_controller.nn import CTRNN
from cpg_controller.paper import learners, reference, tasks
from cpg_controller.paper.learners import Learners
from cpg_controller.paper.transfer import untrained_cpgs
from ff_model.errors import InputError


def varied(network, rng):
    network.weights[:] *= 2
    network.time_constants[:] = rng.uniform(0.6, 3, network.time_constants.shape)
    return network


@pytest.mark.parametrize("task", [tasks.CONSTANT, *tasks.TASKS], ids=lambda task: task.name)
@pytest.mark.parametrize("frozen", [0, learners.CPG_UNITS])
def test_a_trial_descends_the_distal_gradient_and_leaves_the_cpg(task, frozen):
    rng, count, rate = np.random.default_rng(0), 19, 0.1
    if frozen:
        networks = learners.with_controllers(untrained_cpgs(rng, count), task, rng, count)
    else:
        networks = learners.random_networks(task, rng, count)
    networks, conditions = varied(networks, rng), task.draw(rng, 1, count)
    conditions[0, :, :2] = np.sign(conditions[0, :, :2])
    parameters = torch.tensor(networks.parameters, requires_grad=True)
    error = reference.distal_error(parameters, task, torch.tensor(conditions[0].T).double())
    expected = torch.autograd.grad(error, parameters)[0].numpy()

    population = Learners(networks, task, rng, rate, frozen)
    misses = population.run(conditions, learning=True)
    moved = (networks.parameters.astype(np.float32) - population.networks.parameters) / rate
    assert np.abs(expected[:, -1]).max() > 0.01
    assert moved == pytest.approx(expected * plastic_parameters(networks, frozen), abs=3e-5)
    assert not moved[:, :frozen, :frozen].any()
    assert not moved[:, networks.units :, :frozen].any()
    assert (2 * misses**2).sum() == pytest.approx(error.item(), rel=1e-4)


@pytest.mark.parametrize(("units", "batch", "centre"), [(3, 1, 0.0), (14, 21, 0.0), (25, 5, 0.5)])
def test_the_module_matches_autograd(units, batch, centre):
    rng = np.random.default_rng(units)
    network = Network(varied(Network.random(units, 2, rng, 1), rng).parameters[0], centre)
    inputs = torch.tensor(rng.normal(size=(batch, 17, 2)), requires_grad=True)
    start = torch.tensor(rng.random((batch, units)), requires_grad=True)
    upstream = torch.tensor(rng.normal(size=(batch, 17, units)))

    parameters = torch.tensor(network.parameters, requires_grad=True)
    drives = list((inputs @ parameters[units:-2] + parameters[-2]).unbind(1))
    expected = reference.run(parameters.expand(batch, -1, -1), start, drives, centre)[:, 1:]
    wanted = torch.autograd.grad((expected * upstream).sum(), (inputs, start, parameters))

    module = CTRNN(network)
    states = module(inputs, start)
    assert states.detach().numpy() == pytest.approx(expected.detach().numpy(), abs=5e-5)
    for _ in range(2):
        given = (inputs, start, *module.parameters())
        got = torch.autograd.grad((states * upstream).sum(), given, retain_graph=True)
        for ours, theirs in zip((*got[:2], torch.vstack(got[2:])), wanted, strict=True):
            assert ours.numpy() == pytest.approx(
                theirs.numpy(), abs=2e-4 * theirs.abs().max().item()
            )


def test_the_nodes_numpy_run_is_the_kernels():
    module, inputs = CTRNN.random(11, 2), np.array([0.3, -0.8])
    states = module(torch.tensor(inputs).expand(1, 30, 2))[0].detach().numpy()
    assert module.to_network().run(np.array(0.5), inputs, 30)[1:] == pytest.approx(states, abs=2e-5)


def test_the_module_names_a_wrong_shape():
    with pytest.raises(InputError, match=r"\(batch, steps, 2\), not \(4, 3\)"):
        CTRNN.random(5, 2)(torch.zeros(4, 3))
