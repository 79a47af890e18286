"""Qt, from PySide6 or else from rqt's python_qt_binding. Importing raises InputError without it."""

import importlib
import os
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

from ff_model.errors import InputError

_RQT = "python_qt_binding"


def _binding() -> list[Any]:
    # Two bindings in one process crash, so inside rqt only its own will do.
    for binding in [_RQT] if _RQT in sys.modules else ["PySide6", _RQT]:
        try:
            return [importlib.import_module(f"{binding}.Qt{p}") for p in ("Core", "Gui", "Widgets")]
        except ImportError as error:
            if error.name != binding:
                raise InputError(f"Qt is installed, but does not load: {error}.") from error
    raise InputError("A window needs Qt. Run `pip install PySide6-Essentials`.")


QtCore, QtGui, QtWidgets = _binding()
Qt = QtCore.Qt
Signal = getattr(QtCore, "Signal", None) or QtCore.pyqtSignal
Widget: Any = QtWidgets.QWidget


@cache
def application() -> Any:
    """The one QApplication. Raises InputError where Qt would abort for want of a screen."""
    if not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise InputError("A window needs a screen, and DISPLAY is not set.")
    usual = QtCore.qInstallMessageHandler(_exit_if_fatal)
    try:
        return QtWidgets.QApplication.instance() or QtWidgets.QApplication(["ffmodel"])
    finally:
        QtCore.qInstallMessageHandler(usual)


def _exit_if_fatal(kind: Any, *_: Any) -> None:
    """Qt is about to abort, and no exception can get past it."""
    if kind == QtCore.QtMsgType.QtFatalMsg:
        cause = "Is DISPLAY right, and is the package libxcb-cursor0 installed?"
        print(f"Error: Qt cannot open a window. {cause}", file=sys.stderr, flush=True)
        os._exit(2)


def load_pyqtgraph() -> Any:
    """pyqtgraph, which takes the binding that is already imported. Raises InputError without it."""
    try:
        return importlib.import_module("pyqtgraph")
    except ModuleNotFoundError as error:
        raise InputError(f"The monitor needs {error.name}. Run `pip install pyqtgraph`.") from error


def pen(colour: str, width: float = 1.0, dashed: bool = False) -> Any:
    """A QPen whose width is in pixels. Qt draws a width of 1 many times faster than any other."""
    style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
    made = QtGui.QPen(QtGui.QBrush(QtGui.QColor(colour)), width, style)
    made.setCosmetic(True)
    return made


def label(text: str = "", bold: bool = False) -> Any:
    """A label that never takes its text for markup."""
    made = QtWidgets.QLabel(text)
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setWordWrap(True)
    made.setStyleSheet("font-weight: bold; font-size: 13pt" if bold else "")
    return made


def button(text: str, act: Callable[[], None]) -> Any:
    """A button that calls `act` with no argument."""
    made = QtWidgets.QPushButton(text)
    made.clicked.connect(lambda *_: act())
    return made


def row(*widgets: Any, stretch_first: bool = False) -> Any:
    """A layout of widgets side by side."""
    layout = QtWidgets.QHBoxLayout()
    for widget in widgets:
        layout.addWidget(widget)
    layout.setStretch(0, int(stretch_first))
    return layout
