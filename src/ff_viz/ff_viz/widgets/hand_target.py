"""Where a person wants the simulated hand to be, and how the keys change that."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ff_description.scene import TABLE_HALF_WIDTH, Scene
from ff_model.arrays import Floats
from ff_model.data import rotations
from ff_viz.table.state import TableState

# In m/s: about as fast as the arm may perform.
_SPEED = 0.18
# The fingertips are this far below the hand's origin.
_LOWEST = 0.01
# The target stays this near the hand's height, so that it does not run away above the arm's reach.
_MOST_ABOVE = 0.12
# An open gripper leaves this many metres beside the diagonal of the widest thing that it can grasp.
_ROOM = 0.015
_CROSS, _FINGER = 0.008, 0.012


@dataclass
class HandTarget:
    """As in GuideHand. `yaw` is None without a gripper, and `opening` until it is worked."""

    place: Floats
    yaw: float | None
    tilt: float = 0.0
    opening: float | None = None

    @classmethod
    def at_hand(cls, state: TableState, hand: Floats, scene: Scene) -> "HandTarget":
        """At the hand's (4, 4) pose. A hand with no gripper is guided at the height of its home."""
        if state.width is None:
            return cls(np.append(hand[:2, 3], scene.hand_height), None)
        return cls(hand[:3, 3].copy(), math.atan2(-hand[0, 1], hand[1, 1]))

    def move_over(self, place: Floats) -> None:
        """Go to x and y of a place, at the same height."""
        self.place[:2] = place[:2].clip(-TABLE_HALF_WIDTH, TABLE_HALF_WIDTH)

    def lift(self, metres: float, hand: Floats) -> None:
        """Go up, or down as far as the table. `hand` is the hand's (4, 4) pose."""
        self.place[2] = max(_LOWEST, min(self.place[2] + metres, hand[2, 3] + _MOST_ABOVE))

    def turn(self, yaw: float = 0.0, tilt: float = 0.0) -> None:
        """By these radians. The fingers tilt as far as level."""
        if self.yaw is not None:
            self.yaw += yaw
            self.tilt = min(max(self.tilt + tilt, -math.pi / 2), math.pi / 2)

    def work_gripper(self, state: TableState) -> None:
        """Close it if it is open, and else open it: wide enough, but not so as to hit things."""
        if not (gripper := state.chain and state.chain.gripper) or state.width is None:
            return
        widest = float(gripper.width(gripper.open))
        sides = [each.size[:2] for each in state.things.values() if min(each.size[:2]) < widest]
        wide = min(widest, _ROOM + max((math.hypot(*each) for each in sides), default=widest))
        is_open = state.width > wide - _ROOM if self.opening is None else self.opening > 0
        self.opening = 0.0 if is_open else float(gripper.opening(gripper.position(wide)))

    def request(self) -> dict[str, Any]:
        """The fields of a GuideHand request."""
        path = dict(zip("xyz", self.place.tolist(), strict=True)) | {"times": 0.0}
        if self.yaw is not None:
            path |= {"yaw": self.yaw, "tilt": self.tilt}
        if self.opening is not None:
            path["opening"] = self.opening
        return {name: [value] for name, value in path.items()} | {"max_speed": _SPEED}

    def guides(self, state: TableState) -> Floats:
        """(lines, 2, 3): a plumb line, a cross on the table, and where the fingers would land."""
        below = self.place * [1, 1, 0]
        along, across = rotations.about_z(self.yaw or 0.0).T[:2]
        ends = np.array([[-1], [1]])
        lines = [[self.place, below], *(below + _CROSS * ends * way for way in (along, across))]
        gripper, hand, width = state.chain and state.chain.gripper, state.hand, state.width
        if gripper and hand is not None and width is not None:
            # A fixed jaw stays on its own side of the hand.
            middle = math.copysign(1, across @ hand[:3, 1]) * gripper.centre(width)
            for offset in (middle - width / 2, middle + width / 2):
                lines.append(below + offset * across + _FINGER * ends * along)
        return np.array(lines)
