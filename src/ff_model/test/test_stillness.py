"""Rest, waits, gaps and wide logs in training."""

import numpy as np
import pytest

from ff_model import Recording, train
from ff_model.data.sampler import Sampler
from ff_model.data.stillness import require_motion
from ff_model.errors import InputError
from ff_model.settings import Settings

QUICK = Settings(lower_updates=100, higher_updates=20)
RNG = np.random.default_rng(0)
UP = np.outer(0.5 - 0.5 * np.cos(np.linspace(0, np.pi, 20)), [1, 0.3])


@pytest.mark.parametrize(
    "values",
    [
        RNG.normal(0.5, 1e-5, (60, 3)),
        RNG.normal(0, 0.05, (60, 3)),
        [0, 0.7, 1.2] + 0.0015 * (RNG.random((60, 3)) < 0.1),
        2048 + np.repeat([[0, 0, 0], [1, 0, -2]], 30, axis=0),
    ],
)
def test_an_arm_at_rest_is_refused(values):
    with pytest.raises(InputError, match="Nothing moves in rest"):
        train([Recording.of("go", np.tile(UP, 2)[:, :3]), Recording.of("rest", values)])


@pytest.mark.parametrize(
    "names", [("joint1", "joint2", "clock"), ("elbow", "wrist", "temperature"), ("a", "b", "load")]
)
def test_an_arm_at_rest_is_refused_while_something_else_drifts(names):
    take = Recording("rest", 10.0, names, np.column_stack([0.5 + 0 * UP, 30 + 5 * UP[:, 0]]))
    with pytest.raises(InputError, match=f"but {names[2]}: the arm is at rest"):
        require_motion([take])
    require_motion([take.select(names[2:])])


def test_an_arm_at_rest_that_presses_is_learned_with_a_warning(caplog):
    values = np.vstack([UP, UP[::-1]]) * [0, 20]
    require_motion([Recording("press", 10.0, ("joint1", "force_z"), values)])
    assert "All that changes is force_z" in caplog.text


@pytest.mark.parametrize("values", [0.8 + UP / 50, np.sin(2.2 * np.arange(60))])
def test_a_small_motion_or_a_quick_rhythm_is_no_rest(values, caplog):
    require_motion([Recording.of("go", values)])
    assert not caplog.text


@pytest.mark.parametrize("seconds", [3, 10])
def test_a_wait_is_kept_or_else_told_of(seconds, caplog):
    idle, wait = np.zeros((80, 2)), np.tile(UP[-1], (10 * seconds, 1))
    model = train([Recording.of("pour", np.vstack([idle, UP, wait, UP[::-1], idle]))], QUICK)
    kept = np.sum(model.lessons[0].values[:, 0] > 0.99) >= 10 * seconds
    assert (kept, caplog.text.count("is shortened")) == ((True, 0) if seconds < 4 else (False, 1))


def test_a_long_gap_is_not_learned():
    values = np.vstack([UP, np.full((6000, 2), np.nan), 3 - UP])
    assert len(train([Recording.of("gap", values)], QUICK).lessons[0].values) < 60


@pytest.mark.slow
def test_a_wide_log_with_constants_and_jumps_converges_at_the_first_try():
    rng, time = np.random.default_rng(0), np.arange(150)[:, None] / 10
    joints = np.sin(time * rng.uniform(0.3, 1, 7) + rng.uniform(0, 6, 7))
    loads = np.repeat(rng.normal(10, 1, (30, 14)), 5, axis=0)
    errors = []
    log = Recording.of("wide", np.hstack([joints, loads, np.tile(rng.normal(0, 50, 60), (150, 1))]))
    model = train([log], progress=lambda done, error: errors.append(error))
    assert model.behaviour("wide").error < 0.002
    assert max(errors[len(errors) // 10 :]) < 0.25


def test_live_joints_are_unwrapped_but_a_gripper_or_degrees_are_not():
    sampler = Sampler(10)
    sampler.push_one(0, {"wrist": 3.1, "gripper": 0, "degrees": 0}, angles=True)
    sampler.push_one(0.1, {"wrist": -3.1, "gripper": 6, "degrees": 100}, angles=True)
    last = sampler.sample(np.array([1]), ["wrist", "gripper", "degrees"])[0]
    assert last == pytest.approx([2 * np.pi - 3.1, 6, 100])
