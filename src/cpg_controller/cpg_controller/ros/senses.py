"""What the node knows of the arm and the table."""

import math
from collections import deque

import numpy as np

from ff_description.chain import Chain
from ff_interfaces.msg import ArmDescription, ArmState, Tracks
from ff_model.arrays import Floats, interpolate
from ff_model.data.channels import HAND
from ff_model.errors import InputError, listing
from ff_ros.topics.channels import track_rows
from ff_ros.topics.things import thing_poses

# Older tracks no longer say where a mark is.
_FRESH_SECONDS = 1.0
# The hand's place is interpolated only between sightings that are this near in time.
_LONGEST_GAP_SECONDS = 0.35


class Senses:
    """The latest of each topic. Times are on the clock of the joint states."""

    def __init__(self) -> None:
        self.arm = ArmState()
        self.chain: Chain | None = None
        self.description = ArmDescription()
        self.things: dict[str, tuple[float, ...]] = {}
        self.now = self.tracked = -math.inf
        self.joints: dict[str, float] = {}
        self.marks: dict[str, Floats] = {}
        self._last_seen: dict[str, tuple[float, Floats]] = {}
        self._hand: deque[Floats] = deque(maxlen=120)

    def see(self, time: float, tracks: Tracks) -> None:
        """Take the tracks of one image. `marks` has those that it shows."""
        self.tracked, self.things = time, thing_poses(tracks)
        places = {name: np.array(row[:2]) for name, row in track_rows(tracks).items()}
        self.marks = {name: place for name, place in places.items() if np.isfinite(place).all()}
        self._last_seen |= {name: (time, place) for name, place in self.marks.items()}
        if HAND in self.marks:
            self._hand.append(np.append(time, self.marks[HAND]))

    def pose(self) -> Floats | None:
        """The chain's joints, once all are known."""
        if self.chain is None or not self.joints.keys() >= set(self.chain.names):
            return None
        return np.array([self.joints[name] for name in self.chain.names])

    def tracking(self) -> bool:
        """Whether tracks are arriving."""
        return abs(self.now - self.tracked) <= _FRESH_SECONDS

    def place(self, mark: str) -> Floats:
        """Where a mark is. Raises InputError unless it was just seen."""
        if not self.tracking():
            raise InputError("Nothing publishes tracks. Start the graph with a camera and a rig.")
        time, place = self._last_seen.get(mark, (-math.inf, np.zeros(2)))
        if self.tracked - time > _FRESH_SECONDS:
            raise InputError(
                f"The camera does not see a mark {mark!r}. It sees: {listing(self.marks)}."
            )
        return place

    def hand_at(self, time: float) -> Floats:
        """Where the hand was, from the sightings on either side. NaN if they are far apart."""
        sightings = np.reshape(self._hand, (-1, 3))
        times = sightings[:, 0]
        before = times[times <= time + 1e-6].max(initial=-math.inf)
        after = times[times >= time - 1e-6].min(initial=math.inf)
        if after - before > _LONGEST_GAP_SECONDS:
            return np.full(2, math.nan)
        return interpolate([time], times, sightings[:, 1:])[0]
