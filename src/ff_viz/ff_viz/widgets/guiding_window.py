"""The window in which a simulated arm is taught."""

import time
from contextlib import suppress

from ff_model.errors import InputError
from ff_ros.client.graph_client import GraphClient
from ff_teaching.calibration.live_camera import LiveCamera
from ff_viz.live.table_watch import TableWatch
from ff_viz.widgets.guiding import MouseGuide
from ff_viz.widgets.orbit_view import OrbitView
from ff_viz.widgets.qt import application, label
from ff_viz.widgets.view_window import ViewWindow
from vision_tracker.images import decode_image

_PUMP_SECONDS = 0.01


class GuidingWindow(ViewWindow):
    """The window of `ffmodel teach` in a simulator. It runs whenever its client waits."""

    view: OrbitView

    def __init__(self, client: GraphClient, title: str) -> None:
        application()
        super().__init__(title, OrbitView(TableWatch(client.node, truth=True)))
        self._camera = LiveCamera(client)
        self._guide = MouseGuide(client, self.view, limp_only=True)
        self._hint, self._due = label(), 0.0
        self.layout().addWidget(self._hint)
        self.resize(820, 800)
        client.arm_state()
        # The first picture may have to compile the renderer, which must not stall a take.
        client.wait_for(lambda: self.view.watch.state().hand is not None, "the joint states")
        self.view.refresh()
        client.check = self.pump

    def pump(self) -> None:
        """Show the table as it is now, and send what the mouse and the keys have asked for."""
        if (began := time.monotonic()) < self._due:
            return
        if (image := self._camera.image) is not None:
            self._camera.image = None
            self.view.show_image(decode_image(image))
        self._guide.tick()
        self.view.refresh()
        self._hint.setText(self._guide.hint)
        # A pull that is refused or lost must not end the lesson.
        with suppress(InputError):
            self._guide.send()
        super().pump()
        # The client calls this before each message, and would fall behind unless it got most time.
        ended = time.monotonic()
        self._due = ended + max(_PUMP_SECONDS, 2 * (ended - began))
