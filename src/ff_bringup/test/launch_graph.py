"""A launch_testing test of ffmodel.launch.py: `launch_test launch_graph.py model:=MODEL`."""

import os
import unittest

import launch_testing

import scenarios
from ff_ros.client.graph_client import GraphClient
from harness import NODES, Graph
from launched import include


def generate_test_description():
    return include("ffmodel", namespace="left")


class TestRunning(unittest.TestCase):
    def test_the_scenarios_hold(self):
        with GraphClient("left") as client:
            graph = Graph(os.getpid(), client, "left")
            for scenario in scenarios.IN_ORDER:
                scenario(graph)


@launch_testing.post_shutdown_test()
class TestShutdown(unittest.TestCase):
    def test_only_the_killed_nodes_failed(self, proc_info):
        codes = [info.returncode for info in proc_info]
        assert codes == [0] * len(NODES)
