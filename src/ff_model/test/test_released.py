"""Models that a release wrote must open whole, and move as they did then."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import ff_model

RELEASED = Path(__file__).resolve().parents[4] / "shared" / "released" / "cfa22bf"
PROGRAM = RELEASED / "tap_round.npz"
ROLLOUTS = [("model", name, name) for name in ("curve", "seq1", "seq5", "twice")]

pytestmark = pytest.mark.skipif(not RELEASED.is_dir(), reason="../shared/released is absent")


@pytest.mark.parametrize(
    ("file", "name", "rollout"), [*ROLLOUTS, ("paper-recipe", "seq4", "paper-recipe-seq4")]
)
def test_a_released_model_moves_as_it_did_also_once_saved_again(file, name, rollout, tmp_path):
    ff_model.save(ff_model.load(RELEASED / f"{file}.npz"), tmp_path / "again.npz")
    model = ff_model.load(tmp_path / "again.npz")
    then = np.loadtxt(RELEASED / "rollouts" / f"{rollout}.csv", delimiter=",", skiprows=1)[:, 1:]
    now = model.generate(name).values
    assert now.shape == then.shape
    misses = np.abs(now - then) / (2 * model.scaling.half_range)
    assert misses.max() < 0.03


def test_a_released_model_keeps_its_programs_and_now_follows_its_object():
    model = ff_model.load(RELEASED / "model.npz")
    assert [program.content for program in model.programs.values()] == [PROGRAM.read_bytes()]
    assert all(np.isfinite(model.generate(name).values[-1]).all() for name in model.behaviours)
    assert model.skill("seq4").follows_things
    assert [outcome.handling.pushed for outcome in model.skill("seq4").task.outcomes] == [True]


def pointing_at(path, folder):
    """The released model in a folder, with the whole path of its program as that release had it."""
    arrays = dict(np.load(RELEASED / "model.npz"))
    description = json.loads(arrays["description"].item())
    description["programs"][0]["path"] = str(path)
    np.savez(folder / "model.npz", **arrays | {"description": json.dumps(description)})
    return folder / "model.npz"


@pytest.mark.parametrize("place", ["old/programs", "new/programs", "new"])
def test_a_released_model_takes_in_its_program_also_if_they_moved_together(place, tmp_path):
    for folder in ("old/programs", "new/programs"):
        (tmp_path / folder).mkdir(parents=True)
    path = pointing_at(tmp_path / "old/programs" / PROGRAM.name, tmp_path / "new")
    # Saved while its program is missing, it still knows where to look.
    ff_model.save(ff_model.load(path), path)
    program_file = Path(shutil.copy(PROGRAM, tmp_path / place))
    ff_model.save(ff_model.load(path), path)
    program_file.unlink()
    (program,) = ff_model.load(path).programs.values()
    assert (program.path, program.content) == (PROGRAM.name, PROGRAM.read_bytes())


def test_a_file_that_is_no_program_is_never_taken_in(tmp_path):
    model = ff_model.load(pointing_at(RELEASED / "hand-map.npz", tmp_path))
    assert [program.content for program in model.programs.values()] == [b""]


@pytest.mark.parametrize("left", [["seq4"], ["tap", "twice"], ["curve", "seq2", "tap"]])
def test_what_is_left_of_a_released_model_moves_as_before(left, tmp_path):
    model = ff_model.load(RELEASED / "model.npz")
    ff_model.save(ff_model.remove(model, [*model.behaviours.keys() - left]), tmp_path / "m.npz")
    smaller = ff_model.load(tmp_path / "m.npz")
    for name in left:
        now, before = (each.generate(name).values for each in (smaller, model))
        np.testing.assert_allclose(now, before, atol=1e-3)
