"""The monitor's chart: pyqtgraph draws the panels of `ff_viz.plots.monitor_panels`."""

import html
import math
import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from ff_viz.colours import ink_on
from ff_viz.live.snapshot import Snapshot
from ff_viz.plots.monitor_panels import PANELS, Band, ChartPanel, Raster
from ff_viz.widgets.qt import Qt, QtCore, QtGui, Widget, load_pyqtgraph, pen

pg = load_pyqtgraph()

# A panel's title, its lines' labels and its raster's rows, which decide the items that draw it.
_Form = tuple[str, tuple[str, ...], int]

# The future that is shown, as a share of the past.
_FUTURE_SHARE = 0.5
# The bands' height, where their raster's is 1.
_BANDS_HEIGHT = 0.3
_INK, _FAINT, _GRID, _BLANK, _NOW = "#222222", "#666666", "#C4CCD6", "#EAF0F7", "#DD0000"
_WHITE_TO_BLACK = np.arange(255, -1, -1, dtype=np.uint8)
_WAITING = """Waiting for lower_rnn, which compiles for a while at its first start.
If no graph is running: ffmodel up --model model.npz"""


class Chart(Widget):
    """The past and the planned future on either side of now. `frames` counts its paintings.

    pyqtgraph paints a picture once for each step, and between steps that picture slides left.
    To slide pyqtgraph's own items costs seven times as much for each frame.
    """

    def __init__(self) -> None:
        super().__init__()
        self.frames = 0
        self.panels: list[ChartPanel] = []
        self._canvas = pg.GraphicsLayoutWidget(self)
        self._canvas.setBackground("white")
        self._canvas.ci.setSpacing(0)
        self._canvas.hide()
        self._plots: list[_Plot] = []
        # No plot is ever dropped: the garbage collector might destroy it in the graph's thread.
        self._all_plots: dict[_Form, _Plot] = {}
        self._picture: Any = None
        self._step, self._stepped_at = -1, -math.inf
        self._period = self._past_seconds = 1.0
        self.setMinimumSize(420, 380)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    def show_snapshot(self, snapshot: Snapshot) -> None:
        """Replace what is shown."""
        if snapshot.step != self._step:
            self._step, self._stepped_at = snapshot.step, time.monotonic()
        self._period, self._past_seconds = 1 / snapshot.rate, len(snapshot.surprise) / snapshot.rate
        self.panels = [panel for make in PANELS for panel in make(snapshot)]
        if [plot.form for plot in self._plots] != list(map(_form, self.panels)):
            self._lay_out()
        self._picture = None
        self.update()

    def slide(self) -> None:
        """Paint another frame, unless the steps have stopped coming."""
        if time.monotonic() - self._stepped_at < 2 * self._period:
            self.update()

    def resizeEvent(self, _: Any) -> None:  # noqa: N802
        self._canvas.resize(self.size())
        self._picture = None

    def paintEvent(self, _: Any) -> None:  # noqa: N802
        self.frames += 1
        picture = self._picture = self._picture or self._paint_picture()
        painter = QtGui.QPainter(self)
        painter.drawPixmap(0, 0, picture)
        if not self._plots:
            painter.setPen(pen(_FAINT))
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, _WAITING)
        elapsed = min(self._period, time.monotonic() - self._stepped_at)
        ratio = picture.devicePixelRatio()
        for plot in self._plots:
            box = plot.vb.mapRectToScene(plot.vb.rect())
            now = box.left() + box.width() / (1 + _FUTURE_SHARE)
            shift = round((now - box.left()) * elapsed / self._past_seconds)
            source = QtCore.QRectF(box.topLeft() * ratio, box.size() * ratio)
            painter.drawPixmap(box.topLeft(), picture, source.adjusted(shift * ratio, 0, 0, 0))
            painter.fillRect(QtCore.QRectF(now - 1, box.top(), 2, box.height()), QtGui.QColor(_NOW))
            painter.setPen(pen(_GRID))
            painter.drawRect(box)
        painter.end()

    def _lay_out(self) -> None:
        self._canvas.clear()
        self._all_plots |= {
            _form(p): _Plot(p) for p in self.panels if _form(p) not in self._all_plots
        }
        self._plots = [self._all_plots[_form(panel)] for panel in self.panels]
        for row, (plot, panel) in enumerate(zip(self._plots, self.panels, strict=True)):
            self._canvas.addItem(plot, row, 0)
            self._canvas.ci.layout.setRowStretchFactor(row, panel.height)
            plot.showAxis("bottom", plot is self._plots[-1])

    def _paint_picture(self) -> Any:
        self._canvas.ci.layout.activate()
        for plot, panel in zip(self._plots, self.panels, strict=True):
            plot.show_panel(panel, self._past_seconds)
        return self._canvas.grab()


class _TimeAxis(pg.AxisItem):  # type: ignore[name-defined]
    def tickStrings(self, values: Sequence[float], *_: Any) -> list[str]:  # noqa: N802
        return [f"{seconds:+g} s" if seconds else "now" for seconds in values]


class _Curve(pg.PlotCurveItem):  # type: ignore[name-defined]
    def boundingRect(self) -> Any:  # noqa: N802
        """The whole view, which saves measuring the data: about a sixth of the time to paint."""
        return self.viewRect() or QtCore.QRectF()


class _Plot(pg.PlotItem):  # type: ignore[name-defined]
    """The items that draw a panel. They are reused for every panel of the same `form`."""

    def __init__(self, panel: ChartPanel) -> None:
        super().__init__(axisItems={"bottom": _TimeAxis("bottom")}, enableMenu=False)
        self.form = _form(panel)
        self.hideButtons()
        self._metrics = QtGui.QFontMetrics(self.font())
        self.layout.setContentsMargins(0, self._metrics.height() + 8, 0, 0)
        # All plots have an axis of one width, so that their times line up.
        axis_width = self._metrics.horizontalAdvance("-0.000") + 6
        self.getAxis("left").setWidth(axis_width)
        for side in ("left", "bottom"):
            axis = self.getAxis(side)
            axis.setTextPen(_FAINT)
            axis.setStyle(tickLength=4, maxTickLevel=0)
        legend = [(line.label, line.colour) for line in panel.lines if line.label]
        words = [
            f'<span style="color: {colour}">{html.escape(text)}</span>'
            for text, colour in [(panel.title, _INK), *legend]
        ]
        # The title is outside the layout, where a long one would widen the plot past the window.
        self._title = pg.LabelItem("&nbsp;&nbsp; ".join(words), self, justify="left")
        self._title.setPos(axis_width - 4, 0)
        self._title.item.setCacheMode(self.CacheMode.DeviceCoordinateCache)
        self._ranges: tuple[float, tuple[float, float]] | None = None
        self._curves = [
            _Curve(pen=pen(each.colour, dashed=each.dashed), connect="finite", antialias=True)
            for each in panel.lines
        ]
        self._names: list[Any] = []
        self._rules = pg.PlotCurveItem(pen=pen(_GRID), connect="pairs")
        self._image = pg.ImageItem(lut=_WHITE_TO_BLACK)
        self._bars = pg.BarGraphItem(x0=[], x1=[], y0=1, height=_BANDS_HEIGHT, pen=pg.mkPen(None))
        for item in (
            self._curves if panel.raster is None else (self._image, self._rules, self._bars)
        ):
            self.addItem(item)
        if panel.raster is not None:
            self.vb.setBackgroundColor(_BLANK)

    def show_panel(self, panel: ChartPanel, past_seconds: float) -> None:
        if (past_seconds, panel.limits) != self._ranges:
            self._ranges = past_seconds, panel.limits
            self._set_ranges(panel, past_seconds)
        for curve, line in zip(self._curves, panel.lines, strict=True):
            curve.setData(line.seconds, line.values)
        if panel.raster is not None:
            self._show_raster(panel.raster)
            self._show_bands(panel.bands or ())

    def _set_ranges(self, panel: ChartPanel, past_seconds: float) -> None:
        self.setXRange(-past_seconds, _FUTURE_SHARE * past_seconds, padding=0)
        ticks = []
        if panel.raster is None:
            self.setYRange(*panel.limits, padding=0.03)
            ticks = [(value, f"{value:.2g}") for value in panel.limits]
        elif panel.bands is None:
            self.setYRange(0, 1, padding=0)
        else:
            self.setYRange(0, 1 + _BANDS_HEIGHT, padding=0)
            rows = np.linspace(0, 1, panel.raster.values.shape[1] + 1)
            self._rules.setData(np.tile(self.viewRange()[0], len(rows)), rows.repeat(2))
        self.getAxis("left").setTicks([ticks])

    def _show_raster(self, raster: Raster) -> None:
        # pyqtgraph draws upwards, and the first unit belongs at the top.
        self._image.setImage(raster.values[:, ::-1], levels=(-1, 1))
        self._image.setRect(raster.start, 0, raster.end - raster.start, 1)

    def _show_bands(self, bands: Sequence[Band]) -> None:
        self._bars.setOpts(
            x0=[band.start for band in bands],
            x1=[band.end for band in bands],
            brushes=[band.colour for band in bands],
        )
        while len(self._names) < len(bands):
            self._names.append(pg.TextItem(anchor=(0.5, 0.5)))
            self.addItem(self._names[-1])
        for index, item in enumerate(self._names):
            item.setVisible(index < len(bands))
        first, last = self.viewRange()[0]
        for item, band in zip(self._names, bands, strict=False):
            start, end = max(band.start, first), min(band.end, last)
            pixels = int((end - start) / (last - first) * self.vb.width())
            name = self._metrics.elidedText(band.name, Qt.TextElideMode.ElideRight, max(0, pixels))
            item.setText(name.removeprefix("…"), ink_on(band.colour))
            item.setPos((start + end) / 2, 1 + _BANDS_HEIGHT / 2)


def _form(panel: ChartPanel) -> _Form:
    units = panel.raster.values.shape[1] if panel.raster else 0
    return panel.title, tuple(line.label for line in panel.lines), units
