from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from ff_description.scene import Scene
from ff_model.errors import InputError
from vision_tracker.colour import track
from vision_tracker.images import to_rgb
from vision_tracker.rig import Rig

SCENE = Scene.load()
RIG = Rig.of_scene(SCENE)
GREEN, RED = (25, 190, 50), (215, 25, 25)


def picture(*discs):
    image = np.full((240, 320, 3), 200, np.uint8)
    for (x, y), radius, colour in discs:
        centre = SCENE.project(np.array([x, y, SCENE.object_height]))
        cv2.circle(image, np.rint(16 * centre).astype(int), 16 * radius, colour, -1, shift=4)
    return image


def message(pixels, encoding, padding=0):
    rows = np.pad(pixels.reshape(240, -1), [(0, 0), (0, padding)])
    return SimpleNamespace(
        width=320, height=240, step=rows.shape[1], encoding=encoding, data=rows.tobytes()
    )


@pytest.mark.parametrize("red", [RED, (215, 25, 45), (215, 45, 25)])
def test_marks_are_found_on_either_side_of_the_hues_wrap_beside_a_smaller_blob(red):
    image = picture(((0.2, -0.14), 5, GREEN), ((0.3, 0.1), 18, red), ((0.15, 0), 10, red))
    assert track(image, RIG) == pytest.approx(np.array([[0.2, -0.14], [0.3, 0.1]]), abs=1e-3)


def test_a_hidden_mark_and_a_speck_are_not_seen():
    assert np.isnan(track(picture(((0.2, 0), 3, RED)), RIG)).all()


@pytest.mark.parametrize(
    ("encoding", "conversion"),
    [
        ("bgr8", cv2.COLOR_RGB2BGR),
        ("rgba8", cv2.COLOR_RGB2RGBA),
        ("bgra8", cv2.COLOR_RGB2BGRA),
        ("yuv422_yuy2", cv2.COLOR_RGB2YUV_YUY2),
        ("uyvy", cv2.COLOR_RGB2YUV_UYVY),
    ],
)
def test_every_encoding_gives_the_same_tracks_with_padded_rows(encoding, conversion):
    image = picture(((0.2, -0.14), 5, GREEN), ((0.3, 0.1), 18, RED))
    decoded = to_rgb(message(cv2.cvtColor(image, conversion), encoding, padding=8))
    assert track(decoded, RIG) == pytest.approx(track(image, RIG), abs=1e-3)


@pytest.mark.parametrize(
    ("change", "cause"), [({"step": 900}, "step"), ({"encoding": "mono8"}, "mono8")]
)
def test_a_bad_image_is_refused(change, cause):
    with pytest.raises(InputError, match=cause):
        to_rgb(SimpleNamespace(**vars(message(picture(), "rgb8")) | change))
