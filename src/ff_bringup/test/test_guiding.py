"""Teaching in three dimensions with the mouse and the keys, off-screen on the real graph."""

import math
import os
import time
from pathlib import Path

import numpy as np
import pytest

from ff_interfaces.msg import ArmState, Tracks
from ff_model.data import rotations
from ff_recordings.reading import read_recordings
from harness import up


class Person:
    """Looks at a view, and works the mouse and the keys. Their methods yield while they wait."""

    def __init__(self, view):
        from PySide6 import QtCore, QtGui, QtTest, QtWidgets

        self.view, self.qt, self.events = view, QtCore.Qt, QtTest.QTest
        self._core, self._gui, self._application = QtCore, QtGui, QtWidgets.QApplication

    def place(self, name):
        state = self.view.state
        return (state.hand if name == "hand" else state.poses[name])[:3, 3]

    def pixel(self, point):
        return self._core.QPointF(*self.view.on_widget(np.array([point]))[0]).toPoint()

    def drag(self, start, end, button="LeftButton", modifier="NoModifier", notches=0):
        held = self.qt.MouseButton[button], self.qt.KeyboardModifier[modifier]
        start, end = self.pixel(start), self.pixel(end)
        self.events.mousePress(self.view, *held, pos=start)
        if end != start:
            self.events.mouseMove(self.view, end)
        if notches:
            self.wheel(notches)
        self.events.mouseRelease(self.view, *held, pos=end)

    def click(self, name):
        self.drag(self.place(name), self.place(name))

    def wheel(self, notches, modifier="NoModifier"):
        at, qt, point = self._core.QPointF(), self.qt, self._core.QPoint
        turn = point(), point(0, 120 * notches), qt.MouseButton.NoButton
        rest = qt.KeyboardModifier[modifier], qt.ScrollPhase.NoScrollPhase, False
        self._application.sendEvent(self.view, self._gui.QWheelEvent(at, at, *turn, *rest))

    def press(self, key, times=1):
        for _ in range(times):
            self.events.keyClick(self.view, self.qt.Key[f"Key_{key}"])

    def until(self, done, what):
        deadline = time.monotonic() + 30
        while not done():
            assert time.monotonic() < deadline, what
            yield

    def until_over(self, name):
        yield from self.until(
            lambda: math.dist(self.place("hand")[:2], self.place(name)[:2]) < 0.005, name
        )

    def lift_to(self, height):
        self.wheel(round((height - self.place("hand")[2]) / 0.01))
        yield from self.until(lambda: abs(self.place("hand")[2] - height) < 0.008, "the height")


def cube_into_bowl(person, window, limp):
    view = person.view
    yield from person.until(lambda: "cube" in view.state.poses, "the things")
    person.drag(person.place("cube"), (0.22, -0.1, 0.015), "RightButton", notches=3)
    yield from person.until(
        lambda: rotations.yaw(view.state.poses["cube"][:3, :3]) > 0.5, "the cube to be turned"
    )
    assert math.dist(person.place("cube"), (0.22, -0.1, 0.015)) < 0.003
    before = view.camera.position
    person.drag((0.2, 0, 0), (0.22, 0.02, 0), modifier="ControlModifier")
    yield from person.until(lambda: math.dist(view.camera.position, before) > 0.01, "the view")
    yield from person.until(limp, "the arm to go limp")
    yield "start"

    person.click("cube")
    yield from person.until_over("cube")

    # The fingers close along the hand's y axis, which must be square to a side of the cube.
    def crooked():
        turn = view.state.poses["cube"][:3, :3].T @ view.state.hand[:3, 1]
        return (math.degrees(math.atan2(turn[1], turn[0])) + 45) % 90 - 45

    person.press("E" if crooked() > 0 else "Q", round(abs(crooked()) / 5))
    yield from person.until(lambda: abs(crooked()) < 6, "the hand to turn")
    if view.state.width < 0.04:
        person.press("G")
        yield from person.until(lambda: view.state.width > 0.045, "the gripper to open")
    yield "above"
    yield from person.lift_to(0.015)
    person.press("G")
    yield from person.until(lambda: view.state.width < 0.036, "the gripper to close")
    yield from person.lift_to(0.07)
    assert person.place("cube")[2] > 0.05
    person.click("bowl")
    yield from person.until_over("bowl")
    yield "carrying"
    yield from person.lift_to(0.03)
    person.press("G")
    yield from person.until(lambda: view.state.width > 0.045, "the gripper to open")
    yield from person.lift_to(0.08)
    assert "Recording" in window._message.text()
    yield "done"
    assert math.dist(person.place("cube")[:2], person.place("bowl")[:2]) < 0.02
    assert person.place("cube")[2] < 0.025
    person.press("Return")
    yield from person.until(lambda: "keep" in window._message.text(), "the choice")
    person.press("Return")


@pytest.mark.slow
def test_a_person_teaches_a_cube_into_the_bowl(monkeypatch, tmp_path):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    pytest.importorskip("PySide6.QtTest", reason="Qt is not installed", exc_type=ImportError)
    from ff_teaching.session.console import Console
    from ff_teaching.session.session import TeachingSession
    from ff_teaching.session.take import TakeOptions
    from ff_viz.widgets.guiding_window import GuidingWindow

    with (
        up("--robot", "so101", "--only", "arm_driver,vision_tracker,recorder") as graph,
        Path(os.devnull).open() as keyboard,
    ):
        monkeypatch.setattr("sys.stdin", keyboard)
        client = graph.client
        window = GuidingWindow(client, "test")
        client.watch(Tracks, "tracks")
        graph.wait_for(lambda: "tracks" in client.latest, "the tracker")
        steps = cube_into_bowl(
            Person(window.view), window, lambda: client.arm_state().mode == ArmState.TEACHING
        )

        def act():
            window.pump()
            if moment := next(steps, None):
                window.grab().save(str(tmp_path / f"{moment}.png"))

        client.check = act
        options = TakeOptions("pick", tmp_path / "takes", countdown=1, still=math.inf, stay=True)
        try:
            TeachingSession(client, Console(window), options).run()
        finally:
            client.check = lambda: None
            window.grab().save(str(tmp_path / "end.png"))
            window.close()
    (take,) = read_recordings(list((tmp_path / "takes").iterdir()))
    cube, bowl = (take.select([f"{name}_x", f"{name}_y"]).values for name in ("cube", "bowl"))
    assert math.dist(cube[0], (0.22, -0.1)) < 0.01
    assert math.dist(*(np.nanmedian(each[-5:], axis=0) for each in (cube, bowl))) < 0.025
