"""Which of a bag's topics make up a recording."""

from dataclasses import dataclass
from pathlib import PurePosixPath

from ff_model.errors import InputError, listing
from ff_recordings.bag.files import Bag
from ff_recordings.bag.message_types import (
    CAMERA_INFO,
    COMPRESSED_IMAGE,
    DESCRIPTION,
    IMAGE,
    JOINT_STATE,
    POSE,
    STRING,
    TRACKS,
)
from ff_recordings.options import choose_topics, topic_names
from ff_ros.topics.names import LESSON_NAME_TOPIC, RIG_TOPIC

_NO_COLOUR_CAMERA = ("debug", "depth", "infra", "mono")


@dataclass(frozen=True)
class BagTopics:
    """The topics of each part of a recording. Only `joints` cannot be empty."""

    joints: list[str]
    tracks: list[str]
    poses: list[str]
    images: list[str]
    camera_info: list[str]
    rig: list[str]
    name: list[str]
    description: list[str]

    @classmethod
    def of(cls, bag: Bag, asked: str | None) -> "BagTopics":
        """Find the topics by type. Where there are several, `asked` chooses as --topic does."""
        everything = sorted(topic.name for topic in bag.topics)
        if not (offered := bag.named(JOINT_STATE)):
            held = f"Its topics are: {listing(everything)}." if everything else "It is empty."
            faults = "".join(f" {fault}" for fault in bag.faults)
            raise InputError(f"The bag {bag.path} has no joint states. {held}{faults}")
        names = topic_names(asked)
        if unknown := names - {name.strip("/") for name in everything}:
            absent = listing(sorted(unknown))
            raise InputError(f"{bag.path} has no topic {absent}. It has: {listing(everything)}.")
        joints = choose_topics(bag.path, offered, names)

        def nearest(topics: list[str]) -> list[str]:
            chosen = [topic for topic in topics if topic.strip("/") in names]
            return chosen or _beside(joints[0], topics)

        def texts(ending: str) -> list[str]:
            return nearest([t for t in bag.named(STRING) if f"/{t}".endswith(f"/{ending}")])

        tracks = nearest(bag.named(TRACKS))
        if len(tracks) > 1:
            raise InputError(f"Choose the tracks of {bag.path} with --topic: {listing(tracks)}.")
        images = nearest(_colour_cameras(bag, names))
        stems = [name.removesuffix("/compressed").rpartition("/")[0] for name in images]
        info = [name for name in bag.named(CAMERA_INFO) if name.rpartition("/")[0] in stems]
        return cls(
            joints=joints,
            tracks=tracks,
            poses=[topic for topic in bag.named(POSE) if topic.strip("/") in names],
            images=images,
            camera_info=info,
            rig=texts(RIG_TOPIC),
            name=texts(LESSON_NAME_TOPIC),
            description=nearest(bag.named(DESCRIPTION)),
        )


def _colour_cameras(bag: Bag, asked: set[str]) -> list[str]:
    """The image topics. Depth, debug and compressed copies count only if they are asked for."""
    cameras = bag.named(IMAGE, COMPRESSED_IMAGE)
    copies = {f"{name}/compressed" for name in cameras}
    return [
        name
        for name in cameras
        if name.strip("/") in asked
        or not (name in copies or any(word in name.lower() for word in _NO_COLOUR_CAMERA))
    ]


def _beside(joints: str, topics: list[str]) -> list[str]:
    """Of several topics, those in the namespace of the joints, if there are any."""
    namespace = PurePosixPath("/", joints).parent
    return [t for t in topics if PurePosixPath("/", t).is_relative_to(namespace)] or topics
