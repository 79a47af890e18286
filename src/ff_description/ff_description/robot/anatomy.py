"""Telling the arm, the palm and the fingers apart, in a tree whose fixed links are merged.

Choices that cannot be met raise ValueError.
"""

import math
import re
from dataclasses import replace

import numpy as np

from ff_description.chain import Floats
from ff_description.robot.tree import Description, Joint, Link, Mimic
from ff_description.transforms import transformed

NO_GRIPPER = "none"
HAND = "hand"
"""A link of this name is the hand, unless the user names another."""

# A closed jaw's tip is within this share of its length from the fixed jaw, and an open one's not.
_NEAR = 0.3
# Radians: enough to see which way a finger opens, and how far one does that states no limit.
_NUDGE, _USUAL_SWING = 0.1, 1.0


def find_palm(root: Link, hand_link: str, gripper: str) -> Link:
    """The arm's last link: the one that has the hand, carries the gripper, or ends the arm."""
    owners = {name: link for link in root.walk() for name in link.frames}
    if hand_link:
        if hand_link not in owners:
            raise ValueError(
                f"it has no link {hand_link!r} for a hand. It has: {', '.join(owners)}"
            )
        return owners[hand_link]
    if gripper not in ("", NO_GRIPPER):
        return [root, *root.path_to(_leader(root, gripper))][-2]
    if HAND in owners and not owners[HAND].children:
        return owners[HAND]
    link, joints = root, 0
    while link.children and not _has_fingers(link, joints):
        longest = max(map(_length, link.children))
        link, *rivals = [child for child in link.children if _length(child) == longest]
        if rivals:
            ends = ", ".join(_end(each).name for each in (link, *rivals))
            raise ValueError(f"it has several limbs. Name the hand's link: they end at {ends}")
        joints += 1
    return link


def arm_alone(
    description: Description, palm: Link, gripper: str
) -> tuple[Link, list[Link], tuple[float, float] | None]:
    """A new tree in which only the arm and the gripper move, and the arm's links in it.

    The last value is the closed and the open position of the palm's first finger, which all other
    fingers mimic, or None if there is no gripper.
    """
    joints = [link.moving for link in description.root.path_to(palm)]
    if not joints:
        raise ValueError("no joint moves the hand")
    for joint in joints:
        if joint.fault or joint.mimic:
            raise ValueError(joint.fault or f"{joint.name} mimics a joint, as only a finger may")
    leader, stroke = _couple_fingers(description, palm, len(joints), gripper) or ("", None)
    fingers = [link.moving for link in list(palm.walk())[1:]]
    joints += [each for each in fingers if leader in (each.name, each.mimic and each.mimic.leader)]
    root = description.root.merged(lambda joint: any(joint is each for each in joints))
    arm = list(root.walk())[1 : len(description.root.path_to(palm)) + 1]
    arm[-1].children.sort(key=lambda link: link.moving.name != leader)
    if stroke and arm[-1].children[0].moving.name != leader:
        raise ValueError(f"the gripper {leader} hangs from a joint that mimics it")
    return root, arm, stroke


def _couple_fingers(
    description: Description, palm: Link, joints: int, gripper: str
) -> tuple[str, tuple[float, float]] | None:
    """The gripper's joint, and its closed and open positions. The other fingers come to mimic it.

    `joints` is the number of the arm's joints. Returns None if the palm has no gripper.
    """
    fingers = list(palm.walk())[1:]
    if gripper == NO_GRIPPER or not (gripper or _has_fingers(palm, joints)):
        return None
    candidates = [link.moving for link in fingers if link.moving.limited and not link.moving.mimic]
    if gripper:
        candidates = [_leader(description.root, gripper).moving]
        if not any(link.joint is candidates[0] for link in fingers):
            raise ValueError(f"the gripper {gripper} is not on the hand's link {palm.name}")
        if not candidates[0].limited:
            raise ValueError(f"the gripper {gripper} needs a lower limit below its upper one")
    if not candidates:
        return None
    leaders = [link.moving.mimic.leader for link in fingers if link.moving.mimic]
    leader = max(candidates, key=lambda joint: (leaders.count(joint.name), joint.driven))
    if not leader.sliding and leader.upper - leader.lower >= math.tau:
        # Such limits are placeholders. The fingers are taken to be drawn closed.
        _, way = _stroke(palm, replace(leader, lower=-_NUDGE, upper=_NUDGE))
        lower, upper = sorted((0.0, math.copysign(_USUAL_SWING, way)))
        finger = next(link for link in fingers if link.joint is leader)
        leader = finger.joint = replace(leader, lower=lower, upper=upper)
    linked = description.linkage(leader)
    for link in fingers:
        link.joint = replace(link.moving, mimic=linked.get(link.moving.name, link.moving.mimic))
    _shorten_mimics(fingers)
    closed, opened = _stroke(palm, leader)
    for link in palm.children:
        joint = link.moving
        if joint.limited and not joint.mimic and joint.name != leader.name:
            start, end = _stroke(palm, joint)
            slope = (end - start) / (opened - closed)
            link.joint = replace(joint, mimic=Mimic(leader.name, slope, start - slope * closed))
    _shorten_mimics(fingers)
    return leader.name, (closed, opened)


def outline(link: Link) -> list[Floats]:
    """The (points, 3) of a link's solid parts. A bare link is a rod through its centre of mass."""
    solid = [part.points for part in link.parts if part.solid]
    centre = link.moments[:3, 3] / (link.moments[3, 3] or 1)
    return solid or [part.points for part in link.parts] or [np.array([0 * centre, 2 * centre])]


def _leader(root: Link, name: str) -> Link:
    """The link of the named joint, or of the joint that it mimics."""
    links = {link.moving.name: link for link in root.walk() if link.joint}
    if name not in links:
        raise ValueError(f"it has no joint {name!r} for a gripper. It has: {', '.join(links)}")
    mimic = links[name].moving.mimic
    return links.get(mimic.leader if mimic else name, links[name])


def _shorten_mimics(fingers: list[Link]) -> None:
    """Make a joint that mimics a mimic follow the first leader."""
    for _ in fingers:
        mimics = {link.moving.name: link.moving.mimic for link in fingers}
        for link in fingers:
            if (own := link.moving.mimic) and (its := mimics.get(own.leader)):
                slope, offset = own.multiplier * its.multiplier, own.multiplier * its.offset
                link.joint = replace(
                    link.moving, mimic=Mimic(its.leader, slope, offset + own.offset)
                )


def _length(link: Link) -> int:
    """The most joints of their own on a path from this link's down."""
    return (link.moving.mimic is None) + max(map(_length, link.children), default=0)


def _end(link: Link) -> Link:
    """The last link before a limb divides or ends."""
    return _end(link.children[0]) if len(link.children) == 1 else link


def _has_fingers(link: Link, joints: int) -> bool:
    """Fingers are a jaw, or branches of like length that are shorter than the arm above them."""
    if len(link.children) < 2:
        return joints > 1 and any(_is_jaw(link, child) for child in link.children)
    *_, second, first = sorted(map(_length, link.children))
    return first < joints and first - second < 2


def _is_jaw(palm: Link, link: Link) -> bool:
    """Whether a last joint closes onto a part of its parent that reaches out beside it."""
    joint = link.moving
    if _length(link) > 1 or not joint.limited or joint.upper - joint.lower > math.pi:
        return False
    if re.search("grip|jaw|finger|claw", joint.name, re.IGNORECASE):
        return True
    if not (palm.parts and link.parts):
        return False
    (near, tip), (far, _) = sorted(
        (_gap(palm, joint, end) for end in _ends(joint)), key=lambda g: g[0]
    )
    hinge = link.origin[:3, 3]
    length = joint.upper - joint.lower if joint.sliding else np.linalg.norm(tip - hinge)
    # A wrist that folds back also comes near its parent, but not beyond its own hinge.
    outward = joint.sliding or np.linalg.norm(tip) > np.linalg.norm(hinge) + _NEAR * length
    return bool(outward and near < _NEAR * length < far - near)


def _ends(joint: Joint) -> list[float]:
    """Its limits, with the one nearer 0 first: a jaw is most often closed there."""
    return sorted((joint.lower, joint.upper), key=abs)


def _gap(palm: Link, joint: Joint, position: float) -> tuple[float, Floats]:
    """How far a single jaw's tip is from the palm's own tip, and the (3,) place of the first."""
    jaw, fixed = palm.children[0], np.vstack(outline(palm))
    points = np.vstack(outline(jaw))
    pose = palm.poses({joint.name: position})[jaw]
    tip = transformed(pose, points[np.linalg.norm(points, axis=1).argmax()])
    reaches = np.linalg.norm(fixed, axis=1)
    fixed = fixed[reaches >= (1 - _NEAR) * reaches.max()]
    return float(np.linalg.norm(fixed - tip, axis=1).min()), tip


def _stroke(palm: Link, joint: Joint) -> tuple[float, float]:
    """A finger joint's limits, with the closed one first."""
    ends = _ends(joint)
    if len(palm.children) == 1:
        spreads = [_gap(palm, joint, end)[0] if palm.parts else 0 for end in ends]
    else:
        halfway = {
            f.moving.name: sum(_ends(f.moving)) / 2 for f in palm.children if f.moving.limited
        }
        halfway[joint.name] = sum(ends) / 2
        outward = (middles := _middles(palm, halfway)) - middles.mean(axis=0)
        spreads = [(_middles(palm, halfway | {joint.name: e}) * outward).sum() for e in ends]
    return (ends[0], ends[1]) if spreads[0] <= spreads[1] else (ends[1], ends[0])


def _middles(palm: Link, positions: dict[str, float]) -> Floats:
    """The (fingers, 3) middle of each branch of the palm."""
    poses = palm.poses(positions)
    branches = [
        np.vstack([transformed(poses[link], np.vstack(outline(link))) for link in child.walk()])
        for child in palm.children
    ]
    return np.array([(points.min(axis=0) + points.max(axis=0)) / 2 for points in branches])
