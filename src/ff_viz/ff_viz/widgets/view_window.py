"""A window of a view and some text, for commands that have a loop of their own."""

import time
from collections.abc import Mapping
from typing import Any

from ff_viz.widgets.camera_view import CameraView
from ff_viz.widgets.qt import Qt, QtWidgets, Widget, application, label
from vision_tracker.images import ColourImage

_POLL_SECONDS = 0.02


class ViewWindow(Widget):
    """It paints, and takes the mouse and the keys, only while `pump` is called."""

    def __init__(self, title: str, view: CameraView | None = None) -> None:
        self._application = application()
        super().__init__()
        self.view, self._keys = view or CameraView(), list[str]()
        self._message, self._status = label(bold=True), label()
        # Room for two lines, or a longer message would move the view under the mouse.
        self._message.ensurePolished()
        self._message.setFixedHeight(2 * self._message.fontMetrics().lineSpacing())
        layout = QtWidgets.QVBoxLayout(self)
        layout.addWidget(self._message)
        layout.addWidget(self.view, stretch=1)
        layout.addWidget(self._status)
        self.setWindowTitle(title)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.show()
        self.view.setFocus()

    def pump(self) -> None:
        """Handle the mouse and the keys, and paint. Raises KeyboardInterrupt, once, on closing."""
        was_open = self.isVisible()
        self._application.processEvents()
        if was_open and not self.isVisible():
            raise KeyboardInterrupt

    def show_text(self, message: str, status: str = "") -> None:
        """Show `message` above the view, and `status` below it."""
        self._message.setText(message)
        self._status.setText(status)

    def take_keys(self) -> list[str]:
        """The keys that were pressed since the last call."""
        keys, self._keys = self._keys, []
        return keys

    def ask_for_click(
        self, question: str, frame: ColourImage, marks: Mapping[str, tuple[float, float]]
    ) -> tuple[float, float]:
        """The column and row of the next click on a frame."""
        clicks: list[tuple[float, float]] = []
        self.show_text(question)
        self.view.show_frame(frame)
        self.view.show_marks(marks)
        self.view.pressed.connect(lambda column, row: clicks.append((column, row)))
        while not clicks:
            self.pump()
            time.sleep(_POLL_SECONDS)
        self.view.pressed.disconnect()
        return clicks[0]

    def keyPressEvent(self, event: Any) -> None:  # noqa: N802
        if event.text() and not event.isAutoRepeat():
            self._keys.append(event.text()[0].replace("\r", "\n"))
