"""Files with several episodes, and with rates of their own, on the command line."""

import io

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import ff_model
from ff_bringup.commands.inspect import export, inspect
from ff_bringup.commands.train import train

REACH = np.outer(1 - np.cos(np.linspace(0, np.pi, 1000)), [0.4, -0.2])


def run(command, *arguments):
    result = CliRunner().invoke(command, [*map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_exported_episodes_read_back_as_they_were(tmp_path):
    np.savez(tmp_path / "reach.npz", q=[REACH, REACH + 0.1], fps=500)
    assert "episode_1  reach" in run(inspect, tmp_path / "reach.npz")
    (tmp_path / "out.csv").write_text(text := run(export, tmp_path / "reach.npz"))
    starts = pd.read_csv(io.StringIO(text)).groupby("episode").joint1.first()
    assert starts.tolist() == pytest.approx([0, 0.1], abs=1e-5)
    assert run(export, tmp_path / "out.csv") == text


def test_files_are_takes_of_one_name_and_a_rate_of_rows_is_not_learned_at(tmp_path):
    for i in range(2):
        np.save(tmp_path / f"{i}.npy", REACH + i / 100)
    takes = tmp_path.glob("*.npy")
    run(train, *takes, "--name", "reach", "--rate", 500, "-o", tmp_path / "m.npz")
    model = ff_model.load(tmp_path / "m.npz")
    assert (model.rate, [take.name for take in model.takes]) == (10, ["reach"] * 2)
