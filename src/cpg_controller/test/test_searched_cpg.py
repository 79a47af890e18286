"""A CPG from a search drives a program on the robot."""

from dataclasses import replace

import numpy as np
import pytest

from cpg_controller.network import REST, Network
from cpg_controller.paper import cma
from cpg_controller.paper.tasks import POSITION
from cpg_controller.program import load, save
from cpg_controller.robot.training import train
from ff_model.errors import InputError

# The arm has two motor units, and the CPG's eight come next.
OWN, CONTROLLER = np.s_[2:10], np.s_[10:]


@pytest.fixture(scope="module")
def cpg():
    return cma.evolve(POSITION, np.random.default_rng(0), generations=10).cpgs[0]


@pytest.fixture(scope="module")
def driven(babble, task, cpg):
    return train(task, babble("arm")[2], cpg=cpg)


def test_its_file_presses_the_buttons_at_any_shift(driven, task, tmp_path):
    save(driven, tmp_path / "p.npz")
    program = load(tmp_path / "p.npz")
    for shift in np.random.default_rng(0).uniform(-0.02, 0.02, (8, 2)):
        hands = program.surface.chain.hand(program.poses(program.trajectory(shift), task.times))
        assert np.linalg.norm(hands[:, :2] - task.places - shift, axis=1).max() < 0.004


def test_without_its_controller_the_cpg_runs_as_it_was_found(driven, cpg):
    cut = replace(driven.network, parameters=driven.network.parameters.copy())
    cut.weights[CONTROLLER, OWN] = 0
    alone = cpg.run(np.array(REST), np.zeros(0), 50)
    assert cut.run(driven.start, np.ones(2), 50)[:, OWN] == pytest.approx(alone)


def test_the_arm_hears_nothing_but_the_cpg(driven):
    to_motors = np.vstack([driven.network.weights, driven.network.input_weights])[:, :2]
    assert np.flatnonzero(to_motors.any(axis=1)).tolist() == list(range(2, 10))


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        (np.ones((12, 8)), "no inputs"),
        (np.ones((3, 10, 8)), "one network"),
        (np.ones(8), "one network"),
        (np.ones((102, 100)), "1 to 64 units"),
        (np.zeros((10, 8)), "time constants"),
        (np.full((10, 8), np.inf), "finite"),
    ],
)
def test_other_networks_are_refused(babble, task, parameters, cause):
    with pytest.raises(InputError, match=cause):
        train(task, babble("arm")[2], cpg=Network(parameters))
