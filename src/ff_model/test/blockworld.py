"""Blocks that stick to a closed hand and fall straight down, in millimetres, with a teacher."""

import numpy as np

import ff_model

EDGE, RATE = 50.0, 10.0
ARM = ["hand_x", "hand_y", "hand_z", "gripper"]


class BlockWorld:
    """`places` has x and y of each thing, from the bottom up. A "tray" or a "spot" is flat."""

    def __init__(self, places, seed=0):
        self.rng, self.hand, self.held = (
            np.random.default_rng(seed),
            np.array([0, 0, 250, 1.0]),
            None,
        )
        self.places, self.rows, self.crashes = {}, [], 0
        for name, (x, y) in places.items():
            self.drop(name, x, y)

    def drop(self, name, x, y):
        self.places.pop(name, None)
        below = [p[2] for p in self.blocks().values() if np.abs(p[:2] - (x, y)).max() < 0.6 * EDGE]
        height = 0 if name in ("tray", "spot") else max(below, default=-EDGE / 2) + EDGE
        self.places[name] = np.array([x, y, height], float)

    def blocks(self):
        return {name: p for name, p in self.places.items() if name not in ("tray", "spot")}

    def observe(self):
        seen = dict(zip(ARM, self.hand.tolist(), strict=True))
        for name, place in sorted(self.places.items()):
            noisy = place + self.rng.normal(0, 1, 3)
            seen |= {f"{name}_{axis}": value for axis, value in zip("xyz", noisy, strict=True)}
        return seen

    def step(self, target):
        self.rows.append(self.observe())
        move = 0.7 * (np.array(target) - self.hand)
        if self.held:
            move[3] = max(move[3], 0.4 - self.hand[3])
            self.places[self.held] += move[:3]
        self.hand += move
        near = [
            n for n, p in self.blocks().items() if np.linalg.norm(p - self.hand[:3]) < 0.35 * EDGE
        ]
        if not self.held and near and self.hand[3] < 0.5:
            self.held, self.hand[3] = near[0], 0.4
        elif self.held and self.hand[3] > 0.6:
            self.drop(self.held, *self.places[self.held][:2])
            self.held = None
        mover = self.places[self.held] if self.held else np.add(self.hand[:3], [0, 0, EDGE / 2])
        others = [
            p for n, p in self.blocks().items() if n != self.held and (self.held or n not in near)
        ]
        self.crashes += any(np.abs(mover - p).max() < 0.55 * EDGE for p in others)

    def go(self, place, grip, error=3.0):
        end = np.append(place + self.rng.normal(0, error, 3), grip)
        steps = 4 + int(np.linalg.norm((end - self.hand)[:3]) / self.rng.uniform(18, 35))
        for target in [
            *np.linspace(self.hand.copy(), end, steps),
            *[end] * self.rng.integers(1, 5),
        ]:
            self.step(target)

    def carry(self, name, x, y):
        start, high = self.places[name].copy(), self.rng.uniform(200, 250)
        below = [
            p[2]
            for n, p in self.blocks().items()
            if n != name and np.abs(p[:2] - (x, y)).max() < 0.6 * EDGE
        ]
        end = np.array([x, y, max(below, default=-EDGE / 2) + EDGE + 4])
        for place, closed in ((start, 0), (end, 1)):
            self.go([*place[:2], high], 1 - closed, 8)
            self.go(place, 1 - closed)
            self.go(self.hand[:3], closed, 0)
            self.go([*place[:2], high], closed, 8)

    def free_spot(self):
        while True:
            spot = self.rng.uniform(-250, 250, 2)
            if all(np.linalg.norm(spot - p[:2]) > 2.2 * EDGE for p in self.places.values()):
                return spot

    def take(self, name):
        self.go(self.hand[:3], 1, 0)
        return ff_model.Recording.of(
            name, [list(r.values()) for r in self.rows], RATE, list(self.observe())
        )

    def run(self, policy, each_step=lambda: None):
        for _ in range(3000):
            command = policy.step(self.observe())
            if policy.status != "running":
                break
            self.step([command[name] for name in ARM])
            each_step()
        return policy.status

    def rests_on(self, upper, lower):
        gap = self.places[upper] - self.places[lower]
        return bool(np.abs(gap - [0, 0, EDGE]).max() < 0.4 * EDGE and self.held != upper)


def scattered(names, seed):
    world = BlockWorld({}, seed)
    for name in names:
        world.drop(name, *world.free_spot())
    return world


def play(names, seed, seconds=180):
    world = scattered(names, seed)
    while len(world.rows) < seconds * RATE:
        tops = [a for a in names if not any(world.rests_on(b, a) for b in names)]
        name, *others = world.rng.permutation(tops)
        low = [each for each in others if world.places[each][2] < 2 * EDGE]
        world.carry(
            name,
            *(world.places[low[0]][:2] if low and world.rng.random() < 0.6 else world.free_spot()),
        )
    return world.take("play")
