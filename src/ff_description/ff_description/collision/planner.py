"""A short free path between two postures: straight, or over the top, or else by RRT-Connect."""

from collections.abc import Collection

import numpy as np

from ff_description.chain import Floats
from ff_description.collision.settings import COLLISION, PLANNER
from ff_description.collision.workspace import ITSELF, Workspace

# Each branch is a list of postures from one end of the path.
_Branches = list[list[Floats]]


class BlockedError(ValueError):
    """The arm cannot get there. The message names what is in the way."""

    def __init__(self, culprit: str) -> None:
        super().__init__(in_the_way(culprit))


def in_the_way(culprit: str) -> str:
    """Why a motion is refused, from the name of a workspace's part."""
    return "the arm would hit itself" if culprit == ITSELF else f"{culprit} is in the arm's way"


def plan_path(
    space: Workspace, start: Floats, goal: Floats, touched: Collection[str] = ()
) -> Floats:
    """The (stops, joints) corners of a path that keeps the margins. Raises BlockedError.

    An end that is within a margin is left, or approached, without coming much nearer. The goal may
    overlap only the parts that are named in `touched`. The same call gives the same path.
    """
    overlaps = np.where(space.pairs_with(touched), np.inf, space.gaps(goal))
    if overlaps.min() < -COLLISION.touch:
        raise BlockedError(space.culprit(overlaps))
    search = _Search(space, start, goal, PLANNER.slack)
    if search.is_free(start, goal):
        return np.array([start, goal])
    trees = [[start]], [[goal]]
    if path := search.over_the_top(*trees):
        return np.array(search.without_detours(path))
    if path := search.at_random(*trees):
        return np.array(search.shortened(search.without_detours(path)))
    # The camera's error can make a hand seem to touch things, and it must still rise from them.
    if path := _Search(space, start, goal, COLLISION.touch).over_the_top([[start]], [[goal]]):
        return np.array(path)
    raise BlockedError(search.culprit())


class _Search:
    def __init__(self, space: Workspace, start: Floats, goal: Floats, slack: float) -> None:
        self._space, self._chain, self._ends = space, space.chain, np.array([start, goal])
        self._rng, self._checks = np.random.default_rng(0), 0
        self._low = np.minimum(self._chain.lower, self._ends.min(axis=0))
        self._high = np.maximum(self._chain.upper, self._ends.max(axis=0))
        # For each end that is within a margin: its outline, and by how much the margins give way.
        self._close: list[tuple[Floats, Floats]] = []
        for end, outline in zip(self._ends, space.outline(self._ends), strict=True):
            if (gaps := space.gaps(end)).min() < np.inf:
                kept = np.minimum(gaps / 2, gaps - slack)
                self._close.append((outline, (space.margins - kept).clip(0)))

    def is_free(self, start: Floats, end: Floats) -> bool:
        """Whether the straight line keeps the margins."""
        postures, shares = self._samples(start, end)
        # Coarse before fine, which finds a collision sooner.
        order = sorted(range(len(postures)), key=lambda i: -((i + 1) & -(i + 1)))
        return all(self._allows(postures[i], shares[i]) for i in order)

    def over_the_top(self, *trees: _Branches) -> list[Floats]:
        """Raise the hand at both ends until the way between is free. The trees keep those poses."""
        for lift in PLANNER.lifts:
            # Both hands come to one height, so the higher one is raised last.
            height = float(self._chain.hand(self._ends)[:, 2].min()) + lift
            for tree in trees:
                raised = self._raised(tree[-1][-1], height)
                if raised is not tree[-1][-1] and self.is_free(tree[-1][-1], raised):
                    tree.append([*tree[-1], raised])
            out, back = (tree[-1] for tree in trees)
            if self.is_free(out[-1], back[-1]):
                return out + back[::-1]
        return []

    def at_random(self, *trees: _Branches) -> list[Floats]:
        """Grow the trees towards random postures and towards each other, until they meet."""
        rng, turn = self._rng, 0
        while self._checks < PLANNER.checks:
            own, other, turn = trees[turn], trees[1 - turn], 1 - turn
            spread = np.exp(rng.uniform(*np.log(PLANNER.spreads))) * self._chain.radian
            target = rng.normal(own[rng.integers(len(own))][-1], spread).clip(self._low, self._high)
            if (branch := self._grow(own, target)) is None:
                continue
            if (meeting := self._grow(other, branch[-1])) and meeting[-1] is branch[-1]:
                path = branch + meeting[-2::-1]
                return path if turn else path[::-1]
        return []

    def without_detours(self, path: list[Floats]) -> list[Floats]:
        """The path without the corners that it does not need."""
        if len(path) < 3:
            return path
        ahead = range(len(path) - 1, 1, -1)
        furthest = next((i for i in ahead if self.is_free(path[0], path[i])), 1)
        return [path[0], *self.without_detours(path[furthest:])]

    def shortened(self, path: list[Floats]) -> list[Floats]:
        """The path with its corners drawn towards the lines between their neighbours."""
        for attempt in range(PLANNER.shortcuts if len(path) > 2 else 0):
            i = 1 + attempt % (len(path) - 2)
            before, corner, after = path[i - 1 : i + 2]
            pull = self._rng.uniform(size=len(corner)) * ((before + after) / 2 - corner)
            if self.is_free(before, corner + pull) and self.is_free(corner + pull, after):
                path[i] = corner + pull
        return self.without_detours(path)

    def culprit(self) -> str:
        """What stands most in the way of the straight line."""
        postures, shares = self._samples(*self._ends)
        room = [self._space.gaps(p) - self._least(s) for p, s in zip(postures, shares, strict=True)]
        return self._space.culprit(np.minimum(room, 0).sum(axis=0))

    def _grow(self, tree: _Branches, target: Floats) -> list[Floats] | None:
        """Extend the nearest branch towards a posture, as far as is free."""
        tips = np.array([branch[-1] for branch in tree])
        branch = tree[(((tips - target) / self._chain.radian) ** 2).sum(axis=1).argmin()]
        postures, shares = self._samples(branch[-1], target)
        count = len(postures)
        free = next((i for i in range(count) if not self._allows(postures[i], shares[i])), count)
        # Setting up costs as much as several checks, and counts too.
        self._checks += 8
        if free < min(2, count):
            return None
        tree.append([*branch, target if free == count else postures[free * 3 // 4]])
        return tree[-1]

    def _samples(self, start: Floats, end: Floats) -> tuple[Floats, Floats]:
        """The postures to check, and how near each is to each close end: 1 at it, 0 far away."""
        if not self._close:
            postures = self._space.between(start, end, PLANNER.step)
            return postures, np.empty((len(postures), 0))
        postures = self._space.between(start, end, PLANNER.close_step)
        outline = self._space.outline(postures)
        away = np.sqrt([((outline - near) ** 2).sum(axis=2).max(axis=1) for near, _ in self._close])
        shares = np.interp(away.T, PLANNER.leaving, (1, 0))
        kept = shares.any(axis=1)
        kept[:: -int(PLANNER.step / PLANNER.close_step)] = True
        return postures[kept], shares[kept]

    def _allows(self, posture: Floats, shares: Floats) -> bool:
        self._checks += 1
        return self._space.allows(posture, self._least(shares))

    def _least(self, shares: Floats) -> Floats:
        least = margins = self._space.margins
        for share, (_, given) in zip(shares.tolist(), self._close, strict=True):
            if share:
                least = np.minimum(least, margins - share * given)
        return least

    def _raised(self, posture: Floats, height: float) -> Floats:
        """The posture whose hand is straight above, at a height, and turned as little as can be."""
        hand = self._chain.frames(posture)[-1]
        if height <= hand[2, 3]:
            return posture
        place = np.append(hand[:2, 3], height)
        solver = self._space.solver
        return solver.solve(place, hand[:3, :3], posture, posture, PLANNER.lift_steps)[0]
