"""The poses of a bag's tf frames, each in the root of its tree."""

from array import array
from collections import defaultdict
from typing import Any

import numpy as np

from ff_model.arrays import Floats
from ff_model.data import rotations
from ff_recordings.bag.contents import pose_in
from ff_recordings.bag.time_base import Clocks

# Metres. An arm's link lies this exactly where its joints put it, and no tracker is so exact.
_EXACT = 1e-6


class Transforms:
    """Collects the messages of /tf and /tf_static."""

    def __init__(self) -> None:
        self._parents: dict[str, str] = {}
        self._times: dict[str, array[int]] = defaultdict(lambda: array("q"))
        self._poses: dict[str, array[float]] = defaultdict(lambda: array("d"))
        self._static: set[str] = set()

    def add(self, message: Any, logged: int, static: bool) -> None:
        for each in message.transforms:
            frame, stamp = each.child_frame_id.strip("/"), each.header.stamp
            self._parents[frame] = each.header.frame_id.strip("/")
            self._times[frame].extend((stamp.sec * 10**9 + stamp.nanosec, logged))
            self._poses[frame].extend(pose_in(each.transform))
            if static:
                self._static.add(frame)

    @property
    def frames(self) -> list[str]:
        """Those that /tf gives, or that hang on one that it gives."""
        return [frame for frame in self._parents if self._moving_link(frame)]

    @property
    def ends(self) -> list[str]:
        """Those of `frames` on which no other hangs."""
        return [frame for frame in self.frames if frame not in self._parents.values()]

    def clocks(self, frame: str) -> Clocks:
        """Of the nearest link above a frame that is not static."""
        stamps, logged = np.reshape(self._times[self._moving_link(frame)], (-1, 2)).T
        return Clocks(stamps, logged)

    @property
    def things(self) -> list[str]:
        """The ends that are no part of an arm, whose links only turn, or slide along a line."""
        return [frame for frame in self.ends if self._roams(self._moving_link(frame))]

    def poses(self, frame: str) -> Floats:
        """(samples, 7), at `clocks(frame)`. Each link above is as it was last logged."""
        logged = self.clocks(frame).logged
        place, turn = np.zeros((len(logged), 3)), rotations.IDENTITY
        for link in self._chain(frame):
            own = np.reshape(self._poses[link], (-1, 7))
            if link != self._moving_link(frame):
                latest = np.searchsorted(self._times[link][1::2], logged, "right") - 1
                own = own[np.full(len(logged), -1) if link in self._static else latest.clip(0)]
            known = np.isfinite(own).all(axis=1, keepdims=True)
            rotation = rotations.from_quaternions(np.where(known, own[:, 3:], 0))
            place = np.einsum("nij,nj->ni", rotation, place) + np.where(known, own[:, :3], np.nan)
            turn = rotation @ turn
        unit = np.array([0.0, 0, 0, 1])
        return np.hstack([place, rotations.continuous(rotations.to_quaternions(turn, unit), unit)])

    def _roams(self, link: str) -> bool:
        places = np.reshape(self._poses[link], (-1, 7))[:, :3]
        places = places[np.isfinite(places).all(axis=1)]
        if len(places) < 3:
            return False
        spread = np.linalg.svd(places - places.mean(axis=0), compute_uv=False) / len(places) ** 0.5
        # A link that slides hangs on another moving link. A thing hangs on the world or a camera.
        free = not self._moving_link(self._parents[link]) and not self._carries(link)
        return bool(spread[1] > _EXACT or (spread[0] > _EXACT and free))

    def _carries(self, link: str) -> bool:
        return any(p == link and f not in self._static for f, p in self._parents.items())

    def _chain(self, frame: str) -> list[str]:
        """The frame and those above it, without the root."""
        chain: list[str] = []
        while frame in self._parents and frame not in chain:
            chain.append(frame)
            frame = self._parents[frame]
        return chain

    def _moving_link(self, frame: str) -> str:
        return next((link for link in self._chain(frame) if link not in self._static), "")
