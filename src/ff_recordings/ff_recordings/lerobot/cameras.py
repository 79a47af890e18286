"""Tracking things in a dataset's videos, or in the images that its data files hold."""

from collections.abc import Iterator, Sequence

import av
import cv2
import numpy as np

from ff_model.arrays import Floats, Integers
from ff_model.errors import InputError, listing
from ff_recordings.lerobot.dataset import Dataset
from ff_recordings.options import ReadOptions, topic_names
from ff_recordings.raw import IN_PIXELS
from vision_tracker.images import Pixels
from vision_tracker.rig.rig import Rig
from vision_tracker.rig.rig_file import parse_rig
from vision_tracker.tracker import MarkTracker


class Camera:
    """One of a dataset's cameras, with the rig that gives the channels `names`."""

    def __init__(self, dataset: Dataset, key: str, rig: Rig) -> None:
        self._dataset, self._key, self._tracker = dataset, key, MarkTracker(rig)
        self.names = tuple(rig.channels)

    @classmethod
    def chosen(
        cls,
        dataset: Dataset,
        keys: Sequence[str],
        stored: Sequence[str],
        options: ReadOptions,
        faults: list[str],
    ) -> "Camera | None":
        """The camera among `keys`, unless the `stored` channels are all that is wanted."""
        rig, asked = parse_rig(options.rig), topic_names(options.topic)
        if options.channels and not set(rig.channels) & set(options.channels) - set(stored):
            return None
        if not keys:
            faults.append("It has no camera, so the rig is not used.")
            return None
        named = [key for key in keys if not asked or asked & {key, key.rpartition(".")[2]}]
        if len(named) != 1:
            raise InputError(
                f"Choose the camera of {dataset.root} with --topic. It has: {listing(keys)}."
            )
        if replaced := [name for name in stored if name in rig.channels]:
            faults.append(f"What is tracked takes the place of its own {listing(replaced)}.")
        faults += [IN_PIXELS] * (not rig.in_metres)
        return cls(dataset, named[0], rig)

    def track(self, episode: int, frames: Integers, faults: list[str]) -> Floats:
        """(frames, names) for an episode's rising frame numbers, with NaN for what is not seen."""
        rows = {frame: row for row, frame in enumerate(frames.tolist())}
        values = np.full((len(frames), len(self.names)), np.nan)
        self._tracker.reset()
        try:
            for frame, image in self._images(episode, int(frames[-1])):
                if frame in rows:
                    values[rows.pop(frame)] = list(self._tracker.observe(image).values())
        except (InputError, av.FFmpegError, cv2.error) as error:
            raise InputError(
                f"Cannot track {self._key} in episode {episode} of {self._dataset.root}: "
                f"{str(error).rstrip('.')}. The joints alone need no --rig."
            ) from error
        if rows:
            faults.append(f"Episode {episode} has no image for {len(rows)} of its frames.")
        return values

    def _images(self, episode: int, last: int) -> Iterator[tuple[int, Pixels]]:
        """Frame numbers up to `last`, and their RGB images."""
        dataset = self._dataset
        if dataset.info.features[self._key].dtype == "image":
            for number, data in dataset.images(self._key, episode):
                image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
                if image is not None:
                    yield number, np.ascontiguousarray(image[..., ::-1], np.uint8)
            return
        path, start = dataset.video(self._key, episode)
        if not path.is_file():
            raise InputError(f"the video {path} does not exist")
        with av.open(path, format="mp4") as file:
            file.seek(int(start * av.time_base))
            for frame in file.decode(video=0):
                if (number := round(((frame.time or 0.0) - start) * dataset.info.fps)) > last:
                    return
                if number >= 0:
                    yield number, np.asarray(frame.to_ndarray(format="rgb24"), np.uint8)
