"""The monitor's controls: a tab each to perform, to teach, to hold a bias, and for recall."""

from pathlib import Path
from typing import Any

from ff_interfaces.msg import ArmState
from ff_model.control.objection import objection
from ff_model.control.signals import FASTEST, SLOWEST
from ff_model.model import Model
from ff_viz.colours import primitive_colour
from ff_viz.monitor.actions import Actions
from ff_viz.widgets.qt import Qt, QtGui, QtWidgets, Widget, button, label, row

_SLIDER_STEPS = 100


class PerformTab(Widget):
    """Picks a behaviour and runs it."""

    def __init__(self, actions: Actions) -> None:
        super().__init__()
        self._actions, self.wanted = actions, ""
        self.behaviour = QtWidgets.QComboBox()
        self.behaviour.setMinimumContentsLength(12)
        self.behaviour.setSizeAdjustPolicy(_SHORT)
        self.behaviour.textActivated.connect(lambda name: setattr(self, "wanted", name))
        self.speed = _number(SLOWEST, FASTEST, 0.1, 1.0)
        self.repeat = QtWidgets.QSpinBox()
        self.repeat.setRange(1, 999)
        self.switching = QtWidgets.QCheckBox("Switch to any other if the world changes")
        self.force = QtWidgets.QCheckBox("Its verdict says not to: perform it all the same")
        self.behaviour.currentIndexChanged.connect(lambda _: self.force.setChecked(False))
        self._refused = set[str]()
        self.perform = button("Perform", self._perform)
        self.dry_run = button("Dry run", lambda: self._perform(dry_run=True))
        self.cancel = button("Cancel", actions.cancel)
        form = QtWidgets.QFormLayout(self)
        form.addRow("Behaviour", self.behaviour)
        form.addRow("Speed", row(self.speed, label("Repeat"), self.repeat))
        form.addRow(self.switching)
        form.addRow(self.force)
        form.addRow(row(self.perform, self.dry_run, self.cancel))

    def show_model(self, model: Model | None) -> None:
        """Offer its behaviours."""
        self.behaviour.clear()
        self.behaviour.addItems(list(model.behaviours) if model else [])
        self.behaviour.setCurrentText(self.wanted)
        self._refused = {n for n in model.behaviours if objection(model, n)} if model else set()

    def refresh(self, _: ArmState) -> None:
        """Enable what can be done now."""
        running = self._actions.goal is not None
        for each in (self.perform, self.dry_run):
            each.setEnabled(self.behaviour.count() > 0 and not running)
        self.cancel.setEnabled(running)
        self.force.setVisible(self.behaviour.currentText() in self._refused)

    def _perform(self, dry_run: bool = False) -> None:
        name = self.behaviour.currentText()
        names = map(self.behaviour.itemText, range(self.behaviour.count()))
        others = [each for each in names if each != name and each not in self._refused]
        self._actions.perform(
            behaviour=name,
            alternatives=others if self.switching.isChecked() else [],
            repeat=self.repeat.value(),
            speed=self.speed.value(),
            dry_run=dry_run,
            force=self.force.isChecked(),
        )


class LessonTab(Widget):
    """Records one take."""

    def __init__(self, actions: Actions) -> None:
        super().__init__()
        self._actions = actions
        self.name, self.folder = QtWidgets.QLineEdit(), QtWidgets.QLineEdit("recordings")
        self.held = QtWidgets.QCheckBox("I will hold the arm, which falls when it is limp")
        self.start = button("Start lesson", self._start)
        self.end = button("End lesson", actions.end_lesson)
        form = QtWidgets.QFormLayout(self)
        form.addRow("Name", self.name)
        form.addRow("Folder", self.folder)
        form.addRow(self.held)
        form.addRow(row(self.start, self.end))

    def refresh(self, arm: ArmState) -> None:
        """Enable what can be done now."""
        self.held.setVisible(arm.falls_when_limp)
        self.start.setEnabled(not self._actions.teaching and arm.mode == ArmState.HOLDING)
        self.end.setEnabled(self._actions.teaching)

    def _start(self) -> None:
        folder = Path(self.folder.text())
        self._actions.start_lesson(self.name.text(), folder, self.held.isChecked())
        self.held.setChecked(False)


class BiasTab(Widget):
    """A slider for each PB unit."""

    def __init__(self, actions: Actions) -> None:
        super().__init__()
        self._actions = actions
        self.sliders: list[Any] = []
        self.code = QtWidgets.QComboBox()
        self.code.setSizeAdjustPolicy(_SHORT)
        self.code.currentIndexChanged.connect(self._take_code)
        self.hold = button("Run under this PB", lambda: actions.perform(bias=self._bias))
        self.release = button("Cancel", actions.cancel)
        self._bank = QtWidgets.QHBoxLayout()
        form = QtWidgets.QFormLayout(self)
        form.addRow("Start from", self.code)
        form.addRow("PB, from −1 to +1", self._bank)
        form.addRow(row(self.hold, self.release))

    def show_model(self, model: Model | None) -> None:
        """Offer its units, and its primitives' codes."""
        self.code.clear()
        for slider in self.sliders:
            slider.setParent(None)
        codes = model.primitives.codes.tolist() if model else [[]]
        self.sliders = [QtWidgets.QSlider(Qt.Orientation.Vertical) for _ in codes[0]]
        for unit, slider in enumerate(self.sliders, 1):
            slider.setRange(-_SLIDER_STEPS, _SLIDER_STEPS)
            slider.setToolTip(f"PB unit {unit}")
            slider.valueChanged.connect(lambda _: self._actions.hold(self._bias))
            self._bank.addWidget(slider)
        for primitive, name in enumerate(model.primitives.names if model else ()):
            swatch = QtGui.QPixmap(14, 14)
            swatch.fill(QtGui.QColor(primitive_colour(primitive)))
            self.code.addItem(QtGui.QIcon(swatch), name, codes[primitive])

    def refresh(self, _: ArmState) -> None:
        """Enable what can be done now."""
        self.hold.setEnabled(bool(self.sliders) and self._actions.goal is None)
        self.release.setEnabled(self._actions.goal is not None)

    @property
    def _bias(self) -> list[float]:
        return [slider.value() / _SLIDER_STEPS for slider in self.sliders]

    def _take_code(self, _: int) -> None:
        """Set all sliders at once, since each mixture on the way would start a run of its own."""
        if code := self.code.currentData():
            for slider, value in zip(self.sliders, code, strict=True):
                slider.blockSignals(True)
                slider.setValue(round(_SLIDER_STEPS * value))
                slider.blockSignals(False)
            self._actions.hold(self._bias)


class RecallTab(Widget):
    """higher_rnn's parameters `recall` and `k_top`."""

    def __init__(self, actions: Actions) -> None:
        super().__init__()
        self._actions, self._shown = actions, dict[str, Any]()
        self.paper = QtWidgets.QCheckBox("Recall by the paper's Eq. 4 and 5")
        self.paper.clicked.connect(
            lambda on: actions.set_recall("recall", "paper" if on else "default")
        )
        self.k_top = _number(0.0, 100.0, 0.001, 0.0)
        self.k_top.setDecimals(4)
        self.k_top.valueChanged.connect(lambda value: actions.set_recall("k_top", value))
        form = QtWidgets.QFormLayout(self)
        form.addRow(self.paper)
        form.addRow("k_top", self.k_top)
        form.addRow(
            label("In the paper's rule, a high k_top follows the plan, a low one the senses.")
        )

    def refresh(self, _: ArmState) -> None:
        """Show what the node has, whenever that changes."""
        recall = self._actions.recall
        self.setEnabled(len(recall) == 2)
        if len(recall) == 2 and recall != self._shown:
            self._shown = recall
            self.paper.setChecked(recall["recall"] == "paper")
            self.k_top.blockSignals(True)
            self.k_top.setValue(recall["k_top"])
            self.k_top.blockSignals(False)


_SHORT = QtWidgets.QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon


def _number(low: float, high: float, step: float, value: float) -> Any:
    box = QtWidgets.QDoubleSpinBox()
    box.setRange(low, high)
    box.setSingleStep(step)
    box.setValue(value)
    box.setKeyboardTracking(False)
    return box
