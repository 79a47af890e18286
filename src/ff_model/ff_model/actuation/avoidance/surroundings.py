"""A workspace in a model's terms: what lies around the arm, and what each step may touch."""

import math
from collections.abc import Mapping

import numpy as np

from ff_description.chain import Chain
from ff_description.collision import Workspace
from ff_description.collision.settings import COLLISION
from ff_description.collision.workspace import ITSELF, TABLE
from ff_description.scene import Scene
from ff_model.actuation.avoidance.settings import AVOIDANCE
from ff_model.arrays import Floats
from ff_model.data.channels import ABSENT
from ff_model.following.follower import Follower
from ff_model.relations.sightings import Sightings
from ff_model.skills.skill import Skill
from ff_model.task.body import Body
from ff_model.task.frames import WORLD
from ff_model.task.paths import Pose


class Surroundings:
    """The things as they are believed to lie, for one behaviour after another.

    Attributes:
        space: The workspace, in the robot's base frame.
        body: The model's channels.
        columns: Those of the robot's joints.
    """

    def __init__(self, body: Body, robot: Chain, scene: Scene | None) -> None:
        table = min(0, body.floor - body.origin[2]) if body.robot else 0
        self.space, self.body = Workspace(robot, scene, table=table), body
        self.columns = [body.channels.index(name) for name in robot.names]
        self._checked: dict[str, Floats] = {}
        self._touches: dict[int, list[set[str]]] = {}
        self._allowances: dict[tuple[int, frozenset[str]], Floats] = {}
        self._grasps: dict[int, Floats] = {}
        self.skill: Skill

    def take_up(self, skill: Skill) -> None:
        """Turn to a behaviour."""
        self.skill = skill
        if id(skill) not in self._touches:
            poses = self.space.poses
            self._touches[id(skill)] = self._lesson_touches()
            self.space.place(poses)

    def observe(self, measured: Floats, others: Sightings, follower: Follower | None) -> None:
        """Take a row of channels, and the things that the model has no channels for."""
        beliefs = follower.beliefs.items() if follower else ()
        self._see(
            self.body, measured, {thing: each.pose for thing, each in beliefs if each.pose}, others
        )

    def has_changed(self, step: int) -> bool:
        """Whether a thing that is not in hand has moved since this was last true."""
        poses, task = self.space.poses, self.skill.task
        own = [o.handling for o in task.outcomes if o.handling.start <= step <= o.handling.release]
        for name in poses.keys() - {task.name_of(each.thing) for each in own}:
            shift = np.abs(poses[name] - self._checked.get(name, np.inf))[:3]
            if shift[:, 3].max() > AVOIDANCE.moved or shift[:, :3].max() > AVOIDANCE.moved_radians:
                self._checked = dict(poses)
                return True
        return False

    def pose_for(self, step: int, also: Floats | None = None) -> None:
        """Give the hand a step's grip and load. It is as open as in any row of `also`."""
        space, task, gripper = self.space, self.skill.task, self.space.chain.gripper
        if gripper and (columns := self.body.roles.grippers):
            rows = [self.skill.rollout[step], *([] if also is None else also)]
            share = max(float(gripper.opening(row[columns[0]])) for row in rows)
            space.grip(gripper.closed + round(share, 2) * (gripper.open - gripper.closed))
        space.hold("")
        for own in (each.handling for each in task.outcomes):
            name = task.name_of(own.thing)
            if own.grasp and own.start <= step < own.release and name in space.things:
                space.hold(name, self._grasps.get(id(own)))

    def touched(self, step: int) -> set[str]:
        """The parts of the workspace that the lesson touched at about a step."""
        return self._touches[id(self.skill)][step]

    def room(self, posture: Floats, step: int) -> tuple[float, str]:
        """The least gap to what a step should not touch, and to what. Call `pose_for` first."""
        space, key = self.space, (len(self.space.parts), frozenset(self.touched(step)))
        if key not in self._allowances:
            # An obstacle may be pressed, but unlike a thing it cannot give way.
            self._allowances[key] = np.where(
                space.pairs_with(key[1] - space.obstacles.keys()),
                np.inf,
                space.pairs_with(key[1]) * (AVOIDANCE.clearance + COLLISION.touch),
            )
        gaps = space.gaps(posture) + self._allowances[key]
        least = float(gaps.min())
        return least, space.culprit(gaps) if least < math.inf else ""

    def _see(self, body: Body, row: Floats, poses: Mapping[int, Pose], others: Sightings) -> None:
        """Show the workspace a row's things, or the `poses` that some have instead."""
        row, seen = row.copy(), dict(others)
        for thing, own in enumerate(body.roles.things):
            if thing in poses:
                body.write(row, own, *poses[thing])
            if ABSENT not in own.position[:2]:
                axes = 2 if own.position[2] == ABSENT else 3
                place = row[own.position[:axes]] - body.origin[:axes]
                seen[own.name] = [*place, *row[own.quaternion]]
        self.space.see(seen)

    def _see_lesson(self, step: int) -> None:
        paths = self.skill.task.paths
        poses = {
            thing: Pose(places[step], np.eye(3) if turns is None else turns[step])
            for thing, (places, turns) in enumerate(zip(paths.places, paths.turns, strict=True))
            if paths.seen[thing].any()
        }
        self.space.place({})
        body = self.skill.task.body
        width = 1 + max((max(own.columns) for own in body.roles.things), default=0)
        self._see(body, np.full(width, np.nan), poses, {})

    def _lesson_touches(self) -> list[set[str]]:
        space, skill, task = self.space, self.skill, self.skill.task
        for own in (each.handling for each in task.outcomes if each.handling.grasp):
            self._see_lesson(min(own.start, own.seized))
            hand = space.chain.frames(skill.rollout[own.seized, self.columns])[-1]
            self._grasps[id(own)] = np.linalg.inv(hand) @ space.poses[task.name_of(own.thing)]

        # The safety layer keeps a taught motion off the table, and lets it slide there.
        touches = [{TABLE} for _ in skill.rollout]
        window, passed = round(AVOIDANCE.touch_seconds * task.paths.rate), set[str]()

        def touch(names: set[str], first: int, last: int) -> None:
            for each in touches[max(0, first - window) : last + window + 1]:
                each |= names

        for step in range(0, len(touches), max(1, window // 3)):
            self._see_lesson(step)
            self.pose_for(step)
            gaps = space.gaps(skill.rollout[step, self.columns])
            gaps[0] = np.inf
            names = set()
            for pair in np.argwhere(np.isfinite(gaps)).tolist():
                met = {space.parts[part] for part in pair} - {ITSELF, space.held} or {ITSELF}
                gap, fixed = gaps[*pair], met & space.obstacles.keys()
                # An obstacle that the lesson went through was not there yet.
                passed |= fixed if gap < -2 * COLLISION.touch else set()
                names |= met if gap < COLLISION.touch or not fixed else set()
            touch(names, step, step)
        for outcome in task.outcomes:
            own, goal = outcome.handling, task.keys[outcome.place_key].thing
            name = {task.name_of(own.thing), *task.beside}
            both = name if goal == WORLD else name | {task.name_of(goal)}
            touch(name, *_close_to(task.paths.hand, own.seized))
            # Wherever it lands, the hand must be able to leave what it has put down.
            touch(both, *_close_to(task.paths.hand, own.release))
            if not own.grasp:
                # A shorter push than was taught is near its goal all the way.
                touch(both, own.start, own.release)
        return [each - passed for each in touches]


def _close_to(hand: Floats, step: int) -> tuple[int, int]:
    """The first and the last step of a (steps, 3) path's stay near its place at a step."""
    away = np.flatnonzero(np.linalg.norm(hand - hand[step], axis=1) > AVOIDANCE.handling_radius)
    return int(away[away < step].max(initial=0)), int(away[away > step].min(initial=len(hand)))
