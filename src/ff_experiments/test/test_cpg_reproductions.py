"""Both reproductions from end to end, at a size that shows their shape and not their claims."""

import json

import pytest
from joblib import parallel_config

from ff_experiments.reproductions.miller import cpg_robot, cpg_search, cpg_transfer
from ff_experiments.study import Request, save_figure


@pytest.fixture(autouse=True)
def in_this_process():
    with parallel_config(backend="sequential"):
        yield


def test_transfer_compares_five_learners():
    outcome = cpg_transfer.run(Request(trials=3), trials=100)
    scores = json.loads(json.dumps(outcome.summary, allow_nan=False))["task1"]
    misses = {name: each["at_best_rate"]["last_miss"] for name, each in scores.items()}
    assert misses.keys() == {"random", "transferred_cpg", "untrained_cpg", "blind", "adam"}
    assert misses["transferred_cpg"] < misses["untrained_cpg"]
    assert scores["random"]["highest_stable_rate"] is None
    assert len(outcome.trials) == 2 * 3 * (3 * 13 + 1 + 5)
    assert list(outcome.figures) == ["cpg-transfer-figure1", "cpg-transfer-figure2"]


def test_search_reports_both_tasks(tmp_path):
    outcome = cpg_search.run(Request(trials=3), cpg_search.Budget(1, 0.01, 50))
    summary = json.loads(json.dumps(outcome.summary, allow_nan=False))
    assert summary["trials_to_target"] == {"task1": None, "task2": None}
    assert all(
        0.05 < miss < 1 for miss in summary["miss_with_best_of_each_rhythm"]["task1"].values()
    )
    assert {row["learner"] for row in outcome.trials} == {
        "default",
        "ga",
        "random",
        "ga_best_of_rhythm",
    }
    save_figure(outcome.figures["cpg-search-figure3"], tmp_path / "figure.png")


@pytest.mark.slow
def test_the_robot_learns_the_same_tasks_with_each_cpg():
    outcome = cpg_robot.run(Request(trials=1), ("ring", "untrained"), buttons=[2])
    summary = json.loads(json.dumps(outcome.summary, allow_nan=False))
    assert [row["arm"] for row in outcome.trials] == ["arm", "planar5"] * 2
    assert summary["ring"]["learned"] == summary["untrained"]["tasks"] == 2
    assert 0 < summary["ring"]["worst_miss_mm"] < 5
