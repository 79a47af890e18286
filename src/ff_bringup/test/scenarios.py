"""What a simulated graph with the demo's model must do, however it was started."""

import math
import re

from std_srvs.srv import Trigger

from ff_interfaces.msg import ArmState
from ff_interfaces.srv import PlaceObject
from ff_recordings.reading import read_recordings
from harness import NODES


def starts_every_node_and_holds_still(graph):
    node = graph.client.node
    wanted = {(name, node.get_namespace()) for name in NODES}
    graph.wait_for(lambda: wanted <= set(node.get_node_names_and_namespaces()), "the nodes")
    graph.wait_until_ready()
    graph.wait(0.5)
    assert graph.nodes().keys() >= NODES
    assert graph.speed().max() < 0.001


def put_the_object_back(graph):
    graph.client.call(PlaceObject, "sim/place", x=0.24, y=0.0)


def start_a_long_behaviour(graph):
    put_the_object_back(graph)
    command = graph.start("perform", "approach", "--repeat", 50)
    graph.wait_until_moving()
    return command


def pushes_the_object(graph, window=5):
    graph.wait_until_ready()
    put_the_object_back(graph)
    command = graph.run("perform", "seq4")
    assert command.code == 0, command.err
    assert math.dist(graph.seen("object"), (0.24, 0.10)) < 0.02
    assert graph.speed(window=window).max() < 1.1


def refuses_an_unknown_behaviour(graph):
    command = graph.run("perform", "juggle")
    assert command.code == 2
    assert re.search(r"juggle.*seq1, seq2", command.err)


def ctrl_c_cancels_a_behaviour(graph):
    command = start_a_long_behaviour(graph)
    assert command.interrupt(graph.client).code == 130
    graph.assert_holds()


def a_stop_latches_until_resume(graph):
    command = start_a_long_behaviour(graph)
    graph.client.call(Trigger, "arm/stop")
    graph.assert_holds()
    assert command.finish(graph.client).code == 1
    assert "arm/resume" in graph.run("perform", "seq7").err
    graph.client.call(Trigger, "arm/resume")
    graph.wait_for(lambda: graph.client.arm_state().mode == ArmState.HOLDING, "the release")
    graph.assert_holds(settle=0)


def a_killed_node_is_restarted_while_the_arm_holds(
    graph, names=("lower_rnn", "higher_rnn", "vision_tracker")
):
    for name in names:
        command = start_a_long_behaviour(graph)
        killed = graph.nodes()[name]
        killed.kill()
        graph.assert_holds()
        assert command.finish(graph.client).code == 1, command.err
        graph.wait_for(lambda n=name, k=killed: graph.nodes().get(n, k) != k, "the restart")
        graph.wait_until_ready()
    put_the_object_back(graph)
    command = graph.run("perform", "approach", "--speed", 2)
    assert command.code == 0, command.err


IN_ORDER = (
    starts_every_node_and_holds_still,
    pushes_the_object,
    refuses_an_unknown_behaviour,
    ctrl_c_cancels_a_behaviour,
    a_stop_latches_until_resume,
    a_killed_node_is_restarted_while_the_arm_holds,
)


def taught_a_lesson(folder):
    (lesson,) = read_recordings([folder / "wave_hello-1"])
    assert lesson.name == "wave hello"
    assert lesson.channels[:4] == ("joint1", "joint2", "joint3", "joint4")
    assert len(lesson.values) > 5


SWEEP = [[-0.6 + 0.03 * i, 0.0, 0.3, 0.2] for i in range(15)]


def replayed_the_sweep(graph):
    assert math.dist(graph.poses[-1], SWEEP[-1]) < 0.01
    assert min(math.dist(pose, SWEEP[0]) for pose in graph.poses) < 0.02
    assert graph.speed().max() < 0.4
