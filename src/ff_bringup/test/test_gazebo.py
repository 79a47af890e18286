import importlib.util
import re
import shutil

import pytest

import scenarios
from harness import Command, survivors, up

pytestmark = [
    pytest.mark.gazebo,
    pytest.mark.skipif(
        not (shutil.which("gz") and importlib.util.find_spec("gz")),
        reason="Gazebo is not installed; make test-gazebo installs it",
    ),
]
# In real time Gazebo gets its commands unevenly, so a joint's speed is taken over about 0.3 s.
WINDOW = 25


def test_the_demo_runs_in_lock_step_and_its_model_performs_in_real_time():
    demo = Command("demo", "--arm", "gazebo", "--out", "demo").finish(timeout=900)
    assert demo.code == 0, demo.err
    pushed, miss = re.search(r"object (\d+) mm, to ([\d.]+) mm", demo.out).groups()
    assert int(pushed) > 85
    assert float(miss) < 10

    with up(
        "--arm", "gazebo", "--headless", "--model", "demo/model.npz", namespace="left"
    ) as graph:
        scenarios.starts_every_node_and_holds_still(graph)
        scenarios.pushes_the_object(graph, WINDOW)
        scenarios.a_stop_latches_until_resume(graph)

        before, killed = graph.times[-1], graph.nodes()["gazebo"]
        server = killed.children(recursive=True)
        killed.kill()
        assert survivors(server) == []
        graph.wait_for(lambda: graph.times[-1] < before / 2, "Gazebo to start again")
        graph.times, graph.poses = [], []
        graph.wait(2)
        assert graph.speed().max() < 0.001
        scenarios.pushes_the_object(graph, WINDOW)
