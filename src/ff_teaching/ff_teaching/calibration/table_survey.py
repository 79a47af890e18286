"""Mapping the table by itself: the arm shows the camera its hand mark at known places."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from ff_description.scene import Scene
from ff_interfaces.srv import PlaceObject
from ff_model.arrays import Floats
from ff_model.errors import InputError
from ff_ros.client.graph_client import GraphClient, GraphError
from ff_teaching.calibration.live_camera import LiveCamera
from ff_teaching.motion.arm_watch import ArmWatch
from ff_teaching.motion.travel import travel
from vision_tracker.detectors.base import centres
from vision_tracker.detectors.colour import ColourDetector
from vision_tracker.rig.homography import TableHomography
from vision_tracker.rig.lens import Lens
from vision_tracker.rig.rig import Mark

_REACHES = (0.75, 1.0, 1.2)
_LEAST_SWEEP = 0.5
_HIGHEST_HAND = 0.06
_FRAMES = 2
_FEWEST_PLACES = 6
_WORST_ERROR = 0.008
# A mark that is partly hidden has its centre elsewhere.
_LEAST_SHARE_SEEN = 0.7
_OUT_OF_THE_WAY = -0.5


class Survey:
    """The hand visits nine places in front of the base, with the tilt that it has now."""

    def __init__(self, client: GraphClient, camera: LiveCamera, height: float | None) -> None:
        self._client, self._camera, self._arm = client, camera, ArmWatch(client)
        self._start = self._arm.pose
        hand = self._arm.hand(self._start)
        if height is None and hand[2] > _HIGHEST_HAND:
            raise InputError(
                f"The hand is {hand[2]:.2f} m high, and a map holds only near its own height. "
                "Lower the hand to where it works, or give --height."
            )
        self.height = float(hand[2]) if height is None else height
        self.poses = self._plan(hand)
        if len(self.poses) < _FEWEST_PLACES:
            raise InputError(
                f"The hand reaches only {len(self.poses)} of the places. "
                "Guide it to the middle of its work, and try again."
            )

    def run(self, mark: Mark, lens: Lens | None, say: Callable[[str], None]) -> TableHomography:
        """Raises InputError, once the arm is back, if too little was seen or it fits no plane."""
        simulated = self._client.arm_state().arm in ("sim", "gazebo")
        if simulated:
            self._client.call(PlaceObject, "sim/place", x=_OUT_OF_THE_WAY, y=0.0)
        sightings = []
        for number, pose in enumerate(self.poses, 1):
            travel(self._client, self._arm, pose, lift=False)
            pixel, area = self._look(mark)
            sightings.append([*pixel, *self._arm.hand(self._arm.pose)[:2], area])
            say(f"Place {number} of {len(self.poses)}: the mark is {'seen' if area else 'hidden'}.")
        travel(self._client, self._arm, self._start, lift=False)
        if simulated:
            x, y = Scene.load().object_start
            self._client.call(PlaceObject, "sim/place", x=x, y=y)
        return fit_table(self._camera.next_frame().size, np.array(sightings), lens)

    def _plan(self, hand: Floats) -> list[Floats]:
        reach, bearing = np.hypot(*hand[:2]), np.arctan2(hand[1], hand[0])
        sweep = np.copysign(np.clip(abs(bearing), _LEAST_SWEEP, 2 * _LEAST_SWEEP), bearing)
        # A hand that works to the side of the base, or behind it, stays there.
        middle = 0.0 if abs(bearing) <= 2 * _LEAST_SWEEP else bearing - sweep
        poses = []
        for turn, angle in enumerate(middle + sweep * np.array([1, 0, -1])):
            for share in _REACHES[:: (-1) ** turn]:
                place = [share * reach * np.cos(angle), share * reach * np.sin(angle), self.height]
                with suppress(GraphError):
                    poses.append(self._arm.shifted(self._start, np.array(place) - hand))
        return poses

    def _look(self, mark: Mark) -> tuple[Floats, float]:
        """The arm has rested by now for longer than a camera is late."""
        finder = ColourDetector([mark])
        blobs = [finder.find(self._camera.next_frame())[0] for _ in range(_FRAMES)]
        return np.median(centres(blobs), axis=0), min(blob.area if blob else 0.0 for blob in blobs)


def fit_table(size: tuple[int, int], sightings: Floats, lens: Lens | None) -> TableHomography:
    """From rows of column, row, x, y and the mark's area, which is 0 where it was hidden."""
    areas = sightings[:, 4]
    seen = sightings[areas > _LEAST_SHARE_SEEN * np.median(areas)]
    if len(seen) < _FEWEST_PLACES:
        raise InputError(
            f"The camera saw the whole mark at only {len(seen)} of {len(sightings)} places, and "
            f"{_FEWEST_PLACES} are needed. Does it look at the hand, and has the light changed?"
        )
    advice = "Is the mark right above the hand's tip, and is nothing else of its colour in view?"
    try:
        table = TableHomography(size, seen[:, :2], seen[:, 2:4], lens)
    except InputError as error:
        raise InputError(f"The mark did not move with the hand. {advice}") from error
    if table.errors.max() > _WORST_ERROR:
        raise InputError(
            f"The places fit no plane, by {1000 * table.errors.max():.0f} mm. {advice}"
        )
    return table
