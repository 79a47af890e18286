"""Reading a recording from ROS 1 and ROS 2 bags."""

from collections.abc import Iterator
from pathlib import Path

from ff_description.chain import Chain
from ff_model.errors import InputError
from ff_recordings.bag.decoding import DecodedBag
from ff_recordings.bag.files import Bag, open_bag
from ff_recordings.bag.topics import BagTopics
from ff_recordings.notes import left_out
from ff_recordings.options import ReadOptions
from ff_recordings.raw import IN_PIXELS, RawRecording


def read_bag(path: Path, options: ReadOptions) -> Iterator[RawRecording]:
    """The joints, poses, forces and marks in a bag. If it has no tracks, its images are tracked."""
    with open_bag(path) as bag:
        sources = BagTopics.of(bag, options.topic)
        own_rig, images = _last_text(bag, sources.rig), None
        # Someone else's topic of that name may hold anything.
        own_rig = own_rig if own_rig.startswith("format:") else ""
        if sources.images and not sources.tracks:
            from ff_recordings.bag.images import ImageTracker

            images = ImageTracker(bag, sources.images, options.rig or own_rig)
        needed = images is not None and images.is_needed_for(options.channels)
        decoded = DecodedBag(bag, sources, images if needed else None)
        name = _last_text(bag, sources.name)
        robot = _robot(bag, sources.description)
    streams = decoded.streams()
    faults = [*bag.faults, *decoded.time_base.faults, *(+decoded.faults)]
    if (unread := sources.unread(bag)) and not options.channels:
        faults.append(left_out(unread, "--topic does not name them"))
    yield RawRecording(
        path=path,
        name=name or _own_name(path),
        streams=streams,
        joints=decoded.joints,
        rig=images.rig_text if images else own_rig or options.rig,
        faults=tuple(faults + (images.faults() if images else [])),
        # The arm's kinematics are in metres, so they are no use with marks in pixels.
        robot=None if IN_PIXELS in faults else robot,
    )


def _robot(bag: Bag, topics: list[str]) -> Chain | None:
    for connection, _, data in bag.messages(topics[:1]):
        try:
            return Chain.from_fields(vars(bag.decode(data, connection.msgtype)))
        except (ValueError, LookupError) as error:
            raise InputError(f"The arm's description in {bag.path} is damaged: {error}.") from error
    return None


def _own_name(path: Path) -> str:
    return path.resolve().name if path.is_dir() else Path(path.name.removesuffix(".zstd")).stem


def _last_text(bag: Bag, topics: list[str]) -> str:
    texts = [bag.decode(data, each.msgtype).data for each, _, data in bag.messages(topics[:1])]
    return str(texts[-1]) if texts else ""
