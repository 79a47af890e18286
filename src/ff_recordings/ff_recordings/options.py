"""The user's choices of what to read, which the reader of every format gets."""

import re
from collections.abc import Collection, Sequence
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
    """

    row_rate: float | None = None
    channels: Sequence[str] | None = None
    topic: str | None = None
    rig: str = ""
    episodes: str | None = None
    time_unit: str | None = None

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
