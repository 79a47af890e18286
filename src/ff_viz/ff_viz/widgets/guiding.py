"""Guiding a simulated hand, and moving the object, with the mouse."""

from functools import cache
from typing import Any

import numpy as np

from ff_description.scene import Scene
from ff_interfaces.msg import ArmState
from ff_interfaces.srv import GuideHand, PlaceObject
from ff_ros.client.graph_client import GraphClient
from ff_teaching.calibration.live_camera import LiveCamera
from ff_viz.widgets.view_window import ViewWindow
from vision_tracker.images import decode_image
from vision_tracker.rig.rig import Rig

# About as fast as the arm may perform, in metres a second.
HAND_SPEED = 0.18


def simulated_place(column: float, row: float) -> tuple[float, float]:
    """Where a pixel of a simulator's camera truly is, whatever rig the tracker has."""
    x, y = _true_rig().places(np.array([[column, row]]))[0].tolist()
    return x, y


@cache
def _true_rig() -> Rig:
    return Rig.of_scene(Scene.load())


class GuidingWindow(ViewWindow):
    """Runs whenever its client waits."""

    def __init__(self, client: GraphClient, title: str) -> None:
        super().__init__(title, "Drag to guide the hand. Right-click to put the object down.")
        self._client, self._camera = client, LiveCamera(client)
        self._guide = client.service(GuideHand, "sim/guide")
        self._place = client.service(PlaceObject, "sim/place")
        self._pull: tuple[float, float] | None = None
        self._answer: Any = None
        self.view.pressed.connect(self._pull_to)
        self.view.dragged.connect(self._pull_to)
        self.view.right_pressed.connect(self._put_object)
        client.arm_state()  # From now on that never waits, as it must not in `pump`.
        client.check = self.pump

    def pump(self) -> None:
        """Show the newest image, and send the newest pull once the last is answered."""
        if (image := self._camera.image) is not None:
            self._camera.image = None
            self.view.show_frame(decode_image(image))
        if self._pull is not None and (self._answer is None or self._answer.done()):
            (x, y), self._pull = self._pull, None
            request = GuideHand.Request(times=[0.0], x=[x], y=[y], max_speed=HAND_SPEED)
            self._answer = self._guide.call_async(request)
        if not self._limp:
            self.view.show_marks({})
        super().pump()

    @property
    def _limp(self) -> bool:
        return bool(self._client.arm_state().mode == ArmState.TEACHING)

    def _pull_to(self, column: float, row: float) -> None:
        if self._limp:
            self._pull = simulated_place(column, row)
            self.view.show_marks({"": (column, row)})

    def _put_object(self, column: float, row: float) -> None:
        x, y = simulated_place(column, row)
        self._place.call_async(PlaceObject.Request(x=x, y=y))
