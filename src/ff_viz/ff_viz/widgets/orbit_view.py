"""The table in three dimensions, or as the camera sees it, with lines drawn over either."""

import time
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np

from ff_description.scene import Camera, Scene
from ff_model.arrays import Floats
from ff_viz.live.table_watch import TableWatch
from ff_viz.table.picture import Orbit, TablePicture, pixels_of
from ff_viz.table.state import TableState
from ff_viz.widgets.camera_view import CameraView, mouse_place
from ff_viz.widgets.qt import Qt, QtCore, QtGui, Signal, pen
from vision_tracker.images import ColourImage
from vision_tracker.rig.homography import TableHomography
from vision_tracker.rig.rig import Rig

KEYS = "Ctrl+drag: look round | Ctrl+wheel: zoom | V: camera or 3-D"

_FRAME_SECONDS = 0.05
# A larger widget shows the picture enlarged, since drawing takes time for each pixel.
_WIDEST = 900
_RADIANS_A_PIXEL, _ZOOM_A_NOTCH = 0.008, 1.12
_NOTCH = 120
_BUTTONS, _MODIFIERS = Qt.MouseButton, Qt.KeyboardModifier


class OrbitView(CameraView):
    """Call `refresh` often. It is in 3-D at first if the arm has a gripper, or there is no camera.

    `wheeled` gives the wheel's notches, and whether Shift is down. `use_key` gets each key first,
    and returns whether it was used. `guides` are (lines, 2, 3) ends, in metres, to draw on top.
    """

    wheeled = Signal(float, bool)

    def __init__(self, watch: TableWatch) -> None:
        super().__init__()
        self.watch, self.state = watch, TableState()
        self.use_key: Callable[[Any], bool] = lambda key: False
        self.guides: Floats = np.empty((0, 2, 3))
        self._picture, self._drawn_at = TablePicture(), 0.0
        self._scene: Scene | None = None
        self._orbit = Orbit.over(np.array([[0, 0, 0], [0.3, 0, 0.1]]))
        self._camera = self._orbit.camera((320, 240))
        self._frame: ColourImage | None = None
        self._wants_3d = False
        self._turning_from: Any = None
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    @property
    def in_3d(self) -> bool:
        """Whether it shows its own picture, and not the camera's."""
        return self._wants_3d or self._frame is None

    @property
    def camera(self) -> Camera:
        """That of its own picture or, over a simulator's image, the scene's."""
        return self._camera if self.in_3d or self._scene is None else self._scene.camera

    def show_image(self, frame: ColourImage) -> None:
        """Take the camera's newest frame."""
        self._frame = frame
        if not self.in_3d:
            self.show_frame(frame)

    def refresh(self) -> None:
        """Take the newest state, and draw it if a frame is due."""
        if time.monotonic() - self._drawn_at < _FRAME_SECONDS:
            return
        self.state = state = self.watch.state()
        scene, chain = self.watch.scene, state.chain
        if scene is not self._scene and scene is not None and chain is not None:
            self._scene, self._wants_3d = scene, chain.gripper is not None
            regions = [[*corner, 0] for each in scene.things.values() for corner in each.region]
            # From nearer than about its own length, a large arm would fill the picture.
            length = np.linalg.norm(chain.origins[:, :3, 3], axis=1).sum()
            places = np.array([[0, 0, 0], [*scene.home, 0.15], *regions])
            self._orbit = Orbit.over(places, 0.75 * float(length))
        if self.in_3d:
            scale = min(1, _WIDEST / self.width())
            self._camera = self._orbit.camera(
                (int(scale * self.width()), int(scale * self.height()))
            )
            self.show_frame(ColourImage(self._picture.draw(state, self._camera)))
        self._drawn_at = time.monotonic()
        self.update()

    def on_widget(self, points: Floats) -> Floats:
        """Where (n, 3) points are drawn, as (n, 2) pixels of the widget. NaN where they are not."""
        pixels, known = np.full((len(points), 2), np.nan), np.isfinite(points).all(axis=1)
        if self.in_3d:
            pixels = pixels_of(self._camera, points)
        elif known.any():
            pixels[known] = _in_image(self.watch.rig, points[known])
        place = self.to_widget()
        return pixels * place.m11() + (place.dx(), place.dy())

    def draw_path(self, painter: Any, points: Floats) -> None:
        """Draw a line through (n, 3) points with the painter's pen, broken wherever one is NaN."""
        for line in _polylines(self.on_widget(points)):
            painter.drawPolyline(line)

    def draw_words(self, painter: Any, words: str, point: Floats) -> None:
        """Write below a (3,) point, on white."""
        x, y = self.on_widget(point[None])[0].tolist()
        if np.isfinite(x + y):
            _write(painter, words, x - painter.fontMetrics().horizontalAdvance(words) / 2, y + 16)

    def paintEvent(self, event: Any) -> None:  # noqa: N802
        super().paintEvent(event)
        painter = QtGui.QPainter(self)
        painter.setRenderHint(QtGui.QPainter.RenderHint.Antialiasing)
        for colour, thickness in (("#FFFFFF", 3.5), ("#202020", 1.5)):
            painter.setPen(pen(colour, thickness))
            for line in self.guides:
                self.draw_path(painter, line)
        for name in self.state.hidden if self.in_3d else ():
            self.draw_words(painter, f"{name}, last seen", self.state.poses[name][:3, 3])
        if (width := self.state.width) is not None and (hand := self.state.hand) is not None:
            reading = f"Hand {1000 * hand[2, 3]:.0f} mm high, gripper {1000 * width:.0f} mm open"
            _write(painter, reading, 4, 4)
        painter.end()

    def mousePressEvent(self, event: Any) -> None:  # noqa: N802
        looking = event.modifiers() & _MODIFIERS.ControlModifier
        if looking or event.button() == _BUTTONS.MiddleButton:
            self._turning_from = mouse_place(event)
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: Any) -> None:  # noqa: N802
        if self._turning_from is None:
            super().mouseMoveEvent(event)
            return
        way = (mouse_place(event) - self._turning_from) * _RADIANS_A_PIXEL
        self._turning_from, self._wants_3d = mouse_place(event), True
        self._orbit = self._orbit.moved(-way.x(), way.y())

    def mouseReleaseEvent(self, event: Any) -> None:  # noqa: N802
        self._turning_from = None
        super().mouseReleaseEvent(event)

    def wheelEvent(self, event: Any) -> None:  # noqa: N802
        # With Shift, some systems report the wheel as turning sideways.
        notches = (event.angleDelta().y() or event.angleDelta().x()) / _NOTCH
        if event.modifiers() & _MODIFIERS.ControlModifier:
            self._orbit = self._orbit.moved(zoom=_ZOOM_A_NOTCH**notches)
        else:
            self.wheeled.emit(notches, bool(event.modifiers() & _MODIFIERS.ShiftModifier))

    def keyPressEvent(self, event: Any) -> None:  # noqa: N802
        if event.key() == Qt.Key.Key_V:
            self._wants_3d = not self._wants_3d
            if self._frame is not None:
                self.show_image(self._frame)
        elif not self.use_key(event):
            event.ignore()


def _write(painter: Any, words: str, x: float, y: float) -> None:
    box = QtCore.QRectF(painter.fontMetrics().boundingRect(words)).adjusted(0, 0, 8, 0)
    box.moveTopLeft(QtCore.QPointF(x, y))
    painter.fillRect(box, QtGui.QColor("#C8FFFFFF"))
    painter.setPen(pen("#222222"))
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, words)


def _in_image(rig: Rig, points: Floats) -> Floats:
    """A rig with only a map of the table leaves out the height, and a lens's distortion."""
    if rig.camera is not None:
        return rig.camera.project(points)
    if rig.table is None:
        return np.full((len(points), 2), np.nan)
    return _inverse(rig.table).metres_at(points[:, :2])


@lru_cache(maxsize=1)
def _inverse(table: TableHomography) -> TableHomography:
    pixels = np.array(list(product((0.2, 0.4, 0.8), (0.2, 0.5, 0.8)))) * table.image_size
    return TableHomography(table.image_size, table.metres_at(pixels), pixels)


def _polylines(points: Floats) -> Iterator[Any]:
    known = np.flatnonzero(np.isfinite(points).all(axis=1))
    for run in np.split(known, 1 + np.flatnonzero(np.diff(known) > 1)):
        if len(run) > 1:
            yield QtGui.QPolygonF([QtCore.QPointF(x, y) for x, y in points[run].tolist()])
