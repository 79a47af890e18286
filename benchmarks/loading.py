"""From a bag to the table that learning sees, against `rosbags` merely decoding its messages."""

import tempfile
from functools import partial
from pathlib import Path

import cv2
from rosbags.highlevel import AnyReader

from benchmarks.bag_making import write_bag
from benchmarks.timing import race
from ff_recordings.reading import read_recordings

# Seconds, joints, and whether it has images to track in place of tracks.
_BAGS = {"arm": (120, 7, False), "wide": (30, 128, False), "images": (10, 7, True)}


def run() -> dict[str, float]:
    """Milliseconds for each bag. `ratio` is the least of theirs; the target is 1 / 1.5."""
    cv2.setNumThreads(1)
    results, ratios = dict[str, float](), []
    for name, shape in _BAGS.items():
        with tempfile.TemporaryDirectory() as folder:
            bag = write_bag(Path(folder, name), *shape)
            ours, theirs = partial(read_recordings, [bag]), partial(_decode, bag)
            seconds = race({"ffmodel": ours, "rosbags": theirs}, rounds=11)
        ratios.append(round(seconds["rosbags"] / seconds["ffmodel"], 2))
        results |= {f"{name}_{rival}_ms": round(1e3 * each, 1) for rival, each in seconds.items()}
        results[f"{name}_ratio"] = ratios[-1]
    return results | {"ratio": min(ratios)}


def _decode(bag: Path) -> None:
    with AnyReader([bag]) as reader:
        for connection, _, data in reader.messages():
            reader.deserialize(data, connection.msgtype)
