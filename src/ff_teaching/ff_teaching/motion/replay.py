"""Replaying a recording on the arm, if it would hit nothing that it did not touch before."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from ff_description.chain import Chain
from ff_description.collision import Workspace
from ff_description.collision.planner import in_the_way
from ff_description.collision.route import approach_pace
from ff_description.collision.settings import COLLISION, PLANNER
from ff_description.collision.workspace import ITSELF, TABLE
from ff_model.arrays import Floats
from ff_model.data.channels import Roles
from ff_model.data.recording import Recording, bridge_gaps
from ff_ros.client.graph_client import GraphClient
from ff_ros.joint_limits import MotionExtent, require_fit
from ff_teaching.motion.arm_watch import ArmWatch
from ff_teaching.motion.playback import RATE, play
from ff_teaching.motion.travel import RefusedError, route_to

# Rows that are this many radians apart are checked as a straight line.
_CHORD_RADIANS = 0.05


def replay(
    client: GraphClient, recording: Recording, speed: float, say: Callable[[str], None]
) -> None:
    """Approach the recording's first pose by a free way, and `play` it.

    Raises InputError, before anything moves, if it does not fit the arm or would hit something.
    """
    asked, arm = time.time_ns(), ArmWatch(client)
    known = np.array(recording.channels)[np.isfinite(recording.values).any(axis=0)].tolist()
    recording, approach = _unwrapped(recording.select(known), arm.chain), None
    # The driver refuses a recording of other joints, and lists them.
    if set(arm.joints) <= set(known):
        values = bridge_gaps(recording.values)
        require_fit(MotionExtent.of(known, [values], recording.rate), arm.chain, {})
        space = arm.workspace()
        touched = touched_things(Workspace(arm.chain, arm.scene), recording, space)
        first = values[0, [known.index(name) for name in arm.joints]]
        # The driver takes a continuous joint on any turn, if the whole motion keeps to one.
        start = arm.chain.nearest_turn(arm.pose, first)
        pace = approach_pace(arm.chain)
        approach = route_to(space, start, first, pace, (*touched, TABLE, ITSELF)).sampled(RATE)
        require_clear(space, recording, touched)
    play(client, recording, asked, speed, say, approach)


def touched_things(then: Workspace, recording: Recording, now: Workspace) -> tuple[str, ...]:
    """The things that the recording's arm came close to. `then` is an empty workspace.

    A recording that tracks no things may have touched any that `now` has.
    """
    things = Roles.of(recording.channels, then.chain.names).things
    if not things:
        return tuple(now.things)
    touched = set()
    for row, posture in _postures(then, recording):
        then.see({thing.name: row[thing.columns].tolist() for thing in things})
        near = np.isfinite(then.gaps(posture)).any(axis=0)
        touched |= {name for name in then.things if near[then.parts.index(name)]}
    return tuple(touched)


def require_clear(space: Workspace, recording: Recording, touched: tuple[str, ...]) -> None:
    """Raises RefusedError if the recording would hit an obstacle, or a thing not `touched`."""
    # The driver keeps the arm off the table and itself, and goes as near as it may.
    meant = space.pairs_with((*touched, TABLE, ITSELF))
    space.hold("")
    for _, posture in _postures(space, recording):
        gaps = np.where(meant, np.inf, space.gaps(posture))
        if gaps.min() < -COLLISION.touch:
            raise RefusedError(f"{in_the_way(space.culprit(gaps))}, where the recording goes")


def _postures(space: Workspace, recording: Recording) -> Iterator[tuple[Floats, Floats]]:
    """Postures all along a recording, each with a row of that time. The gripper is set to match."""
    chain, rows = space.chain, bridge_gaps(recording.values)
    joints = rows[:, [recording.channels.index(name) for name in chain.names]]
    joints = joints.clip(chain.lower, chain.upper)
    steps = np.abs(np.diff(joints, axis=0, prepend=joints[:1]) / chain.radian).max(axis=1)
    _, chosen = np.unique(steps.cumsum() // _CHORD_RADIANS, return_index=True)
    last = joints[0]
    for index in [*chosen, -1]:
        if chain.gripper and chain.gripper.name in recording.channels:
            space.grip(rows[index, recording.channels.index(chain.gripper.name)])
        for posture in space.between(last, joints[index], PLANNER.step):
            yield rows[index], posture
        last = joints[index]


def _unwrapped(recording: Recording, chain: Chain) -> Recording:
    """Unwrap each continuous joint whose values all lie within one turn."""
    values = recording.values.copy()
    continuous = np.array(chain.names)[chain.continuous]
    for column in np.flatnonzero(np.isin(recording.channels, continuous)):
        known = np.isfinite(values[:, column])
        if np.ptp(values[known, column]) <= math.tau:
            values[known, column] = np.unwrap(values[known, column])
    return replace(recording, values=values)
