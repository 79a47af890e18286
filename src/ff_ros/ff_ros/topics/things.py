"""The things that an arm must keep clear of, from the topic `tracks`."""

from ff_interfaces.msg import Tracks
from ff_model.data.channels import HAND
from ff_ros.topics.channels import TABLE, track_poses


def thing_poses(tracks: Tracks) -> dict[str, tuple[float, ...]]:
    """`track_poses` without the hand's mark. Tracks that are not on the table show no things."""
    poses = track_poses(tracks) if tracks.header.frame_id == TABLE else {}
    return {name: pose for name, pose in poses.items() if name != HAND}
