"""A camera's picture, as a widget that any window can hold. It knows nothing of ROS."""

import math
from collections.abc import Mapping
from typing import Any

from ff_viz.widgets.qt import Qt, QtCore, QtGui, Signal, Widget
from vision_tracker.images import ColourImage

_RING_RADIUS = 9
_BUTTONS = Qt.MouseButton


class CameraView(Widget):
    """Shows a frame as large as fits. Every position is a column and a row of that frame.

    `pressed` is for the left button, and `right_pressed` for the right. The others are for both.
    """

    pressed = Signal(float, float)
    dragged = Signal(float, float)
    released = Signal()
    right_pressed = Signal(float, float)

    def __init__(self) -> None:
        super().__init__()
        self._image = QtGui.QImage()
        self._marks: dict[str, tuple[float, float]] = {}
        self.setMinimumSize(320, 240)
        self.setCursor(Qt.CursorShape.CrossCursor)

    def show_frame(self, frame: ColourImage) -> None:
        """Replace the picture."""
        rgb, layout = frame.rgb(), QtGui.QImage.Format.Format_RGB888
        self._image = QtGui.QImage(rgb.data, *frame.size, rgb.strides[0], layout).copy()
        self.update()

    def show_marks(self, marks: Mapping[str, tuple[float, float]]) -> None:
        """Replace the named rings. One at NaN is not drawn."""
        shown = {name: at for name, at in marks.items() if math.isfinite(sum(at))}
        if shown != self._marks:
            self._marks = shown
            self.update()

    def to_widget(self) -> Any:
        """The QTransform from the frame's columns and rows, for drawing over the picture."""
        width, height = max(1, self._image.width()), max(1, self._image.height())
        scale = min(self.width() / width, self.height() / height)
        left, top = (self.width() - scale * width) / 2, (self.height() - scale * height) / 2
        # A pixel's position is that of its centre.
        return QtGui.QTransform(scale, 0, 0, scale, left + scale / 2, top + scale / 2)

    def sizeHint(self) -> Any:  # noqa: N802
        return QtCore.QSize(800, 600)

    def paintEvent(self, _: Any) -> None:  # noqa: N802
        painter, hints = QtGui.QPainter(self), QtGui.QPainter.RenderHint
        transform = self.to_widget()
        painter.fillRect(self.rect(), QtGui.QColor("#202020"))
        painter.setRenderHints(hints.Antialiasing | hints.SmoothPixmapTransform)
        whole = QtCore.QRectF(-0.5, -0.5, self._image.width(), self._image.height())
        painter.drawImage(transform.mapRect(whole), self._image)
        for name, at in self._marks.items():
            centre = transform.map(QtCore.QPointF(*at))
            for colour, offset in (("black", 1), ("white", 0)):
                painter.setPen(QtGui.QPen(QtGui.QColor(colour), 2))
                shifted = centre + QtCore.QPointF(offset, offset)
                painter.drawEllipse(shifted, _RING_RADIUS, _RING_RADIUS)
                painter.drawText(shifted + QtCore.QPointF(_RING_RADIUS + 4, 4), name)
        painter.end()

    def mousePressEvent(self, event: Any) -> None:  # noqa: N802
        signals = {_BUTTONS.LeftButton: self.pressed, _BUTTONS.RightButton: self.right_pressed}
        if event.button() in signals:
            self._emit(signals[event.button()], event)

    def mouseMoveEvent(self, event: Any) -> None:  # noqa: N802
        if event.buttons() & (_BUTTONS.LeftButton | _BUTTONS.RightButton):
            self._emit(self.dragged, event)

    def mouseReleaseEvent(self, event: Any) -> None:  # noqa: N802
        if event.button() in (_BUTTONS.LeftButton, _BUTTONS.RightButton):
            self.released.emit()

    def _emit(self, signal: Any, event: Any) -> None:
        point = self.to_widget().inverted()[0].map(mouse_place(event))
        if 0 <= point.x() <= self._image.width() - 1 and 0 <= point.y() <= self._image.height() - 1:
            signal.emit(point.x(), point.y())


def mouse_place(event: Any) -> Any:
    """The QPointF of a mouse event in its widget, under Qt 6 or rqt's Qt 5."""
    return event.position() if hasattr(event, "position") else event.localPos()
