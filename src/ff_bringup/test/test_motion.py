"""Motions that must not begin, or must not go on, on the real graph."""

import math
import re
import signal
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from rcl_interfaces.srv import SetParameters
from rclpy.action import ActionClient
from rclpy.parameter import Parameter
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

import scenarios
from ff_bringup.choices import Choices
from ff_bringup.graph import describe
from ff_bringup.supervisor import Supervisor
from ff_description.resources import urdf_path
from ff_experiments.demo.sim_client import SimClient
from ff_interfaces.action import Perform
from ff_interfaces.msg import ArmState
from ff_interfaces.srv import LoadModel
from ff_model.data.recording import Recording
from ff_model.io import model_file
from ff_model.learning.training import train
from ff_ros.client.graph_client import GraphClient
from ff_ros.topics.messages import header_at
from ff_teaching.motion.arm_watch import ArmWatch
from ff_teaching.motion.travel import travel
from harness import JOINTS, PATIENCE, Command, up, write_parameters, write_table
from stand_in import Bringup

POSE = np.array([0.2, -0.3, 0.2, 0.4])
SWING = POSE + np.outer(np.sin(np.arange(600) / 20), [1.2, 0, 0, 0])
REAL_ARM = ("--arm", "ros2_control", "--params-file", "arm.yaml")
LEVELS = ("--only", "arm_driver,lower_rnn,higher_rnn")


def stand_in(pose, **parameters):
    """What `up` prepares, and a list that then has the bringup."""
    write_parameters("arm.yaml", grippers=[""], **parameters)
    made, joints = [], dict(zip(JOINTS, pose, strict=True))
    return lambda client: made.append(Bringup(client.node, joints, JOINTS)), made


def save_model(path, poses, error=None):
    model = train([Recording.of("wave", poses, 10.0, JOINTS)])
    if error is not None:
        model = replace(model, behaviours={"wave": replace(model.behaviours["wave"], error=error)})
    model_file.save(model, path)
    return str(Path(path).resolve())


def send_as_any_client_would(client, goal):
    action = ActionClient(client.node, Perform, "perform")
    client.wait_for(action.server_is_ready, "the action")
    client.spin_for(1)
    handle = action.send_goal_async(goal)
    client.wait_for(handle.done, "the goal to be accepted")
    return action, handle.result()


def test_a_second_publisher_ends_a_replay_and_is_named():
    prepare, made = stand_in(POSE)
    with (
        GraphClient("stray") as stray,
        up(*REAL_ARM, "--only", "arm_driver", prepare=prepare) as graph,
    ):
        zeros = stray.publisher(JointState, "/joint_states")
        command = graph.start("replay", write_table("swing.csv", SWING))
        graph.wait_until_moving()

        def publish():
            now = stray.node.get_clock().now().nanoseconds / 1e9
            zeros.publish(JointState(header=header_at(now), name=JOINTS, position=[0.0] * 4))

        graph.client.node.create_timer(0.1, publish)
        assert command.finish(graph.client).code == 1
        assert re.search(r"contradict .* 2 publishers: /ffmodel_\d+, /stray/ffmodel_", command.err)
        assert np.array(made[0].path)[:, 1:] == pytest.approx(
            np.tile(POSE[1:], (len(made[0].path), 1))
        )


@pytest.mark.slow
def test_a_continuous_joint_is_replayed_and_performed_across_its_seam():
    text = urdf_path("arm").read_text()
    Path("endless.urdf").write_text(
        text.replace('"joint1" type="revolute"', '"joint1" type="continuous"')
    )
    lesson = POSE + np.outer((1 - np.cos(np.linspace(0, np.pi, 25))) / 2, [0.6, 0, 0, 0])
    lesson[:, 0] -= 3.4
    wrapped = (lesson + math.pi) % math.tau - math.pi
    prepare, made = stand_in([3.0, *POSE[1:]], urdf="endless.urdf")
    with up(*REAL_ARM, *LEVELS, "--model", save_model("m.npz", lesson), prepare=prepare) as graph:
        made[0].wrapping = True
        for words in (("replay", write_table("wrapped.csv", wrapped)), ("perform", "wave")):
            command = graph.run(*words)
            assert command.code == 0, command.err
            assert made[0].pose[0] == pytest.approx(math.tau - 2.6, abs=0.03)

        # As after a lesson that crossed the seam, and left another joint beyond its limit.
        watch = ArmWatch(graph.client)
        graph.wait(1)
        start, made[0].target[[0, 3]] = watch.pose, (3.0, -1.9)
        graph.wait(1)
        travel(graph.client, watch, start)
        assert made[0].pose == pytest.approx([math.tau - 2.6, *POSE[1:]], abs=0.03)
    assert np.ptp(made[0].path, axis=0)[0] < 0.72


@pytest.mark.slow
def test_what_does_not_fit_or_has_a_bad_verdict_is_refused_before_anything_moves():
    prepare, made = stand_in(POSE)
    degrees, lesson = np.degrees(SWING[:30]), SWING[:30]
    with up(*REAL_ARM, *LEVELS, "--model", save_model("d.npz", degrees), prepare=prepare) as graph:
        client = graph.client
        table = write_table("degrees.csv", degrees)
        for words in (("replay", table), ("perform", "wave"), ("hold", "1,1,1,1")):
            command = graph.run(*words)
            assert command.code == 2, command.err
            assert re.search(
                r"joint1 goes to \d\d\.\d+, .* -3.14 to 3.14\. .* degrees", command.err
            )

        client.call(LoadModel, "load_model", PATIENCE, path=save_model("poor.npz", lesson, 0.02))
        command = graph.run("perform", "wave")
        assert (command.code, "Do not perform it" in command.err) == (2, True)
        outcome = send_as_any_client_would(client, Perform.Goal(behaviour="wave"))[
            1
        ].get_result_async()
        graph.wait_for(outcome.done, "the result")
        assert "--force" in outcome.result().result.message
        assert graph.run("perform", "wave", "--dry-run").code == 0
        assert made[0].commands == 0

        assert graph.run("perform", "wave", "--force").code == 0
        assert made[0].pose == pytest.approx(lesson[-1], abs=0.03)


@pytest.mark.slow
def test_a_motion_ends_with_the_command_that_began_it_but_outlives_a_plain_client(demo):
    (program,) = (demo.folder / "programs").glob("tap*.npz")
    motions = (
        ("perform", "approach", "--repeat", 50),
        ("replay", write_table("swing.csv", SWING)),
        ("cpg", "run", program, "--repeat", 0),
    )
    with up("--model", demo.model, "--without", "recorder") as graph:
        graph.wait_until_ready()
        state = graph.client.arm_state
        for words in motions:
            for number in (signal.SIGSTOP, signal.SIGKILL):
                scenarios.put_the_object_back(graph)
                command = Command(*words)
                graph.wait_for(lambda: state().owner, "the claim")
                graph.wait_until_moving()
                command.process.send_signal(number)
                graph.assert_holds(settle=1.0)
                assert state().reason == "the program that asked for the motion fell silent"
                command.process.send_signal(signal.SIGCONT)
                assert command.finish(graph.client).code in (1, -signal.SIGKILL)
                assert not state().owner

        scenarios.put_the_object_back(graph)
        with GraphClient() as plain:
            action, _ = send_as_any_client_would(
                plain, Perform.Goal(behaviour="approach", repeat=50)
            )
            action.destroy()
        graph.wait(3)
        assert state().owner == "lower_rnn"
        assert graph.run("stop").code == 0
        graph.assert_holds()
        assert "ffmodel resume" in graph.run("perform", "approach").err
        assert graph.run("resume").code == 0
        graph.assert_holds(settle=0)
        assert state().mode == ArmState.HOLDING


@pytest.mark.slow
def test_a_stop_holds_even_if_it_comes_before_the_arm_does():
    prepare, _ = stand_in(POSE)
    with up(*REAL_ARM, "--only", "arm_driver", ready="Starting the graph") as graph:
        assert graph.run("stop").code == 0
        prepare(graph.client)
        assert graph.client.arm_state().mode == ArmState.STOPPED


MONITOR = """
from ff_viz.monitor.widget import Monitor
from ff_viz.widgets.qt import QtCore, application
running, monitor = application(), Monitor()
tab, timer = monitor.performing, QtCore.QTimer()
timer.timeout.connect(lambda: press())
def press():
    if tab.force.isVisibleTo(tab) and tab.perform.isEnabled():
        if "Do not perform it" in monitor.notice.text():
            print("refused", flush=True)
            tab.force.setChecked(True)
            timer.stop()
        tab.repeat.setValue(50)
        tab.perform.click()
timer.start(500)
running.exec()
"""


@pytest.mark.slow
def test_the_monitor_needs_its_box_for_a_bad_verdict_and_its_goal_ends_if_it_freezes(monkeypatch):
    pytest.importorskip("PySide6.QtWidgets", reason="Qt is not installed", exc_type=ImportError)
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    model = save_model("poor.npz", SWING[:30], 0.02)
    with up(*REAL_ARM, *LEVELS, "--model", model, prepare=stand_in(POSE)[0]) as graph:
        monitor = Command("-c", MONITOR, program=sys.executable)
        try:
            graph.wait_until_moving()
            monitor.process.send_signal(signal.SIGSTOP)
            graph.assert_holds(settle=1.0)
        finally:
            monitor.process.kill()
        assert monitor.out == "refused\n"
        assert "fell silent" in graph.client.arm_state().reason


@pytest.fixture
def sim(demo):
    with (
        GraphClient() as client,
        Supervisor(describe(Choices(model=str(demo.model), lock_step=True))),
    ):
        sim = SimClient(client)
        sim.wait_until_ready()
        yield sim


@pytest.mark.slow
def test_a_stop_ends_a_goal_that_has_yet_to_claim_the_arm(sim):
    # In lock step, the claim waits for the next frame.
    outcome = sim.start_performing("approach")
    for service in ("arm/stop", "arm/resume"):
        sim.client.call(Trigger, service)
    result = sim.finish_performing(outcome)
    assert (result.started, "was stopped" in result.message) == (False, True)
    assert sim.finish_performing(sim.start_performing("approach")).success


def colour_object(sim, hue):
    request = [Parameter("marks.object.hue", value=float(hue)).to_parameter_msg()]
    answer = sim.client.call(SetParameters, "vision_tracker/set_parameters", parameters=request)
    assert answer.results[0].successful, answer.results[0].reason


@pytest.mark.slow
@pytest.mark.parametrize("cause", ["hidden", "out of view"])
def test_a_behaviour_whose_object_is_not_seen_fails_and_touches_nothing(sim, cause):
    place, hand = sim.seen("object"), sim.seen("hand")
    if cause == "hidden":
        colour_object(sim, 240)
    else:
        sim.place_object((0.24, -0.6))
    sim.run_for(1)
    for behaviour in ("seq4", "seq1", "seq2", "approach", "tap"):
        result = sim.finish_performing(sim.start_performing(behaviour))
        assert (result.success, "object has not been seen" in result.message) == (False, True), (
            behaviour
        )
        assert math.dist(sim.seen("hand"), hand) < 0.003
    if cause == "hidden":
        colour_object(sim, 0)
        sim.run_for(1)
        assert math.dist(sim.seen("object"), place) < 0.003
