"""The monitor, the markers and the diagnostics, off-screen on the real graph."""

import math
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from visualization_msgs.msg import Marker, MarkerArray

from ff_bringup.choices import Choices
from ff_bringup.graph import describe
from ff_description.scene import Scene
from ff_interfaces.action import Perform
from ff_interfaces.msg import ArmState, ParametricBias, Plan, Tracks
from ff_interfaces.srv import PlaceObject
from ff_model.errors import InputError
from ff_model.io import model_file
from ff_recordings.reading import read_recordings
from ff_ros.network import qos
from ff_viz.colours import primitive_colour, rgb
from harness import NODES, ffmodel, up, write_parameters


@pytest.fixture
def mouse(monkeypatch, tmp_path):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    reason = "Qt is not installed"
    return pytest.importorskip("PySide6.QtTest", reason=reason, exc_type=ImportError).QTest


@pytest.mark.slow
def test_a_user_drives_the_graph_from_the_monitor(demo, mouse, tmp_path, monkeypatch):
    from ff_viz.monitor.widget import Monitor
    from ff_viz.widgets.qt import Qt, QtCore, application

    model, scene, left = model_file.load(demo.model), Scene.load(), Qt.MouseButton.LeftButton
    with up("--model", demo.model, namespace="cell") as graph:
        client, wait = graph.client, graph.wait_for
        for kind, topic in ((Tracks, "tracks"), (ParametricBias, "pb"), (Plan, "pb/top_down")):
            client.watch(kind, topic)
        client.check = application().processEvents
        monitor = Monitor("cell")
        monitor.show()

        def click(button):
            wait(button.isEnabled, f"the button {button.text()}")
            button.click()

        def seen(mark):
            tracks = client.latest["tracks"]
            return tracks.x[tracks.names.index(mark)], tracks.y[tracks.names.index(mark)]

        def drag(mark, goal):
            places = scene.camera.project(
                np.array([[*p, scene.thing().size[2]] for p in (seen(mark), goal)])
            )
            start, end = (
                monitor.view.to_widget().map(QtCore.QPointF(*p)).toPoint() for p in places
            )
            mouse.mousePress(monitor.view, left, pos=start)
            mouse.mouseMove(monitor.view, end)
            wait(lambda: math.dist(seen(mark), goal) < 0.01, f"the {mark} to follow the mouse")
            mouse.mouseRelease(monitor.view, left, pos=end)

        try:
            wait(monitor.performing.perform.isEnabled, "the model")
            wait(lambda: "tracks" in client.latest and monitor.link.arm.arm, "the camera")
            wait(lambda: "object" in monitor.view.state.poses, "the monitor to see the object")
            monitor.performing.behaviour.setCurrentText("seq1")
            click(monitor.performing.dry_run)
            wait(lambda: monitor.headline.text() == "Dry run of seq1", "the dry run")

            monitor.commands.perform(behaviour="tap", speed=2.0)
            wait(lambda: any("CPG" in panel.title for panel in monitor.chart.panels), "the units")
            graph.wait(0.3)
            snapshot = monitor.link.history.snapshot(5)
            assert snapshot.intended.primitive[-1] in model.programs
            assert snapshot.future.primitive[0] in model.programs
            click(monitor.performing.cancel)

            wait(monitor.recall.isEnabled, "the parameters")
            monitor.recall.k_top.setValue(0.2)
            monitor.recall.paper.click()
            click(monitor.performing.perform)
            wait(lambda: monitor.headline.text().startswith("Performing seq1"), "the behaviour")
            wait(lambda: list(client.latest.get("pb/top_down", Plan()).rule[:1]) == [0.2], "k_top")
            graph.wait(0.3)
            snapshot, plan = monitor.link.history.snapshot(5), model.plan("seq1")
            assert snapshot.future.primitive[-1] == plan[-1].primitive
            assert np.nanmax(np.abs(snapshot.recalled.values - snapshot.intended.values)) < 0.2
            image = monitor.chart.grab().toImage()
            ahead = range(image.width() * 3 // 4, image.width())
            painted = {
                image.pixelColor(x, y).name().upper() for x in ahead for y in range(0, 60, 5)
            }
            assert primitive_colour(plan[1].primitive) in painted

            click(monitor.stop)
            wait(lambda: "arm/stop was called" in monitor.health.text(), "the driver's diagnosis")
            assert client.arm_state().mode == ArmState.STOPPED
            click(monitor.resume)
            wait(lambda: monitor.link.arm.mode == ArmState.HOLDING, "the release")
            drag("object", (0.27, 0.12))

            click(monitor.bias.hold)
            wait(lambda: monitor.headline.text().startswith("Performing a held"), "the held bias")
            monitor.bias.sliders[0].setValue(25)
            wait(lambda: client.latest["pb"].bias[0] == 0.25, "the slider's value")
            graph.nodes()["higher_rnn"].kill()
            monkeypatch.setattr("ff_viz.monitor.actions._LOST_SECONDS", 0)
            wait(monitor.bias.hold.isEnabled, "the goal to be given up")

            monitor.lesson.name.setText("../<b>wave</b>")
            click(monitor.lesson.start)
            wait(lambda: monitor.link.arm.mode == ArmState.TEACHING, "the arm to go limp")
            drag("hand", (0.17, -0.1))
            wait(lambda: monitor.notice.text().startswith("Recording"), "the recorder's status")
            graph.wait(0.4)  # A lesson ends at its last whole step.
            click(monitor.lesson.end)
            wait(lambda: client.arm_state().mode == ArmState.HOLDING, "the torque")
            saved = {}
            monitor.save_settings(saved.__setitem__)
            monitor.lesson.name.clear()
            monitor.restore_settings((saved | {"past_seconds": "spoilt"}).get)
            assert (monitor.lesson.name.text(), monitor.past.value()) == ("../<b>wave</b>", 10)
        finally:
            monitor.shut_down()
    (lesson,) = read_recordings(list((tmp_path / "recordings").iterdir()))
    assert lesson.name == "../<b>wave</b>"
    assert math.dist(lesson.select(["hand_x", "hand_y"]).values[-1], (0.17, -0.1)) < 0.02


@pytest.mark.slow
def test_markers_and_health_flow_and_the_arm_moves_while_the_window_is_frozen(demo, mouse):
    model, health = model_file.load(demo.model), {}

    def hear(report):
        for status in report.status:
            health[status.name[1:]] = {"": status.message} | {v.key: v.value for v in status.values}

    def drawn(namespace):
        markers = client.latest["markers"].markers if "markers" in client.latest else []
        return [each for each in markers if each.ns == namespace and each.action == Marker.ADD]

    with up("--model", demo.model, "--gui", "--markers") as graph:
        client, wait = graph.client, graph.wait_for
        client.watch(MarkerArray, "markers", qos.NEWEST)
        client.node.create_subscription(DiagnosticArray, "diagnostics", hear, qos.STREAM)
        wait(lambda: drawn("pb") and set(health) >= NODES | {"markers"}, "every node's health")
        wait(lambda: client.node.count_subscribers("cpg/state"), "the monitor to listen")
        window = graph.nodes()["monitor"]
        window.send_signal(signal.SIGSTOP)
        try:
            outcome = client.start_performing(
                Perform.Goal(behaviour="approach", speed=2.0)
            ).get_result_async()
            wait(lambda: drawn("plan") and drawn("rivals"), "the plan")
            markers, beads = client.latest["markers"].markers, drawn("plan")[0]
            assert len({(each.ns, each.id) for each in markers}) == len(markers)
            assert {each.header.frame_id for each in markers} == {"world"}
            assert len(drawn("pb")) == 2 + model.primitives.codes.shape[1]
            assert "approach" in drawn("status")[0].text
            last, end = beads.colors[-1], model.generate("approach").select(["hand_x", "hand_y"])
            colour = rgb(primitive_colour(model.plan("approach")[-1].primitive))
            assert (last.r, last.g, last.b) == pytest.approx(colour)
            assert math.dist((beads.points[-1].x, beads.points[-1].y), end.values[-1]) < 0.01
            wait(outcome.done, "the behaviour to end")
            assert outcome.result().result.success, outcome.result().result.message
        finally:
            window.send_signal(signal.SIGCONT)
        assert float(health["lower_rnn"]["sensory_motor out (Hz)"]) > 0
        assert float(health["vision_tracker"]["camera/image_raw latency, worst (ms)"]) > 0

        window.terminate()
        client.call(PlaceObject, "sim/place", x=0.9, y=0.9)
        wait(lambda: health["vision_tracker"][""] == "the mark object is not seen", "the loss")
        assert int(health["vision_tracker"]["losses of object"]) > 0
        wait(lambda: not drawn("plan") and "monitor has closed" in graph.command.err, "the end")
        time.sleep(0.6)
        assert set(graph.nodes()) == NODES | {"markers"}


def test_rviz_gets_the_layout_and_the_arm_that_the_driver_has(tmp_path, monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    monkeypatch.setattr("ff_bringup.graph._installed", lambda package: False)
    with pytest.raises(InputError, match="rviz2 is not installed"):
        describe(Choices(rviz=True))
    monkeypatch.setattr("ff_bringup.graph._installed", lambda package: True)
    own = write_parameters(tmp_path / "own.yaml", urdf="so101")
    nodes = {p.name: p for p in describe(Choices(rviz=True, params_file=str(own))).processes}
    assert "lower_arm" in nodes["robot_state_publisher"].parameters["robot_description"]
    assert nodes["markers"].parameters["frame"] == nodes["rviz"].arguments[-1] == "base_link"
    assert "Value: markers" in Path(nodes["rviz"].arguments[1]).read_text()
    assert "markers" not in [process.name for process in describe(Choices()).processes]


def test_the_report_command_needs_only_the_model(demo, tmp_path):
    assert ffmodel("report", demo.model, "-o", "page.html").code == 0
    cards = (tmp_path / "page.html").read_text().count('class="card"')
    assert cards == len(model_file.load(demo.model).primitives.names)
