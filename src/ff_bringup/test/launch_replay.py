"""A launch_testing test of replay.launch.py. It writes to the current folder."""

import math
import os
import unittest

import launch_testing

import scenarios
from ff_ros.client.graph_client import GraphClient
from harness import PATIENCE, Graph, write_table
from launched import include


def generate_test_description():
    return include("replay", recording=write_table("sweep.csv", scenarios.SWEEP))


class TestRunning(unittest.TestCase):
    def test_the_arm_follows_the_recording(self, proc_info):
        with GraphClient() as client:
            graph = Graph(os.getpid(), client)
            graph.wait(0)
            graph.wait_for(
                lambda: math.dist(graph.poses[-1], scenarios.SWEEP[-1]) < 0.01, "the end"
            )
            scenarios.replayed_the_sweep(graph)
        proc_info.assertWaitForShutdown(process="replay", timeout=PATIENCE)


@launch_testing.post_shutdown_test()
class TestShutdown(unittest.TestCase):
    def test_every_process_ended_well(self, proc_info):
        launch_testing.asserts.assertExitCodes(proc_info)
