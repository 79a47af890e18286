"""One lesson on the live graph: make the arm limp, record, and make it stiff again."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from ff_interfaces.srv import EndLesson, SetTeaching, StartLesson
from ff_ros.client import Client

_LONGEST_FILE_NAME = 60


def next_take(folder: Path, name: str) -> Path:
    """Where the next take of a behaviour goes. The bag keeps the name as it was typed."""
    stem = re.sub(r"[^\w-]+", "_", name).strip("-_")[:_LONGEST_FILE_NAME] or "lesson"
    return next(path for take in count(1) if not (path := folder / f"{stem}-{take}").exists())


@contextmanager
def teaching(
    client: Client, name: str, bag: Path, held: bool, say: Callable[[str], None]
) -> Iterator[None]:
    """The arm is limp and recorded. However this ends, torque returns and the bag closes."""
    client.service(StartLesson, "lesson/start")
    recording = False
    try:
        client.call(SetTeaching, "arm/teach", limp=True, arm_is_held=held)
        client.call(StartLesson, "lesson/start", name=name, path=str(bag.resolve()))
        recording = True
        yield
    finally:
        stiff = client.tell(SetTeaching, "arm/teach", limp=False)
        say("The arm holds itself." if stiff else "Keep holding the arm until you feel its torque.")
        if recording and client.tell(EndLesson, "lesson/end"):
            say(f"Saved {bag}.")
