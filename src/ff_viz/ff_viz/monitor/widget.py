"""The live monitor: one widget, for `ffmodel monitor` and for rqt."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ff_interfaces.msg import ArmState
from ff_model.errors import InputError
from ff_model.model import Model
from ff_viz.live.history import LONGEST_SECONDS
from ff_viz.live.snapshot import Snapshot
from ff_viz.monitor.actions import Actions
from ff_viz.monitor.chart import Chart
from ff_viz.monitor.controls import BiasTab, LessonTab, PerformTab, RecallTab
from ff_viz.monitor.graph_link import GraphLink
from ff_viz.monitor.table_view import TableView
from ff_viz.widgets.guiding import MouseGuide
from ff_viz.widgets.qt import Qt, QtCore, QtGui, QtWidgets, Widget, button, label, row
from vision_tracker.images import decode_image

FRAME_MILLISECONDS = 32

_HEALTH_SECONDS = 1.0
# On closing, the time for the mouse to give a limp arm its torque back.
_MOUSE_SECONDS = 3.0
_STOP_STYLE = "background: #C00000; color: white; font-weight: bold; padding: 8px 22px"
_MODES = {ArmState.TEACHING: "The arm is limp. ", ArmState.STOPPED: "The arm is stopped. "}
_KEY = "Line: the past | Beads: the plan | Dashes: rivals | Axes: frames | Arcs: moves"


class Monitor(Widget):
    """The monitor of the graph in a ROS `namespace`. Call `shut_down` when done with it."""

    def __init__(self, namespace: str = "") -> None:
        super().__init__()
        self.link = GraphLink(namespace)
        self.commands = Actions(self.link)
        self.chart, self.view = Chart(), TableView(self.link.table)
        self._guide = MouseGuide(self.link.client, self.view)
        self.link.client.check = self._send_mouse
        self.performing, self.lesson = PerformTab(self.commands), LessonTab(self.commands)
        self.bias, self.recall = BiasTab(self.commands), RecallTab(self.commands)
        self.headline, self.notice, self.health = label(bold=True), label(), label()
        self.stop = button("Stop (Esc)", self.commands.stop)
        self.resume = button("Resume", self.commands.resume)
        self.past, self._hint = QtWidgets.QSpinBox(), label(_KEY)
        self._tabs, self._splitter = QtWidgets.QTabWidget(), QtWidgets.QSplitter()
        self._lay_out()
        shortcut = getattr(QtGui, "QShortcut", None) or QtWidgets.QShortcut
        shortcut(QtGui.QKeySequence("Esc"), self).activated.connect(self.commands.stop)

        self._model: Model | None = None
        self._drawn, self._health_due = (0, 0), 0.0
        self._timer = QtCore.QTimer(self)
        self._timer.setTimerType(Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._frame)
        self._timer.start(FRAME_MILLISECONDS)
        self._frame()
        self.link.start()

    def shut_down(self) -> None:
        """End what was started from here, and leave the graph."""
        self._timer.stop()
        self._guide.let_go()
        self.link.run(lambda: self.link.client.spin_until(lambda: self._guide.idle, _MOUSE_SECONDS))
        self.commands.close()
        self.link.close()

    def save_settings(self, store: Callable[[str, str], None]) -> None:
        """Call `store(name, text)` for the layout and what was typed."""
        for name, (read, _) in self._settings().items():
            store(name, str(read()))

    def restore_settings(self, stored: Callable[[str], Any]) -> None:
        """Take each setting from `stored(name)`. A missing or invalid one keeps its default."""
        for name, (_, write) in self._settings().items():
            with suppress(ValueError, OverflowError):
                if isinstance(text := stored(name), str):
                    write(text)

    def _settings(self) -> dict[str, tuple[Callable[[], Any], Callable[[str], Any]]]:
        performing, lesson, splitter = self.performing, self.lesson, self._splitter
        return {
            "behaviour": (lambda: performing.wanted, lambda t: setattr(performing, "wanted", t)),
            "lesson_name": (lesson.name.text, lesson.name.setText),
            "lesson_folder": (lesson.folder.text, lesson.folder.setText),
            "past_seconds": (self.past.value, lambda text: self.past.setValue(int(text))),
            "tab": (self._tabs.currentIndex, lambda text: self._tabs.setCurrentIndex(int(text))),
            "split": (
                lambda: " ".join(map(str, splitter.sizes())),
                lambda text: splitter.setSizes([max(1, int(size)) for size in text.split()]),
            ),
        }

    def _lay_out(self) -> None:
        self.setObjectName("Monitor")
        self.setWindowTitle("ffmodel monitor")
        self.stop.setStyleSheet(_STOP_STYLE)
        self.past.setRange(2, LONGEST_SECONDS)
        self.past.setValue(10)
        self.past.setSuffix(" s of the past")
        tabs = {"Perform": self.performing, "Teach": self.lesson, "PB": self.bias}
        for title, tab in (tabs | {"Recall": self.recall}).items():
            self._tabs.addTab(tab, title)
        side = QtWidgets.QWidget()
        column = QtWidgets.QVBoxLayout(side)
        column.setContentsMargins(0, 0, 0, 0)
        for widget, stretch in ((self.view, 1), (self._hint, 0), (self._tabs, 0), (self.notice, 0)):
            column.addWidget(widget, stretch)
        self.notice.setMinimumHeight(2 * self.notice.fontMetrics().lineSpacing())
        self._splitter.addWidget(self.chart)
        self._splitter.addWidget(side)
        self._splitter.setChildrenCollapsible(False)
        self._splitter.setSizes([820, 440])
        whole = QtWidgets.QVBoxLayout(self)
        whole.addLayout(row(self.headline, self.resume, self.stop, stretch_first=True))
        whole.addWidget(self._splitter, 1)
        whole.addLayout(row(self.health, self.past, stretch_first=True))

    def _frame(self) -> None:
        link, history = self.link, self.link.history
        if not link.alive:
            return
        if (model := history.model) is not self._model:
            self._model = model
            self.performing.show_model(model)
            self.bias.show_model(model)
        if (state := (history.changes, self.past.value())) != self._drawn:
            self._drawn, snapshot = state, link.snapshot(self.past.value())
            self.chart.show_snapshot(snapshot)
            self.view.show_snapshot(snapshot)
            self.headline.setText(_headline(snapshot, link.arm))
        if (image := link.image) is not None:
            link.image = None
            with suppress(InputError):  # The tracker's health names what is wrong with it.
                self.view.show_image(decode_image(image))
        self._guide.tick()
        self.view.refresh()
        self.chart.slide()
        self._show_controls(link.arm)
        if time.monotonic() > self._health_due:
            self._health_due = time.monotonic() + _HEALTH_SECONDS
            self._show_health(link.arm)

    def _send_mouse(self) -> None:
        """Runs in the link's thread, where an error would end whichever job is waiting."""
        try:
            self._guide.send()
        except InputError as error:
            self.link.say(str(error), failed=True)

    def _show_controls(self, arm: ArmState) -> None:
        for tab in (self.performing, self.lesson, self.bias, self.recall):
            tab.refresh(arm)
        self.resume.setEnabled(arm.mode == ArmState.STOPPED)
        fault = self.link.history.fault
        _tell(self.notice, *((fault, True) if fault else self.link.notice))

    def _show_health(self, arm: ArmState) -> None:
        self.commands.read_recall()
        self.commands.drop_lost_goal()
        if (troubles := self.link.troubles()) is None:
            _tell(self.health, "No node is heard.", alarming=True)
            self.headline.setText("Waiting for the graph")
        else:
            words = "; ".join(troubles) or "No node reports trouble"
            _tell(self.health, f"Arm: {arm.mode or 'not ready'}. {words}.", bool(troubles))
        self._hint.setText(f"{_KEY}\n{self._guide.hint}")


def _headline(snapshot: Snapshot, arm: ArmState) -> str:
    if arm.owner and arm.owner != "lower_rnn" and not snapshot.performing:
        return f"{arm.owner} moves the arm. {snapshot.headline}"
    return _MODES.get(arm.mode, "") + snapshot.headline


def _tell(line: Any, words: str, alarming: bool) -> None:
    if words != line.text():
        line.setText(words)
        line.setStyleSheet("color: #C00000" if alarming else "")
