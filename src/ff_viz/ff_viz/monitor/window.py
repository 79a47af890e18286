"""The monitor in a window of its own."""

import os
import signal
import sys
from typing import NoReturn

from ff_model.errors import InputError
from ff_ros.node import exit_codes
from ff_ros.node.startup import end_with_parent

_SHUTDOWN_SECONDS = 10
_NAMESPACE_RULE = "__ns:="


def show_monitor(namespace: str) -> None:
    """Until the window is closed, or Ctrl-C. Raises InputError if there is no Qt or no screen."""
    from ff_viz.monitor.widget import Monitor
    from ff_viz.widgets.qt import QtCore, application

    running, settings = application(), QtCore.QSettings("ffmodel", "monitor")
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: QtCore.QTimer.singleShot(0, running.quit))
    monitor = Monitor(namespace)
    monitor.resize(1280, 800)
    monitor.restore_settings(settings.value)
    monitor.show()
    running.exec()
    monitor.save_settings(settings.setValue)
    settings.sync()
    # Fast DDS can hang, with the GIL, on leaving a graph that ends at the same moment.
    signal.alarm(_SHUTDOWN_SECONDS)
    monitor.shut_down()


def main() -> NoReturn:
    """Run as a process of the graph, which is given its namespace as a ROS argument."""
    if os.environ.get(exit_codes.SUPERVISOR_VARIABLE):
        end_with_parent()
    rules = [word for word in sys.argv if word.startswith(_NAMESPACE_RULE)]
    try:
        show_monitor(rules[-1].removeprefix(_NAMESPACE_RULE) if rules else "")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(exit_codes.FAILED_START)
    sys.exit(0)
