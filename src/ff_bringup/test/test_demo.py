import json
import re

import numpy as np
import psutil
import pytest

from ff_description.scene import Scene
from ff_experiments.tasks.paper_task import RIVALS, SEQUENCES, plan_lesson
from ff_model.io import model_file
from ff_recordings.reading import read_recordings
from harness import NODES, Command, ffmodel, survivors


def test_the_demo_opens_with_a_pick_and_place_that_evaluate_can_judge(demo, tmp_path):
    assert "how to put a cube into a bowl. It did so" in demo.out.splitlines()[0]
    model = demo.folder / "pick-and-place" / "model.npz"
    judged = ffmodel("evaluate", model, "put", "--trials", 1, "--json", "--out", tmp_path)
    assert json.loads(judged.out) == {"trials": 1, "successes": 1, "false_claims": 0}
    assert (tmp_path / "map.png").stat().st_size > 5000
    refused = ffmodel("evaluate", demo.model, "seq1", "--scene", "cubes", "--out", tmp_path)
    assert (refused.code, "Choose another --scene" in refused.err) == (2, True)


def test_the_demo_pushes_the_object_and_leaves_its_files(demo):
    pushed, miss = re.search(r"object (\d+) mm, to ([\d.]+) mm", demo.out).groups()
    assert int(pushed) > 85
    assert float(miss) < 10
    assert sorted(path.name for path in (demo.folder / "recordings").iterdir()) == list(SEQUENCES)
    assert (demo.folder / "report.html").read_text().count("<img") >= 3 + len(SEQUENCES)


def test_the_demo_switches_plans_and_taps_round_the_object(demo):
    assert "to the higher level alone" in demo.out
    assert int(re.search(r"to the other in (\d+) steps", demo.out)[1]) <= 10
    film = re.search(r"const film = (.*), colours = ", (demo.folder / "report.html").read_text())
    assert list(dict.fromkeys(json.loads(film[1])["behaviour"])) == list(RIVALS)
    assert int(re.search(r"stayed within (\d+) mm", demo.out)[1]) < 5


def test_the_demo_ends_with_a_tower_that_was_asked_for(demo):
    assert re.search(r"asked for (\w+)=(\w+) (\w+)=\1.* \1 to \2, .*\3 to \1\.", demo.out)
    assert model_file.load(demo.folder / "tower" / "model.npz").takes_goals


def test_the_camera_saw_the_teachers_path_and_the_cuts_are_the_true_ones(demo):
    model, rng = model_file.load(demo.model), np.random.default_rng(0)
    for name, sequence in SEQUENCES.items():
        lesson = plan_lesson(sequence, Scene.load(), rng)
        (recording,) = read_recordings([demo.folder / "recordings" / name])
        guided = np.transpose(
            [np.interp(recording.times, lesson.times, a) for a in lesson.points.T]
        )
        assert np.abs(recording.select(["hand_x", "hand_y"]).values - guided).max() < 0.02
        cuts = [segment.start / model.rate for segment in model.segment(recording)]
        np.testing.assert_allclose(cuts, [start for start, _, _ in lesson.labels], atol=0.45)
        assert model.behaviour(name).error < 0.001


def test_the_demo_overwrites_nothing(demo):
    before = demo.model.read_bytes()
    command = ffmodel("demo", "--out", demo.folder)
    assert (command.code, "exists already" in command.err) == (2, True)
    assert demo.model.read_bytes() == before


@pytest.mark.slow
def test_ctrl_c_in_a_lesson_ends_every_process(tmp_path):
    command = Command("demo")
    while not (tmp_path / "ffmodel-demo" / "recordings" / "seq2").exists():
        assert command.code is None, command.err
        psutil.wait_procs([psutil.Process(command.process.pid)], timeout=0.05)
    children = psutil.Process(command.process.pid).children(recursive=True)
    # multiprocessing may keep a process to track the progress bar's lock.
    nodes = [each for each in children if "resource_tracker" not in " ".join(each.cmdline())]
    assert command.interrupt().code == 130
    assert (len(nodes), survivors(children)) == (len(NODES), [])
    assert "Traceback" not in command.err
