"""The monitor as a plugin of rqt. Only rqt imports this."""

from typing import Any

from rqt_gui_py.plugin import Plugin

from ff_viz.monitor.widget import Monitor


class MonitorPlugin(Plugin):
    """Watches the namespace of rqt's own node."""

    def __init__(self, context: Any) -> None:
        super().__init__(context)
        self.setObjectName("MonitorPlugin")
        self._monitor = Monitor(context.node.get_namespace())
        if (number := context.serial_number()) > 1:
            self._monitor.setWindowTitle(f"{self._monitor.windowTitle()} ({number})")
        context.add_widget(self._monitor)

    def shutdown_plugin(self) -> None:
        self._monitor.shut_down()

    def save_settings(self, plugin_settings: Any, instance_settings: Any) -> None:
        self._monitor.save_settings(instance_settings.set_value)

    def restore_settings(self, plugin_settings: Any, instance_settings: Any) -> None:
        self._monitor.restore_settings(instance_settings.value)
