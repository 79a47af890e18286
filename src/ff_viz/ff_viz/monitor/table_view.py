"""The table, with the hand's past, its plan, the rival plans and the frames drawn over it."""

from typing import Any

import numpy as np

from ff_viz.colours import primitive_colour
from ff_viz.live.snapshot import Snapshot, segments_of
from ff_viz.live.table_watch import TableWatch
from ff_viz.table.frames import AXIS_COLOURS
from ff_viz.widgets.orbit_view import OrbitView
from ff_viz.widgets.qt import QtCore, QtGui, pen

_BEAD_RADIUS = 2.6
_PAST_SECONDS = 5.0


class TableView(OrbitView):
    """The monitor's view of the table."""

    def __init__(self, watch: TableWatch) -> None:
        super().__init__(watch)
        self._snapshot: Snapshot | None = None

    def show_snapshot(self, snapshot: Snapshot) -> None:
        """Replace the paths."""
        self._snapshot = snapshot
        self.update()

    def sizeHint(self) -> Any:  # noqa: N802
        return QtCore.QSize(420, 315)

    def paintEvent(self, event: Any) -> None:  # noqa: N802
        super().paintEvent(event)
        if (snapshot := self._snapshot) is None:
            return
        painter = QtGui.QPainter(self)
        painter.setRenderHint(QtGui.QPainter.RenderHint.Antialiasing)
        painter.setPen(pen("#70000000", dashed=True))
        for rival in snapshot.rivals:
            self.draw_path(painter, snapshot.hand_path(rival))
        past = snapshot.recalled.take(slice(-round(_PAST_SECONDS * snapshot.rate), None))
        path = snapshot.hand_path(past)
        for start, end, primitive in segments_of(past.primitive):
            painter.setPen(pen(primitive_colour(primitive), 2.5))
            self.draw_path(painter, path[max(0, start - 1) : end])
        ahead = snapshot.ahead
        points = self.on_widget(snapshot.hand_path(ahead))
        painter.setPen(pen("#60000000"))
        # The far future first, so that what comes next lies on top.
        for start, end, primitive in reversed(segments_of(ahead.primitive)):
            painter.setBrush(QtGui.QColor(primitive_colour(primitive)))
            for x, y in points[start:end][np.isfinite(points[start:end, 0])].tolist():
                painter.drawEllipse(QtCore.QPointF(x, y), _BEAD_RADIUS, _BEAD_RADIUS)
        for words, arc in snapshot.arcs:
            painter.setPen(pen("#303030", 1.5))
            painter.setBrush(QtGui.QColor("#303030"))
            self.draw_path(painter, arc)
            painter.drawEllipse(
                QtCore.QPointF(*self.on_widget(arc)[-1]), _BEAD_RADIUS, _BEAD_RADIUS
            )
            self.draw_words(painter, words, arc[len(arc) // 2])
        for words, frame in snapshot.frames:
            for axis, colour in zip(frame.axes, AXIS_COLOURS, strict=True):
                painter.setPen(pen(colour, 2))
                self.draw_path(painter, axis)
            self.draw_words(painter, words, frame.pose[:3, 3] * [1, 1, 0])
        painter.end()
