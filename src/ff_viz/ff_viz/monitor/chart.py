"""The past and the planned future either side of now, scrolling."""

import math
import time
from typing import Any

import numpy as np

from ff_model.arrays import Floats
from ff_viz.live.snapshot import Snapshot
from ff_viz.monitor.chart_panels import Axis, Panel, panels_of
from ff_viz.widgets.painting import pen
from ff_viz.widgets.qt import Qt, QtCore, QtGui, Widget

FUTURE_SHARE = 1 / 3

_LEFT, _RIGHT, _TITLE, _BOTTOM, _GAP = 44, 10, 20, 24, 4
_INK, _FAINT = "#222222", "#666666"
_WAITING = """Waiting for lower_rnn, which compiles for a while at its first start.
If no graph is running: ffmodel up --model model.npz"""
_ALIGN = Qt.AlignmentFlag


class Chart(Widget):
    """The panels are painted once for each moment. Between moments that picture only slides."""

    def __init__(self) -> None:
        super().__init__()
        self.frames = 0
        self.panels: list[Panel] = []
        self._snapshot: Snapshot | None = None
        self._layers: tuple[Any, Any] | None = None
        self._stepped = -math.inf
        self.setMinimumSize(420, 380)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    def show_snapshot(self, snapshot: Snapshot, stamps: Floats, units: Floats) -> None:
        """Replace what is shown. The last two arguments are the CPG's states."""
        if self._snapshot is None or snapshot.step != self._snapshot.step:
            self._stepped = time.monotonic()
        self._snapshot, self.panels, self._layers = (
            snapshot,
            panels_of(snapshot, stamps, units),
            None,
        )
        self.update()

    def slide(self) -> None:
        """Paint another frame, unless time stands still."""
        if self._steps_since() < 2:
            self.update()

    def resizeEvent(self, _: Any) -> None:  # noqa: N802
        self._layers = None

    def paintEvent(self, _: Any) -> None:  # noqa: N802
        self.frames += 1
        painter = QtGui.QPainter(self)
        if self._snapshot is None or not self.panels:
            painter.fillRect(self.rect(), QtGui.QColor("white"))
            painter.setPen(pen(_FAINT))
            painter.drawText(self.rect(), _ALIGN.AlignCenter, _WAITING)
            painter.end()
            return
        past = len(self._snapshot.surprise)
        now = _LEFT + (self.width() - _LEFT - _RIGHT) * (1 - FUTURE_SHARE)
        axis, boxes = Axis(now, (now - _LEFT) / past), self._boxes()
        self._layers = self._layers or self._paint_layers(axis, boxes, self._snapshot.rate)
        frame, content = self._layers
        painter.drawPixmap(0, 0, frame)
        shift = round(axis.pitch * min(1.0, self._steps_since()))
        for box in boxes:
            painter.setClipRect(box)
            painter.drawPixmap(-shift, 0, content)
            painter.fillRect(
                QtCore.QRectF(now - 1, box.top(), 2, box.height()), QtGui.QColor("#D00")
            )
        painter.end()

    def _steps_since(self) -> float:
        return (time.monotonic() - self._stepped) * (self._snapshot.rate if self._snapshot else 1)

    def _boxes(self) -> list[Any]:
        free = self.height() - _BOTTOM - len(self.panels) * (_TITLE + _GAP)
        share, top, boxes = free / sum(panel.weight for panel in self.panels), 0, []
        for panel in self.panels:
            top, height = top + _TITLE + _GAP, int(share * panel.weight)
            boxes.append(QtCore.QRectF(_LEFT, top, self.width() - _LEFT - _RIGHT, height))
            top += height
        return boxes

    def _paint_layers(self, axis: Axis, boxes: list[Any], rate: float) -> tuple[Any, Any]:
        """What stands still, and what slides."""
        spare = math.ceil(axis.pitch)
        frame, content = self._blank(0), self._blank(spare)
        still, sliding = QtGui.QPainter(frame), QtGui.QPainter(content)
        for painter in (still, sliding):
            painter.setFont(self.font())
        for panel, box in zip(self.panels, boxes, strict=True):
            _label(still, panel, box)
            wider = box.adjusted(0, 0, spare, 0)
            sliding.save()
            sliding.setClipRect(wider)
            panel.draw(sliding, wider, axis)
            sliding.restore()
        _time_ticks(still, boxes[-1], axis.now, axis.pitch * rate)
        still.end()
        sliding.end()
        return frame, content

    def _blank(self, spare: int) -> Any:
        ratio = self.devicePixelRatioF()
        pixmap = QtGui.QPixmap(int(ratio * (self.width() + spare)), int(ratio * self.height()))
        pixmap.setDevicePixelRatio(ratio)
        pixmap.fill(QtGui.QColor("white"))
        return pixmap


def _label(painter: Any, panel: Panel, box: Any) -> None:
    painter.setPen(pen("#C4CCD6"))
    painter.drawRect(box.adjusted(-1, -1, 0, 0))
    x = box.left()
    for words, colour in [(panel.title, _INK), *panel.key]:
        painter.setPen(pen(colour))
        painter.drawText(QtCore.QPointF(x, box.top() - 6), words)
        x += painter.fontMetrics().horizontalAdvance(words) + 14
    painter.setPen(pen(_FAINT))
    margin = QtCore.QRectF(0, box.top(), _LEFT - 5, box.height())
    for value, side in zip(panel.span or (), (_ALIGN.AlignBottom, _ALIGN.AlignTop), strict=False):
        painter.drawText(margin, _ALIGN.AlignRight | side, f"{value:.2g}")


def _time_ticks(painter: Any, box: Any, now: float, second: float) -> None:
    every = next((each for each in (1, 2, 5, 10) if each * second > 60), 20)
    for seconds in (every * np.arange(-30, 30)).tolist():
        if box.left() <= (x := now + seconds * second) <= box.right() - 15:
            painter.setPen(pen(_FAINT if seconds else "#D00"))
            painter.drawLine(QtCore.QLineF(x, box.bottom(), x, box.bottom() + 4))
            place = QtCore.QRectF(x - 30, box.bottom() + 3, 60, _BOTTOM - 4)
            painter.drawText(place, _ALIGN.AlignCenter, f"{seconds:+d} s" if seconds else "now")
