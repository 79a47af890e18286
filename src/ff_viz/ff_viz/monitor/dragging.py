"""The monitor's mouse in a simulator: it drags the object, or else pulls the hand."""

import math
from collections.abc import Callable
from functools import partial

from ff_description.scene import Scene
from ff_interfaces.msg import ArmState
from ff_interfaces.srv import GuideHand, PlaceObject, SetTeaching
from ff_ros.topics.channels import mark_channels, track_channels
from ff_viz.monitor.graph_link import GraphLink
from ff_viz.widgets.guiding import HAND_SPEED, simulated_place

SIMULATORS = ("sim", "gazebo")

_PATIENCE = 3.0
_GRASP_RADII = 1.4


class Dragging:
    """An idle arm is limp for as long as it is pulled. One that performs is only pushed."""

    def __init__(self, link: GraphLink) -> None:
        self._link, self._call = link, partial(link.client.call, timeout=_PATIENCE)
        self._reach = _GRASP_RADII * Scene.load().object_radius
        self._move: Callable[[float, float], None] | None = None
        self._target, self._queued, self._made_limp = (0.0, 0.0), False, False

    def press(self, column: float, row: float) -> None:
        """Take hold of the object if it is there, and else of the hand."""
        if self._link.arm.arm not in SIMULATORS:
            return
        tracks = self._link.client.latest.get("tracks")
        seen = track_channels(tracks) if tracks else {}
        place = [seen.get(name, math.nan) for name in mark_channels(["object"])]
        on_object = math.dist(place, simulated_place(column, row)) < self._reach
        self._move = self._put if on_object else self._pull
        if not on_object and self._link.arm.mode == ArmState.HOLDING:
            self._made_limp = True
            self._link.run(partial(self._call, SetTeaching, "arm/teach", limp=True))
        self.drag(column, row)

    def drag(self, column: float, row: float) -> None:
        """Only the newest place is sent, however fast the mouse reports."""
        self._target = simulated_place(column, row)
        if self._move is not None and not self._queued:
            self._queued = True
            self._link.run(partial(self._send, self._move))

    def release(self) -> None:
        """Let go. In a lesson the hand still goes on to the last place."""
        move, made_limp, self._move, self._made_limp = self._move, self._made_limp, None, False
        if made_limp:
            self._link.run(partial(self._call, SetTeaching, "arm/teach", limp=False))
        elif move == self._pull and self._link.arm.mode != ArmState.TEACHING:
            self._link.run(partial(self._call, GuideHand, "sim/guide"))

    def put_object(self, column: float, row: float) -> None:
        """Wherever it was, as when the arm hides it."""
        if self._link.arm.arm in SIMULATORS:
            self._link.run(partial(self._put, *simulated_place(column, row)))

    def _send(self, move: Callable[[float, float], None]) -> None:
        self._queued = False
        move(*self._target)

    def _put(self, x: float, y: float) -> None:
        self._call(PlaceObject, "sim/place", x=x, y=y)

    def _pull(self, x: float, y: float) -> None:
        self._call(GuideHand, "sim/guide", times=[0.0], x=[x], y=[y], max_speed=HAND_SPEED)
