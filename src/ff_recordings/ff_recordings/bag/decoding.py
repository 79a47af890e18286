"""Turning the messages on a bag's chosen topics into streams of named channels."""

import re
from array import array
from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ff_model.data.channels import COMMAND, HAND
from ff_model.errors import InputError, listing
from ff_recordings import limits
from ff_recordings.bag.contents import channels_in, joints_in, plain_name
from ff_recordings.bag.files import Bag
from ff_recordings.bag.message_types import JOINT_STATE, TRACKS, TRANSFORMS
from ff_recordings.bag.time_base import Clocks, TimeBase
from ff_recordings.bag.topics import BagTopics
from ff_recordings.bag.transforms import Transforms
from ff_recordings.notes import brief, left_out
from ff_recordings.options import distinct_names
from ff_recordings.raw import IN_PIXELS, Stream
from ff_ros.topics.channels import AXES, PIXELS, track_channels

if TYPE_CHECKING:
    from ff_recordings.bag.images import ImageTracker


_HAND = re.compile(
    r"(.*_)?(eef?|tcp|tool\d?|hand|end_?effector|endpoint|cartesian|current)(_link|_frame)?"
)


class _Rows:
    """The messages of one source that name one set of channels, packed as they are read."""

    def __init__(self, source: str, names: tuple[str, ...], joints: bool) -> None:
        self.source, self.names, self.joints = source, names, joints
        self.times, self.values = array("q"), array("d")

    def add(self, message: Any, logged: int, values: bytes) -> None:
        stamp = message.header.stamp if hasattr(message, "header") else None
        self.times.extend((stamp.sec * 10**9 + stamp.nanosec if stamp else 0, logged))
        self.values.frombytes(values)

    def clocks(self) -> Clocks:
        stamps, logged = np.reshape(self.times, (-1, 2)).T
        return Clocks(stamps, logged)


class DecodedBag:
    """The channels on a bag's chosen topics, read in one pass, and their `time_base`."""

    def __init__(self, bag: Bag, sources: BagTopics, images: "ImageTracker | None" = None) -> None:
        self.faults = Counter[str]()
        self._path, self._misfit = bag.path, ""
        self._rows: dict[tuple[str, frozenset[str]], _Rows] = {}
        self._joints_in_order: dict[tuple[str, ...], _Rows] = {}
        self._transforms = Transforms()
        self._read(bag, sources, images)
        has_joints = any(rows.joints for rows in self._rows.values())
        if self._misfit and not has_joints:
            raise InputError(f"The joint states in {bag.path} cannot be used: {self._misfit}.")
        self._add_frames(sources.frames, has_joints)
        marks = sources.tracks + sources.images
        if all(rows.source in marks for rows in self._rows.values()):
            everything = listing(sorted(topic.name for topic in bag.topics))
            held = (
                f"Its topics are: {everything}. --topic reads any."
                if bag.topics
                else "It is empty."
            )
            faults = "".join(f" {fault}" for fault in bag.faults)
            raise InputError(
                f"The bag {bag.path} has no joint states, poses or forces. {held}{faults}"
            )
        self._ordered = sorted(self._rows.values(), key=lambda rows: not rows.joints)
        self._name_apart()
        self._name_hand(sources, has_joints)
        self._clocks = [rows.clocks() for rows in self._ordered]
        count = sum(rows.joints for rows in self._ordered)
        fullest_first = sorted(self._clocks[:count], key=lambda clocks: -len(clocks.stamps))
        self.time_base = TimeBase(fullest_first + self._clocks[count:])

    @property
    def joints(self) -> tuple[str, ...]:
        names = (name for rows in self._ordered if rows.joints for name in rows.names)
        return tuple(dict.fromkeys(name for name in names if not name.startswith(COMMAND)))

    def streams(self) -> list[Stream]:
        """A stream for each set of channels, joints first, timed from the first message."""
        placed = [
            self.time_base.place(clocks, rows.names[0])
            for rows, clocks in zip(self._ordered, self._clocks, strict=True)
        ]
        start = min(times[0] for _, times in placed)
        streams = []
        for rows, (kept, times) in zip(self._ordered, placed, strict=True):
            values = np.frombuffer(rows.values).reshape(-1, len(rows.names))
            values = values if np.array_equal(kept, np.arange(len(values))) else values[kept]
            streams.append(Stream(rows.names, (times - start) / 1e9, values))
        return streams

    def _read(self, bag: Bag, sources: BagTopics, images: "ImageTracker | None") -> None:
        topics = [*sources.joints, *sources.holders, *sources.tracks, *sources.others]
        topics += sources.sent + sources.transforms + (sources.images if images else [])
        self._expected = sum(count for each, count in bag.topics.items() if each.name in topics)
        limits.require_rows(bag.path, self._expected)
        for connection, logged, data in bag.messages(topics):
            topic, kind = connection.topic, connection.msgtype
            message = bag.decode(data, kind)
            if topic in sources.sent:
                names = [COMMAND + name for name in message.name]
                self._add(topic, dict(zip(names, message.position, strict=False)), message, logged)
            elif kind == JOINT_STATE:
                self._add_joints(topic, message.name, message.position, message, logged)
            elif kind == TRACKS:
                self._add(topic, track_channels(message), message, logged)
                self.faults[IN_PIXELS] += message.header.frame_id == PIXELS
            elif kind in TRANSFORMS:
                self._transforms.add(message, logged, topic.endswith("static"))
            elif topic in sources.holders:
                for path, (names, positions) in joints_in(message):
                    self._add_joints(topic + path, names, positions, message, logged)
            elif topic in sources.others:
                self._add(topic, channels_in(message, sources.others[topic]), message, logged)
            elif images is not None and (places := images.channels(message)):
                self._add(topic, places, message, logged)

    def _add_joints(
        self, source: str, names: list[str], positions: Any, message: Any, logged: int
    ) -> None:
        # Nearly every message names its joints as the first one did, and needs no lookup by name.
        rows = self._joints_in_order.get((source, *names))
        if rows is not None and len(positions) == len(names) and positions.dtype.isnative:
            rows.add(message, logged, positions.tobytes())
        elif len(set(names)) == len(names) == len(positions) > 0:
            self._add(source, dict(zip(names, positions, strict=True)), message, logged, True)
        else:
            self._misfit = f"{len(set(names)) or 'no'} names and {len(positions) or 'no'} positions"
            fault = f"Messages that lack a position for each name are left out: {self._misfit}."
            self.faults[fault] += 1

    def _add(
        self,
        source: str,
        channels: Mapping[str, float],
        message: Any,
        logged: int,
        joints: bool = False,
    ) -> None:
        if not channels:
            self.faults[f"Messages on {source} that have no usable numbers are left out."] += 1
            return
        if (rows := self._rows.get(key := (source, frozenset(channels)))) is None:
            limits.require_channel_count(self._path, len(channels), self._expected)
            rows = self._rows[key] = _Rows(source, tuple(channels), joints)
            if joints:
                self._joints_in_order[source, *rows.names] = rows
        rows.add(message, logged, array("d", [channels[name] for name in rows.names]).tobytes())

    def _add_frames(self, asked: list[str], has_joints: bool) -> None:
        """Beside joints or poses, the frames of tf that are things. Alone, all its ends."""
        tree = self._transforms
        if unknown := [frame for frame in asked if frame not in tree.frames]:
            raise InputError(
                f"{self._path} has no topic or moving frame {listing(unknown)}. "
                f"Its frames are: {listing(tree.frames)}."
            )
        taken = {name for rows in self._rows.values() for name in rows.names}
        frames = asked or (tree.things if has_joints else tree.ends)
        frames = [frame for frame in frames if f"{plain_name(frame)}_x" not in taken]
        if rest := [frame for frame in tree.frames if frame not in frames]:
            reason = "they are frames of tf that follow from the rest, and --topic names none"
            self.faults[left_out(rest, reason)] += 1
        for frame in frames:
            names, clocks = (
                tuple(f"{plain_name(frame)}_{axis}" for axis in AXES),
                tree.clocks(frame),
            )
            rows = self._rows[frame, frozenset(names)] = _Rows(frame, names, False)
            rows.times.frombytes(np.column_stack([clocks.stamps, clocks.logged]).tobytes())
            rows.values.frombytes(tree.poses(frame).tobytes())

    def _name_apart(self) -> None:
        """Keep two arms whose joints have the same names apart."""
        own: dict[str, list[str]] = {}
        for rows in (each for each in self._ordered if each.joints):
            own.setdefault(rows.source, []).extend(n.removeprefix(COMMAND) for n in rows.names)
        for source, names in distinct_names(own).items():
            if names != own[source]:
                self.faults[f"The joints of {source} are named {brief(names)}."] += 1
                new = dict(zip(own[source], names, strict=True))
                new |= {COMMAND + old: COMMAND + name for old, name in new.items()}
                for rows in (each for each in self._ordered if each.source == source):
                    rows.names = tuple(new[name] for name in rows.names)

    def _name_hand(self, sources: BagTopics, has_joints: bool) -> None:
        """A pose is the hand's if its name says so, or if there is nothing else that moves."""
        poses = [
            rows
            for rows in self._ordered
            if rows.names[-1].endswith("_qw") and len(rows.names) == len(AXES)
        ]
        poses = [rows for rows in poses if rows.source not in sources.tracks + sources.images]
        hands = [rows for rows in poses if _HAND.fullmatch(rows.names[0][:-2].lower())]
        hands = hands or poses * (not has_joints)
        if len(hands) == 1 and not any(f"{HAND}_x" in rows.names for rows in self._ordered):
            hands[0].names = tuple(f"{HAND}_{axis}" for axis in AXES)
            self.faults[f"The pose {hands[0].source} is taken as the hand's."] += 1
