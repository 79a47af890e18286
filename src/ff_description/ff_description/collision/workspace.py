"""The gaps between an arm, what it holds, the table, and the things and obstacles around it."""

import math
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING

import mujoco
import numpy as np
from numpy.typing import NDArray

from ff_description.chain import Chain, Floats
from ff_description.collision.model import ABSENT, AT_REST, HELD, build_model, mount
from ff_description.collision.settings import COLLISION, MARGINS, Margins
from ff_description.mujoco_bodies import quaternion
from ff_description.scene import Scene, Thing
from ff_description.transforms import frame_of, transformed

if TYPE_CHECKING:
    from ff_description.kinematics import InverseKinematics

TABLE, ITSELF = "the table", "itself"
# Checking this many postures is quicker than measuring whether fewer would do.
_UNMEASURED_STEPS = 6
# The fingers move in this many steps, which are finer than their shapes are true.
_OPENINGS = 400
_UNKNOWN = Thing("", "cylinder", np.full(3, COLLISION.unknown_size))


class Workspace:
    """An arm among what it knows of. Lengths are metres, in its base frame.

    Gaps come as a (parts, parts) matrix, which is filled above its diagonal. One is negative where
    two parts overlap, and infinite where they are further apart than their margin.

    Args:
        chain: The arm. One without shapes touches nothing.
        scene: Gives the obstacles, and the things' shapes. A thing counts once it is seen.
        margins: The gaps that are measured.
        table: The height of the table's top.

    Attributes:
        parts: The name of each: TABLE, ITSELF for each shape, the obstacles, and then the things.
            A new thing adds one at the end.
        things: The shape of each thing that was ever seen.
        poses: The (4, 4) pose in which each thing was last seen or let go.
        held: The thing that moves with the hand, or "".
        margins: (parts, parts).
    """

    def __init__(
        self, chain: Chain, scene: Scene | None = None, margins: Margins = MARGINS, table: float = 0
    ) -> None:
        self.chain, self.table, self._widths = chain, table, margins
        self._described = scene.things if scene else {}
        self.obstacles = scene.obstacles if scene else {}
        self.things: dict[str, Thing] = {}
        self.poses: dict[str, Floats] = {}
        self.held = ""
        self._grasp: Floats = np.eye(4)
        self._turned: dict[str, bool] = {}
        self._gripper: float | None = None
        self._opening = _OPENINGS
        self._fingers_at: dict[int, list[tuple[int, Floats, Floats]]] = {}
        self._ignored: list[tuple[int, int]] = []
        self._compile()
        self._ignored = self._always_touching()
        self._compile()

    @cached_property
    def solver(self) -> "InverseKinematics":
        """The arm's inverse kinematics. mink takes long to import, and only planning needs it."""
        from ff_description.kinematics import InverseKinematics

        return InverseKinematics(self.chain)

    def see(self, sightings: Mapping[str, Sequence[float]]) -> None:
        """Take each thing's x, y and perhaps z, qx, qy, qz, qw. With a NaN, its last pose holds."""
        changed = False
        for name, numbers in sightings.items():
            if math.isfinite(sum(numbers)) and name not in self.obstacles:
                thing = self._described.get(name, _UNKNOWN)
                changed |= self._turned.get(name) != (turned := len(numbers) > 3)
                self.things[name], self._turned[name] = thing, turned
                self.poses[name] = thing.pose_at(numbers)
        if changed:
            self._compile()
        self._arrange()

    def place(self, poses: Mapping[str, Floats]) -> None:
        """Put some of `things` at (4, 4) poses, and take the others away."""
        self.poses = dict(poses)
        self._arrange()

    def grip(self, position: float | None) -> None:
        """Set the gripper's joint. None is open."""
        if position != self._gripper and (gripper := self.chain.gripper):
            share = 1.0 if position is None else float(gripper.opening(position))
            self._gripper, opening = position, round(share * _OPENINGS)
            if opening != self._opening:
                self._open(opening)

    def hold(self, name: str, grasp: Floats | None = None) -> None:
        """Have a thing move with the hand, at a (4, 4) pose in its frame. "" lets go."""
        self._grasp = np.eye(4) if grasp is None else grasp
        if name != self.held:
            self.held = name
            self._arrange()

    def hold_what_is_gripped(self, joints: Floats) -> None:
        """Hold the thing, if any, that lies between the fingers and fills the gap between them."""
        self.hold("")
        if (gripper := self.chain.gripper) is None or self._gripper is None:
            return
        width = gripper.width(self._gripper)
        into_hand = np.linalg.inv(self.chain.frames(joints)[-1])
        for name, pose in self.poses.items():
            thing, grasp = self.things[name], into_hand @ pose
            across = np.ptp(np.vstack(thing.pieces_at(grasp))[:, 1])
            between = np.linalg.norm(grasp[:3, 3]) < np.linalg.norm(thing.size) / 2
            if between and width < across + COLLISION.grip_slack:
                self.hold(name, grasp)

    def gaps(self, joints: Floats) -> Floats:
        """The (parts, parts) gaps at a (joints,) posture."""
        gaps = np.full(self.margins.size, np.inf)
        if self._collide(joints):
            np.minimum.at(gaps, *self._contacts())
        gaps = gaps.reshape(self.margins.shape)
        gaps[gaps >= self.margins] = np.inf
        return gaps

    def allows(self, joints: Floats, least: Floats) -> bool:
        """Whether no gap is below the (parts, parts) `least`. It is quicker than `gaps`."""
        if not self._collide(joints):
            return True
        pairs, gaps = self._contacts()
        return not np.count_nonzero(gaps < least.take(pairs))

    def nearest(self, joints: Floats) -> tuple[float, str]:
        """The least gap at a posture, and what it is to. It is infinite, to "", if all is clear."""
        gaps = self.gaps(joints)
        return float(gaps.min()), self.culprit(gaps) if gaps.min() < math.inf else ""

    def culprit(self, gaps: Floats) -> str:
        """What the arm or its load meets at the least of (parts, parts) values."""
        pair = [self.parts[part] for part in divmod(int(gaps.argmin()), len(self.parts))]
        return next((name for name in pair if name not in (ITSELF, self.held)), ITSELF)

    def pairs_with(self, names: Collection[str]) -> NDArray[np.bool_]:
        """(parts, parts) flags: the pairs in which the arm or its load meets one of `names`."""
        named = np.array([part in names and part != ITSELF for part in self.parts])
        own = np.array([part == ITSELF for part in self.parts])
        return named | named[:, None] | (own & own[:, None] & (ITSELF in names))

    def slopes(self, joints: Floats) -> tuple[Floats, Floats]:
        """The (contacts,) gaps at a posture, and their (contacts, joints) derivatives."""
        model, data, count = self._model, self._data, self._collide(joints)
        slopes, jacobians = np.empty((count, len(joints))), np.empty((2, 3, model.nv))
        mujoco.mj_comPos(model, data)
        for slope, contact in zip(slopes, data.contact, strict=True):
            for jacobian, body in zip(jacobians, model.geom_bodyid[contact.geom], strict=True):
                mujoco.mj_jac(model, data, jacobian, None, contact.pos, body)
            slope[:] = (contact.frame[:3] @ (jacobians[1] - jacobians[0]))[: len(joints)]
        return data.contact.dist.copy(), slopes

    def outline(self, postures: Floats) -> Floats:
        """(postures, points, 3): corners that move as far as any point of the arm or its load."""
        frames = self.chain.frames(postures)
        corners = self._corners.copy()
        if self.held:
            corners[-1, :3] = self._grasp[:3] @ _box(np.vstack(self.things[self.held].pieces))
        return (frames @ corners)[:, :, :3].swapaxes(2, 3).reshape(len(postures), -1, 3)

    def between(self, start: Floats, end: Floats, step: float) -> Floats:
        """(postures, joints) on the straight line after `start`, at most `step` metres apart."""
        length = float(np.abs(end - start) @ self._levers)
        if length > _UNMEASURED_STEPS * step:
            # A turning link moves on an arc, which short chords measure well.
            chords = 1 + int(3 * np.abs((end - start) / self.chain.radian).max())
            outline = self.outline(start + np.arange(chords + 1)[:, None] / chords * (end - start))
            length = chords * math.sqrt(((outline[1:] - outline[:-1]) ** 2).sum(axis=2).max())
        count = 1 + int(length / step)
        return start + np.arange(1, count + 1)[:, None] / count * (end - start)

    def _collide(self, joints: Floats) -> int:
        model, data = self._model, self._data
        self._joints[:] = joints
        mujoco.mj_kinematics(model, data)
        if self.held:
            hand = frame_of(self._hand.xpos, self._hand.xmat.reshape(3, 3))
            self._put(self.held, hand @ self._grasp)
            mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        return data.ncon

    def _contacts(self) -> tuple[NDArray[np.intp], Floats]:
        """Each contact's index into a flat matrix of gaps, and its gap."""
        contact = self._data.contact
        return self._pair_of[contact.geom1, contact.geom2], contact.dist

    def _compile(self) -> None:
        chain, widths = self.chain, self._widths
        solids = [obstacle.pieces for obstacle in self.obstacles.values()]
        solids += [t.pieces if self._turned[n] else _at_any_yaw(t) for n, t in self.things.items()]
        self._model, self._bodies = build_model(chain, solids, widths, self.table, self._ignored)
        self._data = mujoco.MjData(self._model)
        self._joints, self._hand = self._data.qpos[: len(chain.names)], self._data.body("hand")
        self.parts = [TABLE, *[ITSELF] * len(chain.shapes), *self.obstacles, *self.things]

        count, arm = len(self.parts), 1 + len(chain.shapes)
        self._part_of = np.array([self._bodies.index(body) for body in self._model.geom_bodyid])
        first, second = np.sort(np.meshgrid(self._part_of, self._part_of), axis=0)
        self._pair_of = first * count + second
        self.margins = np.full((count, count), widths.things)
        self.margins[:arm, :arm], self.margins[0] = widths.itself, widths.table

        on_link: list[list[Floats]] = [[np.zeros((1, 3))] for _ in chain.origins]
        for shape in (each for each in chain.shapes if each.joints):
            on_link[shape.joints - 1].append(transformed(mount(shape, 1.0), shape.points))
        self._corners = np.array([_box(np.vstack(points)) for points in on_link])
        # For each joint, the most metres that a point of the arm moves in one radian of it.
        reaches = np.linalg.norm(chain.origins[:0:-1, :3, 3], axis=1).cumsum()[::-1]
        girth = np.linalg.norm(self._corners[:, :3], axis=1).max()
        self._levers = np.where(chain.sliding, 1, reaches + girth)
        self._open(self._opening)
        self._arrange()

    def _open(self, opening: int) -> None:
        if opening not in self._fingers_at:
            shapes = enumerate(self.chain.shapes, 1)
            frames = {part: mount(s, opening / _OPENINGS) for part, s in shapes if s.finger}
            self._fingers_at[opening] = [(p, f[:3, 3], quaternion(f)) for p, f in frames.items()]
        self._opening, model = opening, self._model
        for part, place, turn in self._fingers_at[opening]:
            model.body_pos[self._bodies[part]], model.body_quat[self._bodies[part]] = place, turn

    def _arrange(self) -> None:
        poses = {name: each.pose for name, each in self.obstacles.items()} | self.poses
        for part in range(1 + len(self.chain.shapes), len(self.parts)):
            name, geoms = self.parts[part], self._part_of == part
            kind = HELD if name == self.held else AT_REST if name in poses else ABSENT
            self._model.geom_contype[geoms], self._model.geom_conaffinity[geoms] = kind
            if name in poses:
                self._put(name, poses[name])

    def _put(self, name: str, pose: Floats) -> None:
        at = len(self._joints) + 7 * (self.parts.index(name) - 1 - len(self.chain.shapes))
        self._data.qpos[at : at + 7] = *pose[:3, 3], *quaternion(pose)

    def _always_touching(self) -> list[tuple[int, int]]:
        """The pairs whose touch the arm's design intends, as far as postures can show that."""
        chain, arm = self.chain, 1 + len(self.chain.shapes)
        low, high = np.where(chain.continuous, [[-math.pi], [math.pi]], [chain.lower, chain.upper])
        postures = np.random.default_rng(0).uniform(low, high, (COLLISION.postures, len(low)))
        near = np.array([self.gaps(each)[:arm, :arm] < COLLISION.touch for each in postures])
        ignored = near.mean(axis=0) > 0.5
        # A link may be under the table in most postures, and still has to stay above it.
        ignored[0] = near[:, 0].all(axis=0)
        # MuJoCo leaves out neighbouring links by itself, unless one is the base.
        joints = np.array([-1, *(shape.joints for shape in chain.shapes)])
        ignored |= np.outer(joints == 0, joints == 1)
        return [(int(first), int(second)) for first, second in np.argwhere(ignored)]


def _at_any_yaw(thing: Thing) -> tuple[Floats, ...]:
    """The convex pieces that hold an upright thing, however it is turned."""
    size = np.array([2 * thing.radius, 2 * thing.radius, thing.size[2]])
    return (Thing("", "cylinder", size) if thing.symmetry else thing).pieces


def _box(points: Floats) -> Floats:
    """(4, 8): the homogeneous corners of the box round (points, 3)."""
    return np.array(list(product(*zip(points.min(axis=0), points.max(axis=0), strict=True), [1]))).T
