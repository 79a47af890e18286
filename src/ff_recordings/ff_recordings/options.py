"""The user's choices of what to read, which the reader of every format gets."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ff_model.errors import InputError, listing


@dataclass(frozen=True)
class ReadOptions:
    """A reader ignores the options that mean nothing for its format.

    Attributes:
        row_rate: The rows a second of a file that has no times.
        channels: The channels that are wanted, or None for all.
        topic: The topics to use where there are several of a type, separated by commas.
        rig: The text of a rig file, for tracking images that have no tracks.
        episodes: The episodes that are wanted, as in "0,2,5-9", or None for all.
        time_unit: The unit of a table's times, where its header names none: s, ms, us or ns.
        angles: Channels that are angles, though neither their names nor their units say so.
        step_rate: The steps a second that were asked for. They are the rows' if nothing else tells.
        calibration: LeRobot's calibration file of the arm that made a dataset.
        joint_unit: The unit of such a dataset's joints: radians, degrees, percent or ticks.
    """

    row_rate: float | None = None
    channels: Sequence[str] | None = None
    topic: str | None = None
    rig: str = ""
    episodes: str | None = None
    time_unit: str | None = None
    angles: Sequence[str] | None = None
    step_rate: float | None = None
    calibration: Path | None = None
    joint_unit: str | None = None

    def wants(self, episode: str) -> bool:
        """Whether an episode is among `episodes`, by its name or by the number that ends it."""
        if self.episodes is None:
            return True
        number = int(match[0]) if (match := re.search(r"\d+$", episode)) else -1
        for part in map(str.strip, self.episodes.split(",")):
            span = re.fullmatch(r"(\d+)(?:-(\d+))?", part)
            if part == episode or (span and int(span[1]) <= number <= int(span[2] or span[1])):
                return True
        return False


def topic_names(asked: str | None) -> set[str]:
    """The topics in the option --topic, without slashes at their ends."""
    return {name.strip("/ ") for name in (asked or "").split(",")} - {""}


def choose_topics(path: Path, offered: Collection[str], asked: set[str]) -> list[str]:
    """The topics of joint states that were asked for, or else the only one."""
    chosen = [topic for topic in offered if topic.strip("/") in asked]
    if not chosen and len(offered) > 1:
        raise InputError(
            f"Choose the joint states of {path} with --topic. It has: {listing(offered)}."
        )
    return chosen or list(offered)


def distinct_names(names: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """The names of each topic. If two topics share one, theirs begin with what tells them apart."""
    words = {topic: re.findall(r"[^\W_]+", topic) for topic in names}
    common = set.intersection(*map(set, words.values())) if words else set()
    uses = Counter(name for own in names.values() for name in set(own))
    return {
        topic: [
            "_".join([*(word for word in words[topic] if word not in common), name])
            if any(uses[other] > 1 for other in own)
            else name
            for name in own
        ]
        for topic, own in names.items()
    }
