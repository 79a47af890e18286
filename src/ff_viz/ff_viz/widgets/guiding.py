"""Guiding a simulated hand, and moving the things, with the mouse and the keys."""

import math
import time
from collections import deque
from typing import Any

import numpy as np

from arm_driver.arms.registry import SIMULATORS
from ff_interfaces.msg import ArmState
from ff_interfaces.srv import GuideHand, PlaceObject, SetTeaching
from ff_model.arrays import Floats
from ff_model.data import rotations
from ff_model.errors import InputError
from ff_ros.client.graph_client import GraphClient
from ff_ros.network import qos
from ff_viz.widgets import orbit_view
from ff_viz.widgets.hand_target import HandTarget
from ff_viz.widgets.orbit_view import OrbitView
from ff_viz.widgets.qt import Qt

_PATIENCE_SECONDS = 3.0
_SERVICES = {"sim/guide": GuideHand, "sim/place": PlaceObject, "arm/teach": SetTeaching}
# What one notch of the wheel, or two presses of a key, move and turn by.
_NOTCH_METRES, _NOTCH_RADIANS = 0.01, math.radians(10)
# A press picks a thing within this many of its radii, and the hand within these metres.
_PICK_RADII, _PICK_HAND = 1.3, 0.015
# After a click, a key or the wheel, the hand is held for this long, so that it gets there.
_LINGER_SECONDS = 2.0

_KEY = Qt.Key
# To the right of the view, and away from the viewer.
_ARROWS = {_KEY.Key_Left: -1, _KEY.Key_Right: 1, _KEY.Key_Up: 1j, _KEY.Key_Down: -1j}
_LIFTS = {_KEY.Key_W: 1, _KEY.Key_S: -1, _KEY.Key_PageUp: 1, _KEY.Key_PageDown: -1}
_TURNS = {_KEY.Key_Q: (1, 0), _KEY.Key_E: (-1, 0), _KEY.Key_X: (0, 1), _KEY.Key_Z: (0, -1)}


class MouseGuide:
    """Turns the mouse and the keys on a `view` into requests to a simulator. It ignores a real arm.

    An idle arm is limp for as long as it is guided, and one that performs is only pushed. With
    `limp_only`, as in a lesson, the hand is guided only while the arm is limp.

    Events only queue requests. Call `send` often from the client's thread, and `tick` from Qt's.
    """

    def __init__(self, client: GraphClient, view: OrbitView, limp_only: bool = False) -> None:
        self._client, self._view, self._limp_only = client, view, limp_only
        self._services = {n: client.node.create_client(kind, n) for n, kind in _SERVICES.items()}
        self._queue = deque[tuple[str, dict[str, Any]]]()
        self._answer: Any = None
        self._deadline, self._made_limp = 0.0, False
        self._target: HandTarget | None = None
        self._held_until = 0.0
        # What the mouse drags, on a plane at which height, and how far from the pointer.
        self._dragged, self._plane, self._offset = "", 0.0, np.zeros(3)
        # The thing that was last picked, and its x, y and yaw.
        self._thing, self._put = "", dict[str, float]()
        client.watch(ArmState, "arm/state", qos.LATCHED)
        view.pressed.connect(self._press)
        view.right_pressed.connect(self._press_on_thing)
        view.dragged.connect(self._drag)
        view.released.connect(self._release)
        view.wheeled.connect(self._wheel)
        view.use_key = self._use_key

    @property
    def idle(self) -> bool:
        """Whether every request has been answered."""
        return not self._queue and self._answer is None

    @property
    def hint(self) -> str:
        """The controls that this arm has, in lines for a person."""
        if self._arm.arm not in SIMULATORS:
            return orbit_view.KEYS
        lines = ["Drag or arrows: move the hand | Wheel or W, S: up, down"]
        if self._view.state.width is not None:
            click = " | Click a thing: go over it" if self._in_lesson else ""
            lines += [f"G: close or open the gripper{click}"]
            lines += ["Shift+wheel or Q, E: turn | Z, X: tilt"]
        return "\n".join([*lines, "Right-drag: move a thing; the wheel turns it", orbit_view.KEYS])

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

    def tick(self) -> None:
        """Let go of a hand that is no longer guided, and show where a guided one is to go."""
        if self._dragged != "hand" and time.monotonic() > self._held_until:
            self.let_go()
        target, view = self._target, self._view
        view.guides = target.guides(view.state) if target else view.guides[:0]

    def let_go(self) -> None:
        """Stiffen an arm that was made limp here. In a lesson the hand goes on to its target."""
        if self._made_limp:
            self._queue.append(("arm/teach", {"limp": False}))
        elif self._target is None or self._arm.mode == ArmState.TEACHING:
            return
        elif not self._limp_only:
            self._queue.append(("sim/guide", {}))
        self._target, self._made_limp = None, False

    @property
    def _arm(self) -> ArmState:
        return self._client.latest.get("arm/state") or ArmState()

    @property
    def _in_lesson(self) -> bool:
        """In a lesson, the left button always guides the hand, even when it is over a thing."""
        return self._limp_only or (self._arm.mode == ArmState.TEACHING and not self._made_limp)

    def _take_hold(self) -> HandTarget | None:
        """The hand's target, if the hand may be guided now."""
        state, scene, arm = self._view.state, self._view.watch.scene, self._arm
        if arm.arm not in SIMULATORS or scene is None or (hand := state.hand) is None:
            return None
        if self._limp_only and arm.mode != ArmState.TEACHING:
            return None
        if arm.mode == ArmState.HOLDING and not self._made_limp:
            self._made_limp = True
            self._queue.append(("arm/teach", {"limp": True}))
        self._target = self._target or HandTarget.at_hand(state, hand, scene)
        self._held_until = time.monotonic() + _LINGER_SECONDS
        return self._target

    def _press(self, column: float, row: float) -> None:
        state, thing = self._view.state, self._thing_at(column, row)
        if thing and not self._in_lesson:
            self._press_on_thing(column, row)
            return
        self._grab("hand", column, row)
        if state.width is not None and (hand := state.hand) is not None:
            if math.dist(self._point(column, row, hand[2, 3]), hand[:3, 3]) < _PICK_HAND:
                self._grab("hand", column, row, self._target.place if self._target else hand[:3, 3])
            elif thing:
                self._grab("hand", column, row, state.poses[thing][:3, 3])
        self._drag(column, row)

    def _press_on_thing(self, column: float, row: float) -> None:
        """Pick the thing under the pointer, or else bring the last one there."""
        state, under = self._view.state, self._thing_at(column, row)
        self._thing = under or self._thing or next(iter(self._movable()), "")
        if (pose := state.poses.get(self._thing)) is not None:
            self._put = {"x": pose[0, 3], "y": pose[1, 3], "yaw": rotations.yaw(pose[:3, :3])}
            self._grab("thing", column, row, pose[:3, 3] if under else None)
            if not under:
                self._drag(column, row)

    def _grab(self, what: str, column: float, row: float, point: Floats | None = None) -> None:
        """Drag a (3,) `point` or, with none, what is under the pointer at the first thing's top."""
        scene = self._view.watch.scene
        self._dragged, self._offset = what, np.zeros(3)
        self._plane = scene.thing().size[2] if scene and scene.things else 0.0
        if point is not None:
            self._plane, self._offset = point[2], point - self._point(column, row, point[2])

    def _drag(self, column: float, row: float) -> None:
        place = self._point(column, row, self._plane) + self._offset
        if not np.isfinite(place).all():
            return
        if self._dragged == "thing":
            self._place_thing(x=place[0], y=place[1])
        elif self._dragged and (target := self._take_hold()):
            target.move_over(place)
            self._queue.append(("sim/guide", target.request()))

    def _release(self) -> None:
        # A paddle is only pulled, and stops where it is dropped.
        if self._dragged == "hand" and self._view.state.width is None:
            self._held_until = 0.0
        self._dragged = ""

    def _wheel(self, notches: float, turning: bool) -> None:
        if self._dragged == "thing":
            self._place_thing(yaw=self._put["yaw"] + notches * _NOTCH_RADIANS)
        elif (target := self._take_hold()) and (hand := self._view.state.hand) is not None:
            if turning:
                target.turn(notches * _NOTCH_RADIANS)
            else:
                target.lift(notches * _NOTCH_METRES, hand)
            self._queue.append(("sim/guide", target.request()))

    def _use_key(self, event: Any) -> bool:
        key, state = event.key(), self._view.state
        if key not in (*_ARROWS, *_LIFTS, *_TURNS, _KEY.Key_G):
            return False
        if (target := self._take_hold()) and (hand := state.hand) is not None:
            if key in _ARROWS:
                way = _ARROWS[key] * complex(*self._view.camera.pose[:2, 0]) * _NOTCH_METRES / 2
                target.move_over(target.place + np.array([way.real, way.imag, 0]))
            elif key in _LIFTS:
                target.lift(_LIFTS[key] * _NOTCH_METRES / 2, hand)
            elif key in _TURNS:
                target.turn(*(each * _NOTCH_RADIANS / 2 for each in _TURNS[key]))
            elif not event.isAutoRepeat():
                target.work_gripper(state)
            self._queue.append(("sim/guide", target.request()))
        return True

    def _place_thing(self, **changes: float) -> None:
        self._put = {name: float(value) for name, value in (self._put | changes).items()}
        self._queue.append(("sim/place", {"name": self._thing, **self._put}))

    def _movable(self) -> list[str]:
        scene = self._view.watch.scene
        names = scene.things if scene and self._arm.arm in SIMULATORS else ()
        return [name for name in names if name in self._view.state.poses]

    def _thing_at(self, column: float, row: float) -> str:
        """The thing under the pointer. The smaller wins, as a cube does in a bowl."""
        camera, state, hits = self._view.camera, self._view.state, []
        ray = camera.rays(np.array([column, row]))
        for name in self._movable():
            radius = max(state.things[name].size) / 2
            offset = state.poses[name][:3, 3] - camera.position
            miss = np.linalg.norm(np.cross(offset, ray)) / np.linalg.norm(ray)
            if miss < _PICK_RADII * radius:
                hits.append((radius, miss, name))
        return min(hits)[2] if hits else ""

    def _point(self, column: float, row: float, height: float) -> Floats:
        """The (3,) point under the pointer on a level plane. It is NaN beyond the horizon."""
        camera = self._view.camera
        ray, drop = camera.rays(np.array([column, row])), height - camera.position[2]
        return camera.position + ray * (drop / ray[2] if drop * ray[2] > 0 else math.nan)
