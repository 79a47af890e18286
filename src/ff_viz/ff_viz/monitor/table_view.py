"""The view from above, with the hand's past, its plan and the rival plans drawn over it."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np

from ff_description.scene import Scene
from ff_model.arrays import Floats
from ff_viz.colours import primitive_colour
from ff_viz.live.snapshot import Snapshot, Trajectory, segments_of
from ff_viz.widgets.camera_view import CameraView
from ff_viz.widgets.qt import QtCore, QtGui, pen
from vision_tracker.images import ColourImage
from vision_tracker.rig.homography import TableHomography
from vision_tracker.rig.rig import Rig

_BEAD_RADIUS = 2.6
_PAST_SECONDS = 5.0


class TableView(CameraView):
    """Until a camera is heard, it shows the simulators' table, bare."""

    def __init__(self) -> None:
        super().__init__()
        scene = Scene.load()
        self._snapshot: Snapshot | None = None
        self.use_rig(Rig.of_scene(scene))
        table = np.full((*scene.camera_size[::-1], 3), 255 * np.array(scene.table_colour), np.uint8)
        self.show_frame(ColourImage(table))

    def use_rig(self, rig: Rig) -> None:
        """Without a map of the table, no path is drawn. A lens's distortion is left out."""
        self._to_pixels = None
        if (table := rig.table) is not None:
            pixels = np.array(list(product((0.2, 0.4, 0.8), (0.2, 0.5, 0.8)))) * table.image_size
            self._to_pixels = TableHomography(
                table.image_size, table.metres_at(pixels), pixels
            ).metres_at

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
            for line in _polylines(self._on_widget(snapshot, rival)):
                painter.drawPolyline(line)
        past = snapshot.recalled.take(slice(-round(_PAST_SECONDS * snapshot.rate), None))
        points = self._on_widget(snapshot, past)
        for start, end, primitive in segments_of(past.primitive):
            painter.setPen(pen(primitive_colour(primitive), 2.5))
            for line in _polylines(points[max(0, start - 1) : end]):
                painter.drawPolyline(line)
        ahead = snapshot.ahead
        points = self._on_widget(snapshot, ahead)
        painter.setPen(pen("#60000000"))
        # The far future first, so that what comes next lies on top.
        for start, end, primitive in reversed(list(segments_of(ahead.primitive))):
            painter.setBrush(QtGui.QColor(primitive_colour(primitive)))
            for x, y in points[start:end][np.isfinite(points[start:end, 0])].tolist():
                painter.drawEllipse(QtCore.QPointF(x, y), _BEAD_RADIUS, _BEAD_RADIUS)
        painter.end()

    def _on_widget(self, snapshot: Snapshot, trajectory: Trajectory) -> Floats:
        if self._to_pixels is None or not len(trajectory.values):
            return np.full((len(trajectory.values), 2), np.nan)
        place = self.to_widget()
        pixels = self._to_pixels(snapshot.hand_path(trajectory)[:, :2])
        return pixels * place.m11() + (place.dx(), place.dy())


def _polylines(points: Floats) -> Iterator[Any]:
    """A line through (n, 2) points, broken wherever one is NaN."""
    known = np.flatnonzero(np.isfinite(points).all(axis=1))
    for run in np.split(known, 1 + np.flatnonzero(np.diff(known) > 1)):
        if len(run) > 1:
            yield QtGui.QPolygonF([QtCore.QPointF(x, y) for x, y in points[run].tolist()])
