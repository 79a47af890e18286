"""Arrays as things that Qt can paint."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ff_model.arrays import Floats
from ff_viz.widgets.qt import Qt, QtCore, QtGui

NO_BIAS = (234, 240, 247)


def pen(colour: Any, width: float = 1.0, dashed: bool = False) -> Any:
    """Qt draws a pen of width 1 many times faster than a wider one."""
    style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
    made = QtGui.QPen(QtGui.QBrush(QtGui.QColor(colour)), width, style)
    made.setCosmetic(True)
    return made


def polylines(x: Floats, y: Floats) -> Iterator[Any]:
    """A line through the points, broken wherever one is NaN."""
    known = np.flatnonzero(np.isfinite(x + y))
    for run in np.split(known, 1 + np.flatnonzero(np.diff(known) > 1)):
        if len(run) > 1:
            yield QtGui.QPolygonF(list(map(QtCore.QPointF, x[run].tolist(), y[run].tolist())))


def raster(bias: Floats) -> Any:
    """A pixel for each of (steps, units): black for 1, white for -1, and pale blue for NaN."""
    grey = 127.5 * (1 - np.nan_to_num(bias.T).clip(-1, 1))
    pixels = np.where(np.isnan(bias.T)[..., None], NO_BIAS, grey[..., None])
    data = pixels.astype(np.uint8).tobytes()
    layout = QtGui.QImage.Format.Format_RGB888
    return QtGui.QImage(data, *bias.shape, 3 * len(bias), layout).copy()
