import numpy as np
import pytest

from cpg_controller.network import Network
from cpg_controller.paper import arm, cma, forward_model, genetic, learners, transfer
from cpg_controller.paper.learners import AdamLearners, Learners
from cpg_controller.paper.tasks import SPEED
from cpg_controller.paper.transfer import learning_curves, try_cpgs
from cpg_controller.rhythm import Rhythm, classify


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_the_forward_model_is_near_the_arm_and_can_be_trained_again(rng):
    commands = rng.random((500, arm.COMMANDS))
    for model, bound in ((forward_model.shipped(), 0.004), (forward_model.train(120), 0.05)):
        assert model.to_hidden.shape == (5, 20)
        assert np.linalg.norm(model.hand(commands) - arm.hand(commands), axis=1).mean() < bound


def test_a_transferred_cpg_speeds_up_task_1_and_a_blind_net_fails_it(rng):
    networks = learners.random_networks(SPEED, rng, 16)
    random, blind = (
        learning_curves(Learners(networks, SPEED, rng, blind=each), 4000) for each in (False, True)
    )
    transferred = try_cpgs(transfer.transferred_cpgs(rng, 16)[0], SPEED, rng, 16, 4000, rate=2.8)
    adam = learning_curves(AdamLearners(networks, SPEED, rng, 0.06), 600)
    assert 2 * np.median(transferred.trials_to()) < np.median(random.trials_to()) < 4000
    assert np.median(adam.trials_to()) < 600
    assert blind.misses.min() > 0.15


def test_the_default_search_reaches_its_target_on_task_1_in_half_its_generations(rng):
    best = cma.evolve(SPEED, rng, generations=200).cpgs[0]
    assert np.median(try_cpgs(best, SPEED, rng, 32, 200).trials_to()) <= 200


def test_gray_codes_span_the_papers_ranges_in_even_steps():
    numbers = np.arange(1024)
    codes = ((numbers ^ numbers >> 1)[:, None] >> np.arange(10)[::-1] & 1).astype(bool)
    cpgs = genetic.decode(np.tile(codes, 80))
    assert cpgs.weights[:, 3, 5] == pytest.approx(np.linspace(-16, 16, 1024))
    assert cpgs.time_constants[:, 2] == pytest.approx(np.linspace(0.5, 5.5, 1024))


def test_breeding_crosses_at_the_papers_rate_and_keeps_the_best(rng):
    strings = np.repeat(np.arange(4000) % 2 == 0, 800).reshape(4000, 800)
    misses = rng.random(4000)
    children = genetic.breed(strings, misses, rng)
    assert (children[0] == strings[misses.argmin()]).all()
    # Half of the pairs are of unlike parents, and only there does a crossing show.
    assert (children[:, 0] != children[:, -1]).mean() == pytest.approx(0.6 / 2, abs=0.03)


def test_the_genetic_algorithm_improves_learning(rng):
    history = genetic.evolve(SPEED, rng, generations=15).history
    assert history[-1] < 0.8 * history[0]


def pair(self_weight, coupling, bias=0.0):
    """Two units that chase each other. At rest they pass a Hopf point near a self-weight of 4."""
    weights = np.array([[self_weight, coupling], [-coupling, self_weight]])
    return np.vstack([weights, [0.05 + bias, 0] - weights.sum(axis=0) / 2, [2, 2]])


def test_rhythms_are_told_apart():
    examples = {
        Rhythm.OSCILLATOR: [pair(5, 4), pair(4.5, 1.5)],
        Rhythm.NEAR_OSCILLATOR: [pair(3.4, 4, bias=0.5), pair(5, 4, bias=2.2)],
        Rhythm.DAMPED: [pair(0, 1), pair(12, 0), pair(5, 4, bias=6)],
    }
    for rhythm, parameters in examples.items():
        assert classify(Network(np.array(parameters))) == [rhythm] * len(parameters)
