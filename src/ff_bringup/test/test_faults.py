"""Stray messages, a second stack, and killed commands, on the real graph."""

import json
import math
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from rclpy.action import ActionClient
from rclpy.task import Future
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

import scenarios
from cpg_controller import program
from ff_bringup.choices import Choices
from ff_bringup.graph import describe
from ff_bringup.supervisor import Supervisor
from ff_experiments.demo.sim_client import SimClient
from ff_interfaces.action import Perform
from ff_interfaces.msg import ArmState, ParametricBias, SensoryMotor
from ff_interfaces.srv import LoadModel
from ff_model.io import model_file
from ff_recordings.reading import read_raw
from ff_ros.client.graph_client import GraphClient
from ff_ros.topics.messages import header_at
from harness import JOINTS, PATIENCE, listen, up, write_table
from strays import FAULTS, TOPICS, Strays

TEACH = ("teach", "wave", "--countdown", 0, "--no-window", "--duration")


@pytest.mark.slow
def test_stray_messages_harm_no_behaviour(demo):
    with up("--model", demo.model) as graph:
        graph.wait_until_ready()
        nodes, biases = graph.nodes(), listen(graph.client, ParametricBias, "pb")
        strays = Strays(graph.client)
        scenarios.pushes_the_object(graph)
        scenarios.put_the_object_back(graph)
        command = graph.run("perform", "tap")
        assert command.code == 0, command.err
        assert strays.sent.keys() == {(topic, fault) for topic in TOPICS for fault in FAULTS}
        assert graph.nodes() == nodes
    assert np.diff([bias.step for bias in biases]).min() > 0
    assert np.isfinite([[*bias.bias, bias.surprise] for bias in biases]).all()


@pytest.mark.slow
def test_stray_messages_harm_no_lesson_and_no_replay():
    with up("--only", "arm_driver,vision_tracker,recorder") as graph:
        strays = Strays(graph.client, ["joint_states", "tracks", "arm/command"])
        graph.wait(2)
        for words in (("replay", write_table("sweep.csv", scenarios.SWEEP)), (*TEACH, 3)):
            command = graph.run(*words)
            assert command.code == 0, command.err
        scenarios.replayed_the_sweep(graph)
    assert all(strays.sent["joint_states", fault] for fault in FAULTS)
    take = read_raw(Path("recordings/wave-1")).sample(10, JOINTS).values
    assert len(take) > 15
    assert np.abs(take[1:] - scenarios.SWEEP[-1]).max() < 0.02


@pytest.mark.slow
def test_two_stacks_in_two_namespaces_do_not_touch(demo):
    words = ("--model", demo.model, "--without", "recorder,cpg_controller")
    with up(*words, namespace="left") as left, up(*words, namespace="right") as right:
        for graph in (right, left):
            graph.wait_until_ready()
        right.client.call(Trigger, "arm/stop")
        left.client.check = lambda: right.client.spin_for(0.002)
        scenarios.pushes_the_object(left)
        left.client.check = right.client.check
        assert right.speed().max() < 0.001
        assert right.client.arm_state().mode == ArmState.STOPPED
        assert math.dist(right.seen("object"), left.seen("object")) > 0.05
        node = left.client.node
        names = node.get_topic_names_and_types() + node.get_service_names_and_types()
        shared = {name for name, _ in names if not name.startswith(("/left/", "/right/"))}
        assert shared == {"/rosout", "/parameter_events"}


@pytest.mark.slow
def test_the_torque_returns_when_teach_is_killed_and_not_before():
    with up("--only", "arm_driver,recorder") as graph:
        lesson = graph.start(*TEACH, 600)
        graph.wait_for(lambda: "Recording" in lesson.err, "the take")
        graph.wait(4)
        limp = graph.client.arm_state().mode
        lesson.process.kill()
        lesson.finish()
        assert limp == ArmState.TEACHING
        graph.wait_for(lambda: graph.client.arm_state().mode == ArmState.HOLDING, "the torque")


@pytest.mark.slow
def test_in_lock_step_a_slow_caller_loses_no_goal(demo):
    choices = Choices(model=str(demo.model), lock_step=True)
    with GraphClient() as client, Supervisor(describe(choices)):
        sim, pauses = SimClient(client), [*[0.3] * 6, 2.0]
        sim.wait_until_ready()
        outcome = sim.start_performing("approach")
        result = sim.finish_performing(outcome, lambda: pauses and client.spin_for(pauses.pop(0)))
    assert result.success, result.message


def test_a_program_of_another_arm_is_refused_before_anything_moves(demo):
    model = model_file.load(demo.model)
    ((index, bound),) = model.programs.items()
    other = program.load(bound.path, bound.content)
    other.surface.chain.origins[1, 2, 3] += 0.05
    program.save(other, Path("other.npz"))
    model.programs[index] = bound._replace(content=Path("other.npz").read_bytes())
    model_file.save(model, "model.npz")
    with up("--model", "model.npz", "--without", "recorder") as graph:
        graph.wait_until_ready()
        command = graph.run("perform", "tap")
        assert (command.code, "made for another arm" in command.err) == (2, True), command.err
        assert graph.speed().max() < 0.001


def test_a_goal_whose_answer_is_lost_runs_once_and_gives_its_result(monkeypatch):
    send, sent = ActionClient.send_goal_async, []

    def lose_the_first_answer(*arguments):
        sent.append(send(*arguments))
        return sent[-1] if len(sent) > 1 else Future()

    monkeypatch.setattr(ActionClient, "send_goal_async", lose_the_first_answer)
    with up("--only", "higher_rnn", ready="Starting the graph") as graph:
        graph.client.service(LoadModel, "load_model", PATIENCE)
        outcome = graph.client.start_performing(Perform.Goal(behaviour="wave")).get_result_async()
        graph.wait_for(outcome.done, "the result")
    assert "No model is loaded" in outcome.result().result.message
    assert len(sent) > 1
    assert sum(each.done() and each.result().accepted for each in sent) <= 1


def test_without_a_model_the_channels_of_a_publisher_that_has_gone_are_dropped():
    with up("--only", "lower_rnn", ready="Starting the graph") as graph:
        joints = graph.client.publisher(JointState, "joint_states")
        states, stamps = listen(graph.client, SensoryMotor, "sensory_motor"), iter(range(1, 10**6))

        def only(name):
            header = header_at(next(stamps) / 10)
            joints.publish(JointState(header=header, name=[name], position=[0.0]))
            graph.client.spin_for(0.01)
            return states and states[-1].channels == [name]

        graph.wait_for(lambda: only("waist"), "the first joint")
        graph.wait_for(lambda: only("elbow"), "the first joint to be forgotten")
    assert ["waist", "elbow"] in [state.channels for state in states]


@pytest.mark.parametrize(
    "module",
    [
        "arm_driver.node",
        "cpg_controller.ros.node",
        "ff_model_node.higher_rnn",
        "ff_model_node.lower_rnn",
        "ff_teaching.recorder.node",
        "vision_tracker.node",
    ],
)
def test_a_node_runs_blas_on_one_thread(module):
    script = f"import {module}, json, threadpoolctl as t; print(json.dumps(t.threadpool_info()))"
    two = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    pools = json.loads(subprocess.check_output([sys.executable, "-c", script], env=two))
    assert {pool["num_threads"] for pool in pools} == {1}
