"""Which of a bag's topics make up a recording."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from ff_model.errors import InputError, listing
from ff_recordings.bag.contents import POSES, WRENCHES, plain_name
from ff_recordings.bag.files import Bag
from ff_recordings.bag.message_types import (
    CAMERA_INFO,
    COMPRESSED_IMAGE,
    CONTROLLER_STATE,
    DESCRIPTION,
    IMAGE,
    JOINT_STATE,
    STRING,
    TRACKS,
    TRANSFORMS,
)
from ff_recordings.options import choose_topics, topic_names
from ff_ros.topics.names import LESSON_NAME_TOPIC, RIG_TOPIC, SENT_TOPIC

_NO_COLOUR_CAMERA = ("debug", "depth", "infra", "mono")
# Such a pose is where something should go, and not where it is.
_WISH = re.compile("target|desired|goal|command|cmd|setpoint|equilibrium|reference|initial|clicked")
_HOUSEKEEPING = ("/clock", "/rosout", "/rosout_agg", "/parameter_events", "/robot_description")


@dataclass(frozen=True)
class BagTopics:
    """The topics of each part of a recording. Any may be empty.

    `joints` are JointState, and `holders` have joints within, as a controller's state has.
    `sent` has the commands of a lesson from a leader arm.
    `others` gives the beginning of the channels' names for each topic of poses, forces or any
    other numbers. `frames` are the frames of tf that were asked for.
    """

    joints: list[str]
    holders: list[str]
    sent: list[str]
    others: dict[str, str]
    transforms: list[str]
    frames: list[str]
    tracks: list[str]
    images: list[str]
    camera_info: list[str]
    rig: list[str]
    name: list[str]
    description: list[str]

    @classmethod
    def of(cls, bag: Bag, asked: str | None) -> "BagTopics":
        """Find the topics by type. Where there are several, `asked` chooses as --topic does."""
        kinds = {topic.name: topic.kind for topic in sorted(bag.topics)}
        names, transforms = topic_names(asked), bag.named(*TRANSFORMS)
        frames = sorted(names - {name.strip("/") for name in kinds})
        if frames and not transforms:
            raise InputError(
                f"{bag.path} has no topic {listing(frames)}. It has: {listing(kinds)}."
            )
        named = [topic for topic in kinds if topic.strip("/") in names]
        sent = [t for t in bag.named(JOINT_STATE) if f"/{t}".endswith(f"/{SENT_TOPIC}")]
        states = [topic for topic in bag.named(JOINT_STATE) if topic not in sent]
        holding = [topic for topic, kind in kinds.items() if _holds_joints(bag, kind)]
        offered = states + holding if set(holding) & set(named) else states or holding
        chosen = choose_topics(bag.path, offered, names)
        own = (TRACKS, IMAGE, COMPRESSED_IMAGE, CAMERA_INFO, STRING, DESCRIPTION, *TRANSFORMS)
        others = [
            topic for topic in named if topic not in offered + sent and kinds[topic] not in own
        ]
        if not (frames or any(kinds[topic] not in own[:-2] for topic in named)):
            others = [t for t in bag.named(*POSES, *WRENCHES) if not _WISH.search(t)]
        elif not (frames or set(transforms) & set(named)):
            transforms = []

        def nearest(topics: list[str]) -> list[str]:
            wanted = [topic for topic in topics if topic.strip("/") in names]
            return wanted or _beside(next(iter(chosen), ""), topics)

        def texts(ending: str) -> list[str]:
            return nearest([t for t in bag.named(STRING) if f"/{t}".endswith(f"/{ending}")])

        tracks = nearest(bag.named(TRACKS))
        if len(tracks) > 1:
            raise InputError(f"Choose the tracks of {bag.path} with --topic: {listing(tracks)}.")
        images = nearest(_colour_cameras(bag, names))
        stems = [name.removesuffix("/compressed").rpartition("/")[0] for name in images]
        info = [name for name in bag.named(CAMERA_INFO) if name.rpartition("/")[0] in stems]
        return cls(
            joints=[topic for topic in chosen if topic in states],
            holders=[topic for topic in chosen if topic not in states],
            sent=nearest(sent),
            others=_prefixes({topic: kinds[topic] for topic in others}),
            transforms=transforms,
            frames=frames,
            tracks=tracks,
            images=images,
            camera_info=info,
            rig=texts(RIG_TOPIC),
            name=texts(LESSON_NAME_TOPIC),
            description=nearest(bag.named(DESCRIPTION)),
        )

    def unread(self, bag: Bag) -> list[str]:
        """The topics that give no channel, but for our own and those of ROS's housekeeping."""
        used = {*self.joints, *self.holders, *self.others, *self.transforms, *self.tracks}
        used |= {*self.images, *self.camera_info, *self.rig, *self.name, *self.sent}
        return [
            topic.name
            for topic in sorted(bag.topics)
            if topic.name not in used and not f"/{topic.name}".endswith(_HOUSEKEEPING)
            if topic.kind == TRACKS or not topic.kind.startswith("ff_interfaces/")
        ]


def _holds_joints(bag: Bag, kind: str) -> bool:
    words = ("sensor_msgs/JointState", "sensor_msgs/msg/JointState")
    nested = any(bag.mentions(kind, word) for word in words)
    return nested or kind.endswith(CONTROLLER_STATE.rpartition("/")[2])


def _prefixes(kinds: dict[str, str]) -> dict[str, str]:
    """What the channels of each topic begin with. The only wrench gives plain `force_x`."""
    wrenches = [topic for topic, kind in kinds.items() if kind in WRENCHES]
    plain = {topic: "" if [topic] == wrenches else plain_name(topic) for topic in kinds}
    uses = list(plain.values())
    return {
        t: n if uses.count(n) == 1 else t.strip("/").replace("/", "_") for t, n in plain.items()
    }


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
