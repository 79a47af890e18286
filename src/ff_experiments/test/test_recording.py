"""One lesson gives a dataset, and that dataset teaches the task again."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import ff_model
from ff_description.robot.calibration import Motor
from ff_experiments.manipulation import evaluation, trials
from ff_experiments.manipulation.recording import Recorder
from ff_experiments.manipulation.teaching import INTO_BOWL, lessons
from ff_experiments.tasks.offline_arm import OfflineArm
from ff_model.policy import imagine
from ff_recordings import read_recordings


@pytest.mark.slow
def test_only_successes_are_recorded_and_they_teach_the_task(tmp_path, monkeypatch):
    arm = OfflineArm(robot="so101")
    model = ff_model.train([next(lessons(arm, INTO_BOWL, "put", np.random.default_rng(50))).take])
    done = Recorder.attempt(arm, model, "put", 1)
    tried = [done._replace(last=done.first), done]
    monkeypatch.setattr(evaluation, "attempts", lambda *_: tried)
    bench = trials.Bench("so101", arm.scene)
    motors = {name: Motor(name, 1, 0, 0, 701, 3394) for name in arm.names}
    outcome = evaluation.evaluate(model, "put", bench, [0, 1], tmp_path / "radians")

    def interrupted(*_):
        yield done
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(evaluation, "attempts", interrupted)
        with pytest.raises(KeyboardInterrupt):
            evaluation.evaluate(model, "put", bench, [0, 1], tmp_path / "degrees", motors)
    assert [row["episode"] for row in outcome.trials] == ["", 0]

    table = pd.read_parquet(tmp_path / "radians/data")
    shown = table.primitive_index[table.primitive_index.diff() != 0].tolist()
    planned = pd.Series([chunk.primitive for chunk in model.plan("put")])
    assert shown == planned[planned.diff() != 0].tolist()
    take, other = read_recordings([tmp_path / "radians", tmp_path / "degrees"], model.rate)
    np.testing.assert_allclose(take.values, other.values, atol=2e-3)
    cube = take.select(["cube_x", "cube_y", "cube_z"]).values[[0, -1]]
    np.testing.assert_allclose(cube, [done.first["cube"][:3, 3], done.last["cube"][:3, 3]], 0, 2e-3)

    # A follower trails its leader, and a dry run must not take that for being held back.
    sent = [i for i, name in enumerate(take.channels) if name.startswith("command_")]
    values = take.values.copy()
    values[:-2, sent] = values[2:, sent]
    again = ff_model.train([replace(take, values=values)])
    assert imagine(again, "put").taught_steps[-1] == again.skill("put").steps
    assert evaluation.evaluate(again, "put", bench, [0, 1]).summary["successes"] == 1
