"""Outcomes and guided starts on the live graph, through the commands."""

import io
import math

import pandas as pd
import pytest

from ff_experiments.tasks.paper_task import LEFT
from ff_interfaces.msg import ArmState
from ff_interfaces.srv import GuideHand
from ff_teaching.sim_object import true_poses
from ff_viz.live.history import History
from ff_viz.live.table_watch import TableWatch
from ff_viz.rviz.markers import draw_markers
from harness import up


@pytest.mark.slow
def test_an_outcome_is_imagined_drawn_refused_and_achieved(demo):
    model = demo.folder / "tower" / "model.npz"
    with up("--robot", "so101", "--scene", "cubes", "--model", model) as graph:
        history, table = History(graph.client.node), TableWatch(graph.client.node)
        graph.wait_until_ready()
        graph.wait_for(lambda: history.model, "the views to read the model")
        imagined = graph.run("achieve", "red=blue", "green=red", "--dry-run")
        assert imagined.code == 0, imagined.err
        moves = pd.read_csv(io.StringIO(imagined.out))
        assert moves[["thing", "target"]].to_numpy().tolist() == [["red", "blue"], ["green", "red"]]
        assert moves.z.tolist() == pytest.approx([0.045, 0.075], abs=0.004)
        graph.wait_for(lambda: history.snapshot(1).moves, "the imagined moves")
        words = {marker.text for marker in draw_markers(history.snapshot(1), table.state())}
        assert {"1. red", "2. green"} <= words

        for outcome, reason in (("red=0.6,0", "out of reach"), ("red", "as in red=blue")):
            refused = graph.run("achieve", outcome, "--dry-run")
            assert (refused.code, reason in refused.err) == (2, True), refused.err

        done = graph.run("achieve", "green=blue")
        assert (done.code, "green to blue" in done.err) == (0, True), done.err
        poses = true_poses(graph.client)
        assert math.dist(poses["green"][:3], (*poses["blue"][:2], 0.045)) < 0.012


@pytest.mark.slow
def test_the_arm_finishes_the_push_that_a_person_began(demo):
    with up("--model", demo.model) as graph:
        graph.wait_until_ready()
        x, y = graph.seen("object")
        command = graph.start("finish", "seq4", "curve", "--countdown", 0, "--still", 1)
        graph.wait_for(lambda: "Recording starts" in command.err or command.code, "the limp arm")
        assert graph.client.arm_state().mode == ArmState.TEACHING
        path = {"times": [0.0, 0.5], "x": [x, x], "y": [y - 0.035, y - 0.035]}
        graph.client.call(GuideHand, "sim/guide", **path, max_speed=0.1)
        assert command.finish(graph.client).code == 0, command.err
        assert "Performed 'seq4'" in command.err
        assert math.dist(graph.seen("object"), LEFT) < 0.015
