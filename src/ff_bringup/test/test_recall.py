"""Recognition, switching and a held bias on the live graph, through the command."""

import io
import subprocess

import numpy as np
import pandas as pd
import pytest
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter

from ff_experiments.tasks.paper_task import LEFT
from ff_interfaces.msg import ParametricBias, Plan
from ff_interfaces.srv import PlaceObject
from ff_model.io import model_file
from harness import up


def set_parameter(client, name, value):
    request = [Parameter(name, value=value).to_parameter_msg()]
    return client.call(SetParameters, "higher_rnn/set_parameters", parameters=request).results[0]


@pytest.mark.slow
def test_a_loaded_model_is_recognised_switched_and_held(demo):
    model = model_file.load(demo.model)
    with up() as graph:
        client = graph.client
        client.watch(ParametricBias, "pb")
        client.watch(Plan, "pb/top_down")
        assert graph.run("load", demo.model).code == 0
        graph.wait_for(lambda: "pb" in client.latest and client.latest["pb"].primitive, "a name")

        dry = graph.run("perform", "seq4", "--dry-run")
        assert pd.read_csv(io.StringIO(dry.out)).object_y.iloc[-1] == pytest.approx(0.1, abs=0.01)
        assert graph.speed().max() < 0.02

        performing = graph.start("perform", "approach", "--or", "seq4", "curve", "--speed", 1.3)
        graph.wait_until_moving()
        client.call(PlaceObject, "sim/place", x=LEFT[0], y=LEFT[1])
        assert performing.finish(client).code == 0
        assert "The world changed: switching to" in performing.err

        client.call(PlaceObject, "sim/place", x=0.24, y=-0.6)
        stopped = graph.run("perform", "approach")
        assert (stopped.code, "object has not been seen" in stopped.err) == (1, True)

        assert "from 1 to 1000" in set_parameter(client, "l", 0).reason
        assert set_parameter(client, "recall", "paper").successful
        client.call(PlaceObject, "sim/place", x=0.24, y=0.0)
        performing = graph.start("perform", "approach")
        graph.wait_until_moving()
        assert set_parameter(client, "k_top", 0.02).successful
        graph.wait_for(lambda: list(client.latest["pb/top_down"].rule[:1]) == [0.02], "the rule")
        assert performing.finish(client).code == 0

        there, back = (model.primitives.codes[chunk.primitive] for chunk in model.plan("approach"))
        home = graph.poses[-1]
        holding = graph.start("hold", ",".join(map(str, there)), stdin=subprocess.PIPE)
        graph.wait_for(lambda: np.abs(np.subtract(graph.poses[-1], home)).max() > 0.4, "a reach")
        blend = (0.9 * back + 0.1 * there).round(1)
        holding.process.stdin.write(f"{','.join(map(str, blend))}\n".encode())
        holding.process.stdin.flush()
        graph.wait_for(lambda: np.array_equal(client.latest["pb"].bias, blend), "the blend")
        assert holding.interrupt(client).code == 130
        assert graph.speed().max() < 1.1
