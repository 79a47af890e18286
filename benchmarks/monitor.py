"""The monitor on a live graph, and one of its frames against matplotlib's of the same lines.

It paints on the screen if there is one, and else off-screen.
"""

import os
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from benchmarks.live import idle_domain
from benchmarks.timing import race
from ff_bringup.choices import Choices
from ff_bringup.graph import describe
from ff_bringup.supervisor import Supervisor
from ff_experiments.tasks.paper_task import SEQUENCES
from ff_experiments.tasks.switching_task import teach
from ff_model.io import model_file
from ff_model.learning.training import train
from ff_viz.live.snapshot import Snapshot

_SIZE = (1280, 800)
_WARM_UP_SECONDS, _SECONDS = 10, 30


def run() -> dict[str, float]:
    """Frames a second and the share of a core, while one of the paper's sequences repeats."""
    if not os.environ.get("DISPLAY"):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with idle_domain(), tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.npz"
        model_file.save(train(teach(SEQUENCES, seed=0)), path)
        with Supervisor(describe(Choices(model=str(path)))):
            return watch("seq3")


def watch(behaviour: str) -> dict[str, float]:
    """Measure on the graph that is running."""
    from ff_viz.monitor.widget import Monitor
    from ff_viz.widgets.qt import QtCore, application

    def show_for(seconds: int) -> None:
        loop = QtCore.QEventLoop()
        QtCore.QTimer.singleShot(1000 * seconds, loop.quit)
        loop.exec()

    application()
    monitor = Monitor()
    monitor.resize(*_SIZE)
    monitor.show()
    monitor.commands.perform(behaviour=behaviour, repeat=99)
    show_for(_WARM_UP_SECONDS)
    frames, began, cpu = monitor.chart.frames, time.monotonic(), time.process_time()
    show_for(_SECONDS)
    seconds, cpu = time.monotonic() - began, time.process_time() - cpu
    frames, snapshot = monitor.chart.frames - frames, monitor.link.history.snapshot(10)
    monitor.shut_down()
    if not snapshot.performing:
        raise RuntimeError(f"The arm stopped during the measurement. {monitor.notice.text()}")

    def new_step() -> None:
        monitor.chart.show_snapshot(snapshot)
        monitor.chart.repaint()

    size = monitor.chart.width(), monitor.chart.height()
    times = race({"step": new_step, "matplotlib": _matplotlib_frame(snapshot, size)}, rounds=20)
    return {
        "frames_per_second": round(frames / seconds, 1),
        "share_of_a_core": round(cpu / seconds, 2),
        "new_step_ms": round(1000 * times["step"], 2),
        "matplotlib_ms": round(1000 * times["matplotlib"], 1),
        "ratio": round(times["matplotlib"] / times["step"], 1),
    }


def _matplotlib_frame(snapshot: Snapshot, size: tuple[int, int]) -> Any:
    """A redraw of artists that exist already, as rqt_plot does it."""
    figure = Figure(figsize=(size[0] / 100, size[1] / 100), dpi=100)
    top_down, bottom_up, joints, tracks, surprise = figure.subplots(5, sharex=True)
    top_down.imshow(np.vstack([snapshot.intended.bias, snapshot.future.bias]).T, aspect="auto")
    bottom_up.imshow(snapshot.recalled.bias.T, aspect="auto")
    predicted = np.vstack([snapshot.intended.values, snapshot.future.values])
    for panel, columns in ((joints, slice(4)), (tracks, slice(4, None))):
        panel.plot(snapshot.recalled.values[:, columns])
        panel.plot(predicted[:, columns], "--")
    surprise.plot(snapshot.surprise)
    return FigureCanvasAgg(figure).draw
