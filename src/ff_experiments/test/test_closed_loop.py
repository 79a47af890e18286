"""Switching and situated behaviour, with the physics and the camera."""

import numpy as np
import pytest

from ff_experiments import situations
from ff_experiments.bench import CHEAP, NOISY, Bench
from ff_experiments.paper_task import LEFT, RIVALS
from ff_experiments.switching_task import FIRST, learn_rivals, run_trial, teach
from ff_model.control.expectations import Expectations
from ff_model.errors import InputError
from ff_model.planning.working_memory import WorkingMemory
from ff_model.rnn.regression import Rule


@pytest.fixture(scope="module")
def model():
    return learn_rivals(0)


@pytest.mark.parametrize("flaws", [NOISY, CHEAP])
def test_moving_the_object_switches_once_soon_and_without_a_jump(model, flaws):
    trials = [run_trial(model, flaws, 0, phase) for phase in (0.1, 0.4, 0.8)]
    assert [trial.switches for trial in trials] == [1, 1, 1]
    _, median, longest = sorted(trial.lag for trial in trials)
    assert median <= 10
    assert longest <= 20
    assert max(trial.largest_step for trial in trials) < 0.1


def test_glitches_and_a_hidden_object_change_nothing(model):
    trial = run_trial(model, CHEAP, 0, None)
    assert (trial.switches, trial.stopped) == (0, "")


@pytest.mark.parametrize(("k_top", "switches"), [(0.004, 1), (0.2, 0)])
def test_the_papers_rule_switches_unless_it_is_too_stiff(model, k_top, switches):
    rule = Rule(k_top, 0.1, 0.005, 6, 0.01, 0.9)
    assert run_trial(model, NOISY, 0, 0.25, rule).switches == switches


def test_it_stops_without_moving_if_only_an_unnamed_behaviour_fits(model):
    bench, known = Bench(), Expectations.of(model)
    bench.table.place_object(*LEFT)
    home = bench.hand
    with pytest.raises(InputError, match=r"object_y is far from .* would fit .*curve"):
        list(bench.perform(model, known, WorkingMemory(model, known, [FIRST])))
    assert np.linalg.norm(bench.hand - home) < 0.005


@pytest.mark.parametrize("shove", [False, True])
def test_after_a_hand_lets_go_it_neither_races_nor_skips_its_path(model, shove):
    lesson = teach(RIVALS, 1)[1]
    ours = situations.disturb(model, lesson, "ffmodel", shove, 10)
    assert (ours["later_speed_over_taught"] < 1.2, ours["path_missed_mm"] < 15) == (True, True)
    assert ours["spring_back_rad"] < 0.2
    assert situations.disturb(model, lesson, "replay", shove, 10)["later_speed_over_taught"] > 1.3


def test_it_pushes_the_object_in_places_that_it_never_saw():
    model, takes = situations.learn_pushing(0)
    misses = {
        who: [situations.push_elsewhere(model, takes, who, seed)["miss_mm"] for seed in range(3)]
        for who in situations.CONTROLLERS
    }
    assert max(misses["ffmodel"]) < 20 < max(misses["replay"])
