"""Keeps the arm's shapes out of the table, of each other and of the scene's fixed obstacles."""

import numpy as np

from arm_driver.safety.settings import SHAPES
from ff_description.chain import Chain
from ff_description.collision import Workspace
from ff_description.collision.settings import COLLISION, PLANNER, Margins
from ff_description.scene import Scene
from ff_model.arrays import Floats

_ROUNDING = 1e-6


class ShapeGuard:
    """Shapes may touch. One that is found overlapping may stay or leave, but go no deeper.

    Positions and velocities are the chain's joints, and then any grippers. `floor` is the hand's
    least height in metres: a negative one says that the table lies below the base.
    """

    def __init__(self, chain: Chain, scene: Scene | None, floor: float) -> None:
        margins = Margins(things=SHAPES.range, table=SHAPES.range, itself=SHAPES.own_range)
        self._space = Workspace(chain, scene, margins, table=min(0, floor))
        self._count, self._radian = len(chain.names), chain.radian
        self._skin = np.full_like(self._space.margins, SHAPES.skin)

    def sliding(self, position: Floats, velocity: Floats, acceleration: Floats) -> Floats:
        """The nearest velocity that slides along what is near, instead of into it."""
        arm, ahead = slice(self._count), SHAPES.response_seconds
        # A jaw may swing down as it closes. The arm then makes room, so that it can still grasp.
        self._grip(position + velocity * ahead)
        if self._space.allows((position + velocity * SHAPES.horizon_seconds)[arm], self._skin):
            return velocity
        gaps, slopes = self._space.slopes(position[arm])
        if not len(gaps):
            return velocity
        room = gaps - SHAPES.skin
        braking = SHAPES.braking_share * np.abs(slopes * acceleration[arm]).max(axis=1)
        closing = np.minimum(room / ahead, np.sqrt(2 * braking * room.clip(0)))
        # Nothing says which way leads out of a deep overlap, so that is left to the sender.
        closing = closing.clip(-SHAPES.leaving_speed * (gaps > -COLLISION.touch))
        velocity = velocity.copy()
        for _ in range(SHAPES.passes):
            excess = -slopes @ velocity[arm] - closing
            if excess[worst := excess.argmax()] <= _ROUNDING:
                break
            away = slopes[worst] * self._radian**2
            velocity[arm] += away * excess[worst] / (away @ slopes[worst] + SHAPES.least_lever**2)
        return velocity

    def is_clear(self, position: Floats, rest: Floats) -> bool:
        """Whether the straight way to rest makes no overlap, and deepens none."""
        space, start, end = self._space, position[: self._count], rest[: self._count]
        self._grip(position)
        # A quick hand could pass through a thin wall within its braking distance.
        way = space.between(start, end, PLANNER.step)
        if all(space.allows(each, self._skin) for each in way):
            return True
        least = np.minimum(space.gaps(start), 0) - _ROUNDING
        return all(space.allows(each, least) for each in way)

    def touching(self, position: Floats) -> str:
        """What the arm slides along or rests against, or ""."""
        self._grip(position)
        gap, name = self._space.nearest(position[: self._count])
        return name if gap < 2 * SHAPES.skin else ""

    def _grip(self, position: Floats) -> None:
        if len(position) > self._count:
            self._space.grip(float(position[self._count]))
