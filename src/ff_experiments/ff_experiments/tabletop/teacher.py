"""A scripted teacher with a person's uneven pace, pauses, overshoots, tremor and fumbles."""

import math
from typing import Protocol

import numpy as np
from numpy.linalg import norm

from ff_experiments.tabletop.world import CUBE, HOME, OPEN, RATE, channels_of
from ff_model.arrays import Floats
from ff_model.data.recording import Recording

_AIM_ERROR, _TURN_ERROR, _TREMOR = 0.003, 0.05, 0.0015
_HESITATES, _OVERSHOOTS, _FUMBLES = 0.3, 0.35, 0.15


class Guided(Protocol):
    """An arm that can be led. A hand is (5,): x, y, z, yaw and opening, in metres and radians."""

    cube: float
    """The edge of its cubes, by which the teacher judges heights."""

    @property
    def hand(self) -> Floats: ...

    def place(self, name: str) -> Floats: ...

    def yaw(self, name: str) -> float: ...

    def is_round(self, name: str) -> bool: ...

    def step(self, target: Floats) -> None:
        """Lead the hand to a target over one period."""

    def observe(self) -> dict[str, float]:
        """Every sensed channel."""


class Teacher:
    """Guides a hand, and records every period. `path` has the targets."""

    def __init__(self, world: Guided, rng: np.random.Generator) -> None:
        self.world, self.rng = world, rng
        self._target, self._tremor = world.hand, np.zeros(5)
        self._speed = rng.uniform(0.08, 0.2)
        self._seen: list[dict[str, float]] = []
        self.path: list[Floats] = []

    def recording(self, name: str, limp: bool) -> Recording:
        """The take so far. That of a limp arm has no commands."""
        rows = [
            seen | ({} if limp else {f"command_{n}": v for n, v in channels_of(sent).items()})
            for seen, sent in zip(self._seen, self.path, strict=True)
        ]
        return Recording.of(name, [list(row.values()) for row in rows], RATE, list(rows[0]))

    def wait(self, least: float, most: float) -> None:
        for _ in range(round(RATE * self.rng.uniform(least, most))):
            self._send(self._target)

    def go(self, place: Floats, yaw: float | None = None, careful: bool = False) -> None:
        """Move the hand. A motion that need not be `careful` bows out, and may overshoot."""
        end, rng = self._target.copy(), self.rng
        end[:3] = place + rng.normal(0, _AIM_ERROR if careful else 3 * _AIM_ERROR, 3) * [1, 1, 0.5]
        end[3] = end[3] if yaw is None else yaw + rng.normal(0, _TURN_ERROR)
        way = end - self._target
        if not careful and rng.random() < _OVERSHOOTS:
            self._stroke(end + way * [1, 1, 0, 1, 0] * rng.uniform(0.08, 0.2), 0.1)
        self._stroke(end, 0.0 if careful else 0.1)

    def grip(self, opening: float) -> None:
        self.wait(0, 0.5)
        end = np.append(self._target[:4], opening)
        for target in np.linspace(self._target, end, self.rng.integers(3, 9)):
            self._send(target)
        self.wait(0.2, 0.7)

    def grasp(self, name: str, sides: int = 4) -> None:
        """Take hold of a thing from above, by the nearest of its sides."""
        world = self.world
        yaw = math.remainder(world.yaw(name), math.tau / sides)
        self.go(world.place(name) + self._above(2, 3.25), yaw)
        self.go(world.place(name) + _up(1.5 * world.cube), yaw, careful=True)
        if self.rng.random() < _FUMBLES:
            self.grip(0)
            self.grip(OPEN)
        self.go(world.place(name), careful=True)
        self.grip(0)

    def rise(self, over: float = 0.0) -> None:
        """Lift the hand, and what it holds clear of a thing at the height `over`."""
        height = max(self._above(3, 4.25)[2], over + 1.6 * self.world.cube)
        self.go(self._target[:3] * [1, 1, 0] + _up(height), careful=True)

    def put(self, name: str, onto: str, height: float) -> None:
        """Carry a cube to a height above another thing, and let go."""
        world = self.world
        self.grasp(name)
        self.rise()
        above = world.place(onto) * [1, 1, 0] + _up(self._target[2])
        self.go(
            above,
            None if world.is_round(onto) else math.remainder(world.yaw(onto), math.pi / 2),
        )
        self.go(above - _up(world.cube / 2), careful=True)
        self.go(
            world.place(onto) + _up(height + 0.004) + world.hand[:3] - world.place(name),
            careful=True,
        )
        self.grip(OPEN)
        self.rise()

    def carry(self, name: str, end: Floats, yaw: float | None, over: float) -> None:
        """Carry a cube to a place, (3,), clear of things up to the height `over`, and let go.

        If the cube does not come along, the teacher sees that and gives up.
        """
        world = self.world
        self.grasp(name)
        self.rise(max(over, end[2] - world.cube))
        if norm(world.hand[:3] - world.place(name)) < world.cube:
            self.go(end * [1, 1, 0] + _up(self._target[2]), yaw)
        for height in (world.cube / 2, 0.004):
            if norm(held := world.hand[:3] - world.place(name)) < world.cube:
                self.go(end + _up(height) + held, careful=True)
        self.grip(OPEN)
        self.rise(max(over, end[2]))

    def push(self, name: str, to: str) -> None:
        """Push a puck to a spot with closed fingers, steering it by eye."""
        world = self.world
        self.grip(0)
        heading = _unit((world.place(to) - world.place(name)) * [1, 1, 0])
        behind = world.place(name) - (CUBE + 0.025) * heading
        self.go(behind + _up(0.09), math.atan2(heading[1], heading[0]))
        self.go(behind + _up(0.005), careful=True)
        for _ in range(300):
            left = (world.place(to) - world.place(name)) * [1, 1, 0]
            if left @ heading < 0.004:
                break
            pace = self._speed / RATE * self.rng.uniform(0.2, 0.6)
            aim = world.place(name) - 0.03 * _unit(_unit(left + 0.03 * heading) * 2 - heading)
            step = (aim - self._target[:3]) * [1, 1, 0]
            self._send(self._target + np.append(step * min(1, pace / (norm(step) + 1e-9)), [0, 0]))
            if self.rng.random() < 0.02:
                self.wait(0.3, 1)
        self.go(self._target[:3] - 0.02 * heading, careful=True)
        self.rise()

    def go_home(self) -> None:
        self.go(np.array(HOME), 0.0)

    def _stroke(self, end: Floats, bowing: float) -> None:
        start, rng = self._target, self.rng
        length = norm((end - start)[:3]) + 0.05 * abs(end[3] - start[3])
        steps = round(RATE * (0.4 + length / self._speed * rng.lognormal(0, 0.25)))
        bow = np.append(rng.normal(0, bowing * length + 1e-9, 2), np.zeros(3))
        hesitation = rng.integers(steps) if rng.random() < _HESITATES else -1
        for step, time in enumerate(np.linspace(0, 1, steps + 1)[1:]):
            along = time**3 * (10 - 15 * time + 6 * time**2)
            self._send(start + along * (end - start) + np.sin(np.pi * along) * bow)
            if step == hesitation:
                self.wait(0.3, 1.5)

    def _send(self, target: Floats) -> None:
        self._target = target
        self._tremor[:3] = 0.8 * self._tremor[:3] + 0.6 * self.rng.normal(0, _TREMOR, 3)
        self._seen.append(self.world.observe())
        self.path.append(target + self._tremor)
        self.world.step(self.path[-1])

    def _above(self, least: float, most: float) -> Floats:
        """A random height, in cubes."""
        return _up(self.world.cube * self.rng.uniform(least, most))


def _unit(vector: Floats) -> Floats:
    return vector / (norm(vector) + 1e-12)


def _up(height: float) -> Floats:
    return np.array([0, 0, height])
