"""Guiding a simulated hand, and moving the object, with the mouse."""

import math
import time
from collections import deque
from contextlib import suppress
from typing import Any

import numpy as np

from ff_description.scene import Scene
from ff_interfaces.msg import ArmState, Tracks
from ff_interfaces.srv import GuideHand, PlaceObject, SetTeaching
from ff_model.errors import InputError
from ff_ros.client.graph_client import GraphClient
from ff_ros.network import qos
from ff_ros.topics.channels import mark_channels, track_channels
from ff_teaching.calibration.live_camera import LiveCamera
from ff_viz.widgets.camera_view import CameraView
from ff_viz.widgets.view_window import ViewWindow
from vision_tracker.images import decode_image
from vision_tracker.rig.rig import Rig

SIMULATORS = ("sim", "gazebo")

# In m/s: about as fast as the arm may perform.
_HAND_SPEED = 0.18
# A press within this many of the object's radii picks it up.
_GRASP_RADII = 1.4
_PATIENCE_SECONDS = 3.0
_SERVICES = {"sim/guide": GuideHand, "sim/place": PlaceObject, "arm/teach": SetTeaching}


class MouseGuide:
    """Turns the mouse on a camera's `view` into requests to a simulator. It ignores a real arm.

    A drag moves the object if it begins there, and else pulls the hand. An idle arm is limp for as
    long as it is pulled, and one that performs is only pushed. A right click puts the object down.
    With `limp_only`, as in a lesson, every drag pulls the hand, and only while the arm is limp.

    The mouse only queues requests. `send` must be called often, from the client's thread.
    """

    def __init__(self, client: GraphClient, view: CameraView, limp_only: bool = False) -> None:
        scene = Scene.load()
        self._client, self._limp_only = client, limp_only
        # A simulator's camera is where its scene says, whatever rig the tracker has.
        self._rig, self._reach = Rig.of_scene(scene), _GRASP_RADII * scene.object_radius
        self._services = {n: client.node.create_client(kind, n) for n, kind in _SERVICES.items()}
        self._queue = deque[tuple[str, dict[str, Any]]]()
        self._answer: Any = None
        self._deadline, self._held, self._made_limp = 0.0, "", False
        client.watch(ArmState, "arm/state", qos.LATCHED)
        client.watch(Tracks, "tracks", qos.NEWEST)
        view.pressed.connect(self._press)
        view.dragged.connect(self._drag)
        view.released.connect(self.release)
        view.right_pressed.connect(self._put_object)

    @property
    def idle(self) -> bool:
        """Whether every request has been answered."""
        return not self._queue and self._answer is None

    def send(self) -> None:
        """Send the next request once the last is answered. Raises InputError if that failed."""
        if (answer := self._answer) is not None:
            if not answer.done() and time.monotonic() < self._deadline:
                return
            self._answer = None
            if not answer.done():
                raise InputError("The simulator does not answer the mouse.")
            if not answer.result().success:
                raise InputError(answer.result().message)
        if self._queue:
            name, fields = self._queue.popleft()
            # However fast the mouse reports, only the newest request to a service counts.
            while self._queue and self._queue[0][0] == name:
                fields = self._queue.popleft()[1]
            self._answer = self._services[name].call_async(_SERVICES[name].Request(**fields))
            self._deadline = time.monotonic() + _PATIENCE_SECONDS

    def release(self) -> None:
        """Let go. In a lesson the hand still goes on to the last place."""
        if self._made_limp:
            self._queue.append(("arm/teach", {"limp": False}))
        elif self._held == "hand" and not self._limp_only and self._arm.mode != ArmState.TEACHING:
            self._queue.append(("sim/guide", {}))
        self._held, self._made_limp = "", False

    @property
    def _arm(self) -> ArmState:
        return self._client.latest.get("arm/state") or ArmState()

    def _press(self, column: float, row: float) -> None:
        if self._arm.arm not in SIMULATORS:
            return
        self._held = "hand"
        if not self._limp_only:
            seen = track_channels(self._client.latest.get("tracks") or Tracks())
            place = [seen.get(name, math.nan) for name in mark_channels(["object"])]
            if math.dist(place, self._place(column, row)) < self._reach:
                self._held = "object"
            elif self._arm.mode == ArmState.HOLDING:
                self._made_limp = True
                self._queue.append(("arm/teach", {"limp": True}))
        self._drag(column, row)

    def _drag(self, column: float, row: float) -> None:
        if self._held == "object":
            self._put_object(column, row)
        elif self._held and (self._arm.mode == ArmState.TEACHING or not self._limp_only):
            x, y = self._place(column, row)
            pull = {"times": [0.0], "x": [x], "y": [y], "max_speed": _HAND_SPEED}
            self._queue.append(("sim/guide", pull))

    def _put_object(self, column: float, row: float) -> None:
        if self._arm.arm in SIMULATORS:
            x, y = self._place(column, row)
            self._queue.append(("sim/place", {"x": x, "y": y}))

    def _place(self, column: float, row: float) -> list[float]:
        return self._rig.places(np.array([[column, row]]))[0].tolist()


class GuidingWindow(ViewWindow):
    """The window of `ffmodel teach` in a simulator. It runs whenever its client waits."""

    def __init__(self, client: GraphClient, title: str) -> None:
        super().__init__(title, "Drag to guide the hand. Right-click to put the object down.")
        self._client, self._camera = client, LiveCamera(client)
        self._guide = MouseGuide(client, self.view, limp_only=True)
        for signal in (self.view.pressed, self.view.dragged):
            signal.connect(lambda column, row: self.view.show_marks({"": (column, row)}))
        client.arm_state()  # Only this first call waits, which one inside `pump` must not.
        client.check = self.pump

    def pump(self) -> None:
        """Show the newest image, and send what the mouse has asked for."""
        if (image := self._camera.image) is not None:
            self._camera.image = None
            self.view.show_frame(decode_image(image))
        # A pull that is refused or lost must not end the lesson.
        with suppress(InputError):
            self._guide.send()
        if self._client.arm_state().mode != ArmState.TEACHING:
            self.view.show_marks({})
        super().pump()
