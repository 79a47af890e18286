"""Mapping the table by itself: the arm shows the camera its hand mark at known places."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from ff_model.arrays import Floats
from ff_model.errors import InputError
from ff_ros.client.graph_client import GraphClient, GraphError
from ff_teaching.calibration.live_camera import LiveCamera
from ff_teaching.motion.arm_watch import ArmWatch
from ff_teaching.motion.travel import travel
from ff_teaching.sim_object import cleared_table
from vision_tracker.detectors.base import centres
from vision_tracker.rig.homography import TableHomography
from vision_tracker.rig.lens import Lens
from vision_tracker.rig.rig import Mark
from vision_tracker.tracker import detector_for


class SurveySettings(NamedTuple):
    """Where the hand goes, and what is accepted. Lengths are in metres."""

    reaches: tuple[float, ...] = (0.75, 1.0, 1.2)
    """The distances from the base that are visited, as shares of the hand's present one."""
    least_sweep: float = 0.5
    """The base turns at least this many radians each way, so that the places span an area."""
    highest_hand: float = 0.06
    """A map that is made higher would misplace the things on the table."""
    frames: int = 2
    """Images at each place. The mark must be seen in all of them."""
    fewest_places: int = 6
    """Four fit any homography, so more are needed to check it."""
    worst_error: float = 0.008
    """A larger error of the fit means that something other than the mark was seen."""
    least_share_seen: float = 0.7
    """Of the mark's usual area. A mark that is partly hidden has its centre elsewhere."""


SETTINGS = SurveySettings()


class Survey:
    """The hand visits nine places in front of the base, with the tilt that it has now.

    `height` is in metres. If it is None, the hand keeps its present height.
    """

    def __init__(self, client: GraphClient, camera: LiveCamera, height: float | None) -> None:
        self._client, self._camera, self._arm = client, camera, ArmWatch(client)
        self._start = self._arm.pose
        hand = self._arm.hand(self._start)
        if height is None and hand[2] > SETTINGS.highest_hand:
            raise InputError(
                f"The hand is {hand[2]:.2f} m high, and a map holds only near its own height. "
                "Lower the hand to where it works, or give --height."
            )
        self.height = float(hand[2]) if height is None else height
        self.poses = self._plan(hand)
        if len(self.poses) < SETTINGS.fewest_places:
            raise InputError(
                f"The hand reaches only {len(self.poses)} of the places. "
                "Guide it to the middle of its work, and try again."
            )

    def run(self, mark: Mark, lens: Lens | None, say: Callable[[str], None]) -> TableHomography:
        """Move the arm, and fit the map. Raises InputError, once the arm is back, if none fits."""
        sightings, count = [], len(self.poses)
        with cleared_table(self._client):
            for number, pose in enumerate(self.poses, 1):
                travel(self._client, self._arm, pose, trust_camera=False)
                pixel, area = self._look(mark)
                sightings.append([*pixel, *self._arm.hand(self._arm.pose)[:2], area])
                say(f"Place {number} of {count}: the mark is {'seen' if area else 'hidden'}.")
            travel(self._client, self._arm, self._start, trust_camera=False)
        return fit_table(self._camera.next_frame().size, np.array(sightings), lens)

    def _plan(self, hand: Floats) -> list[Floats]:
        reach, bearing = np.hypot(*hand[:2]), np.arctan2(hand[1], hand[0])
        least = SETTINGS.least_sweep
        sweep = np.copysign(np.clip(abs(bearing), least, 2 * least), bearing)
        # A hand that works to the side of the base, or behind it, stays there.
        middle = 0.0 if abs(bearing) <= 2 * least else bearing - sweep
        poses = []
        for turn, angle in enumerate(middle + sweep * np.array([1, 0, -1])):
            for share in SETTINGS.reaches[:: (-1) ** turn]:
                place = [share * reach * np.cos(angle), share * reach * np.sin(angle), self.height]
                with suppress(GraphError):
                    poses.append(self._arm.shifted(self._start, np.array(place) - hand))
        return poses

    def _look(self, mark: Mark) -> tuple[Floats, float]:
        """The mark's pixel and area. The arm has rested for longer than a camera is late."""
        finder = detector_for([mark])
        blobs = [finder.find(self._camera.next_frame())[0] for _ in range(SETTINGS.frames)]
        return np.median(centres(blobs), axis=0), min(blob.area if blob else 0.0 for blob in blobs)


def fit_table(size: tuple[int, int], sightings: Floats, lens: Lens | None) -> TableHomography:
    """Fit the map of an image of `size` pixels, as width and height.

    `sightings` is (places, 5): column, row, x, y, and the mark's area, which is 0 if it was hidden.
    """
    areas = sightings[:, 4]
    seen = sightings[areas > SETTINGS.least_share_seen * np.median(areas)]
    if len(seen) < SETTINGS.fewest_places:
        raise InputError(
            f"The camera saw the whole mark at only {len(seen)} of {len(sightings)} places, and "
            f"{SETTINGS.fewest_places} are needed. "
            "Does it look at the hand, and has the light changed?"
        )
    advice = "Is the mark right above the hand's tip, and is nothing else of its colour in view?"
    try:
        homography = TableHomography(size, seen[:, :2], seen[:, 2:4], lens)
    except InputError as error:
        raise InputError(f"The mark did not move with the hand. {advice}") from error
    if homography.errors.max() > SETTINGS.worst_error:
        raise InputError(
            f"The places fit no plane, by {1000 * homography.errors.max():.0f} mm. {advice}"
        )
    return homography
