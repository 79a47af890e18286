"""Models that a release wrote must open whole, and move as they did then."""

from pathlib import Path

import numpy as np
import pytest

import ff_model

RELEASED = Path(__file__).resolve().parents[4] / "shared" / "released" / "cfa22bf"
ROLLOUTS = [("model", name, name) for name in ("curve", "seq1", "seq5", "twice")]

pytestmark = pytest.mark.skipif(not RELEASED.is_dir(), reason="../shared/released is absent")


@pytest.mark.parametrize(
    ("file", "name", "rollout"), [*ROLLOUTS, ("paper-recipe", "seq4", "paper-recipe-seq4")]
)
def test_a_released_model_moves_as_it_did_also_once_saved_again(file, name, rollout, tmp_path):
    ff_model.save(ff_model.load(RELEASED / f"{file}.npz"), tmp_path / "again.npz")
    model = ff_model.load(tmp_path / "again.npz")
    then = np.loadtxt(RELEASED / "rollouts" / f"{rollout}.csv", delimiter=",", skiprows=1)[:, 1:]
    misses = np.abs(model.generate(name).values - then) / (2 * model.scaling.half_range)
    assert misses.max() < 0.03


def test_a_released_model_keeps_its_programs_and_now_follows_its_object():
    model = ff_model.load(RELEASED / "model.npz")
    assert [program.path for program in model.programs.values()] == ["tap_round.npz"]
    assert all(np.isfinite(model.generate(name).values[-1]).all() for name in model.behaviours)
    assert model.skill("seq4").aiming
    assert [outcome.handling.pushed for outcome in model.skill("seq4").task.outcomes] == [True]
