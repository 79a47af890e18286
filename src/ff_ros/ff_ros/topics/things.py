"""What an arm must keep clear of, from the tracker and from the driver's description."""

from collections.abc import Mapping, Sequence

import numpy as np

from ff_description.collision import Workspace
from ff_interfaces.msg import ArmDescription, Tracks
from ff_model.data.channels import HAND
from ff_ros.topics.channels import TABLE, track_poses
from ff_ros.topics.description import read_description, read_scene


def thing_poses(tracks: Tracks) -> dict[str, tuple[float, ...]]:
    """`track_poses` without the hand's mark. Tracks that are not on the table show no things."""
    poses = track_poses(tracks) if tracks.header.frame_id == TABLE else {}
    return {name: pose for name, pose in poses.items() if name != HAND}


def read_workspace(
    arm: ArmDescription, positions: Mapping[str, float], things: Mapping[str, Sequence[float]]
) -> Workspace:
    """The arm at its joints' `positions`, with what it grips, among obstacles and `things`."""
    chain = read_description(arm)
    space = Workspace(chain, read_scene(arm), table=min(0, arm.min_hand_height))
    space.see(things)
    if chain.gripper:
        space.grip(positions.get(chain.gripper.name))
        space.hold_what_is_gripped(np.array([positions[name] for name in chain.names]))
    return space
