"""Tracking the images of a bag that has no tracks, one at a time."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

from ff_description.scene import Scene
from ff_model.errors import InputError, listing
from ff_recordings.bag.files import Bag
from ff_recordings.raw import IN_PIXELS
from ff_ros.topics.channels import SIMULATED_CAMERA
from vision_tracker.images import decode_image
from vision_tracker.rig.rig import Rig
from vision_tracker.rig.rig_file import parse_rig, rig_text
from vision_tracker.tracker import MarkTracker


class ImageTracker:
    """Tracks with the rig in a text. With none, it tracks only the simulator's images."""

    def __init__(self, bag: Bag, topics: list[str], rig: str) -> None:
        self._path, self._topics = bag.path, topics
        if not rig:
            connection, _, data = next(bag.messages(topics))
            if bag.decode(data, connection.msgtype).header.frame_id == SIMULATED_CAMERA:
                rig = rig_text(Rig.of_scene(Scene.load()))
        self.rig_text, self._rig = rig, parse_rig(rig) if rig else Rig()
        self._tracker = MarkTracker(self._rig)
        self._names = self._rig.channels
        self._tracked, self._refusals, self._cause = 0, 0, ""

    def is_needed_for(self, channels: Sequence[str] | None) -> bool:
        """Whether tracking would give any of the channels, or any at all if none are named."""
        needed = bool(set(self._names) & set(channels or self._names))
        if needed and len(self._topics) > 1:
            raise InputError(
                f"Choose the camera of {self._path} with --topic. It has: {listing(self._topics)}."
            )
        return needed

    def channels(self, image: Any) -> dict[str, float]:
        """The marks' places in one message, by channel. Empty if the rig cannot use the image."""
        try:
            places = self._tracker.track(decode_image(image)).rows
        except InputError as error:
            self._refusals, self._cause = self._refusals + 1, str(error)
            return {}
        self._tracked += 1
        return dict(zip(self._names, chain(*places.values()), strict=True))

    def faults(self) -> list[str]:
        """What went wrong so far. Raises InputError if no image at all could be used."""
        if not self._names:
            return ["It has images and no tracks. To track them, give a rig file with --rig."]
        if self._refusals and not self._tracked:
            raise InputError(f"Cannot track {self._topics[0]} in {self._path}: {self._cause}.")
        faults = [IN_PIXELS] if self._tracked and not self._rig.in_metres else []
        if self._refusals:
            faults.append(f"{self._refusals} of its images are left out: {self._cause}.")
        return faults
