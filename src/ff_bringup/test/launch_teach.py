"""A launch_testing test of teach.launch.py. It writes to the current folder."""

import unittest
from pathlib import Path

import launch_testing

import scenarios
from harness import PATIENCE
from launched import include


def generate_test_description():
    return include("teach", name="wave hello", duration="4")


class TestRunning(unittest.TestCase):
    def test_the_lesson_ends_by_itself(self, proc_info):
        proc_info.assertWaitForShutdown(process="teach", timeout=PATIENCE)


@launch_testing.post_shutdown_test()
class TestShutdown(unittest.TestCase):
    def test_every_process_ended_well_and_the_bag_is_whole(self, proc_info):
        launch_testing.asserts.assertExitCodes(proc_info)
        scenarios.taught_a_lesson(Path("recordings"))
