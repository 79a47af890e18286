from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from ff_description.scene import Scene
from ff_model.errors import InputError
from vision_tracker.detectors.base import centres
from vision_tracker.detectors.colour import ColourDetector
from vision_tracker.detectors.colour_calibration import learn_mark, rival_of
from vision_tracker.images import ColourImage, decode_image, read_image
from vision_tracker.rig.rig import Mark, Rig

SCENE = Scene.load()
RIG = Rig.of_scene(SCENE)
GREEN, RED = (25, 190, 50), (215, 25, 25)


def picture(*discs):
    image = np.full((240, 320, 3), 200, np.uint8)
    for (x, y), radius, colour in discs:
        centre = SCENE.camera.project(np.array([x, y, SCENE.thing().size[2]]))
        cv2.circle(image, np.rint(16 * centre).astype(int), 16 * radius, colour, -1, shift=4)
    return image


def track(frame):
    frame = frame if isinstance(frame, ColourImage) else ColourImage(frame)
    return RIG.places(centres(ColourDetector(RIG.marks.values()).find(frame)))


def message(pixels, encoding, padding=0):
    rows = np.pad(pixels.reshape(240, -1), [(0, 0), (0, padding)])
    return SimpleNamespace(
        width=320, height=240, step=rows.shape[1], encoding=encoding, data=rows.tobytes()
    )


@pytest.mark.parametrize("red", [RED, (215, 25, 45), (215, 45, 25)])
def test_marks_are_found_on_either_side_of_the_hues_wrap_beside_a_smaller_blob(red):
    image = picture(((0.2, -0.14), 5, GREEN), ((0.3, 0.1), 18, red), ((0.15, 0), 10, red))
    assert track(image) == pytest.approx(np.array([[0.2, -0.14], [0.3, 0.1]]), abs=1e-3)


def test_a_hidden_mark_and_a_speck_are_not_seen():
    assert np.isnan(track(picture(((0.2, 0), 3, RED)))).all()


@pytest.mark.parametrize(
    ("encoding", "conversion"),
    [
        ("bgr8", cv2.COLOR_RGB2BGR),
        ("8UC3", cv2.COLOR_RGB2BGR),
        ("8UC4", cv2.COLOR_RGB2BGRA),
        ("rgba8", cv2.COLOR_RGB2RGBA),
        ("bgra8", cv2.COLOR_RGB2BGRA),
        ("yuv422_yuy2", cv2.COLOR_RGB2YUV_YUY2),
        ("uyvy", cv2.COLOR_RGB2YUV_UYVY),
    ],
)
def test_every_encoding_gives_the_same_tracks_with_padded_rows(encoding, conversion):
    image = picture(((0.2, -0.14), 5, GREEN), ((0.3, 0.1), 18, RED))
    decoded = decode_image(message(cv2.cvtColor(image, conversion), encoding, padding=8))
    assert track(decoded) == pytest.approx(track(image), abs=1e-3)
    assert np.abs(decoded.rgb().astype(int) - image).mean() < 2


@pytest.mark.parametrize(("step", "padding"), [(0, 0), (320, 0), (1280, 0), (960, 8)])
def test_a_wrong_step_gives_the_same_tracks(step, padding):
    image = picture(((0.2, -0.14), 5, GREEN), ((0.3, 0.1), 18, RED))
    wrong = message(image, "rgb8", padding)
    wrong.step = step
    assert track(decode_image(wrong)) == pytest.approx(track(image))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"data": bytes(900 * 240)}, "are not 320 x 240"),
        ({"data": bytes(960 * 240 + 1)}, "are not 320 x 240"),
        ({"height": 0}, "are not 320 x 0"),
        ({"encoding": "mono8"}, "mono8"),
    ],
)
def test_a_bad_image_is_refused(change, cause):
    with pytest.raises(InputError, match=cause):
        decode_image(SimpleNamespace(**vars(message(picture(), "rgb8")) | change))


@pytest.mark.parametrize("kind", [".png", ".jpg"])
def test_a_compressed_image_gives_the_same_tracks(kind):
    image = picture(((0.2, -0.14), 5, GREEN), ((0.3, 0.1), 18, RED))
    data = cv2.imencode(kind, image[..., ::-1])[1].tobytes()
    decoded = decode_image(SimpleNamespace(format=kind, data=data))
    assert track(decoded) == pytest.approx(track(image), abs=1e-3)
    with pytest.raises(InputError, match="not a whole"):
        decode_image(SimpleNamespace(format=kind, data=data[:20]))


@pytest.mark.parametrize("pattern", ["rggb", "bggr", "gbrg", "grbg"])
def test_a_bayer_image_gives_the_same_tracks(pattern):
    image = picture(((0.2, -0.14), 6, GREEN), ((0.3, 0.1), 18, RED))
    filters = np.tile(np.reshape(["rgb".index(colour) for colour in pattern], (2, 2)), (120, 160))
    mosaic = np.take_along_axis(image, filters[..., None], axis=2)
    assert track(decode_image(message(mosaic, f"bayer_{pattern}8"))) == pytest.approx(
        track(image), abs=1e-3
    )


def test_a_sleeve_of_the_marks_colour_is_not_the_mark():
    image = picture(((0.2, -0.14), 5, GREEN), ((0.25, 0.05), 50, GREEN))
    assert track(image)[0] == pytest.approx([0.2, -0.14], abs=1e-3)


def test_a_larger_patch_steals_no_track_even_while_the_mark_is_hidden():
    detector, puck = ColourDetector(RIG.marks.values()), ((0.3, 0.1), 18, RED)
    patches = [((0.15, 0), 25, RED), ((0.28, -0.1), 40, RED)]

    def seen(*discs):
        return RIG.places(centres(detector.find(ColourImage(picture(*discs)))))[1]

    assert np.isnan(seen(patches[1])).all()
    assert seen(puck, *patches) == pytest.approx([0.3, 0.1], abs=1e-3)
    assert np.isnan(seen(*patches)).all()
    assert seen(((0.12, 0.15), 18, RED), *patches) == pytest.approx([0.12, 0.15], abs=1e-3)


def test_a_mark_of_any_hue_and_size_is_found_anywhere_among_others():
    rng = np.random.default_rng(0)
    for _ in range(30):
        image, marks, places = np.full((200, 640, 3), 128, np.uint8), [], []
        for i, hue in enumerate((rng.uniform(0, 360) + 45 * np.arange(8)) % 360):
            radius, place = int(rng.integers(2, 30)), (80 * i + 40 + int(rng.integers(-9, 9)), 100)
            rgb = cv2.cvtColor(np.float32([[[hue, 0.8, 0.7]]]), cv2.COLOR_HSV2RGB)[0, 0]
            cv2.circle(image, place, radius, (255 * rgb).tolist(), -1)
            marks.append(Mark(hue, 0.8, 0.7, np.pi * radius**2))
            places.append(place)
        np.testing.assert_allclose(
            centres(ColourDetector(marks).find(ColourImage(image))), places, atol=0.1
        )


def test_one_click_learns_a_mark_and_tells_of_a_rival():
    image = np.full((240, 320, 3), 200, np.uint8)
    frame = ColourImage(
        cv2.circle(cv2.circle(image, (60, 50), 12, RED, -1), (200, 90), 20, RED, -1)
    )
    mark = learn_mark(frame, (68, 52))
    assert (mark.hue, mark.area) == (0, pytest.approx(np.pi * 12**2, rel=0.1))
    assert rival_of(frame, mark, (68, 52)) is None
    twins = ColourImage(cv2.circle(image.copy(), (260, 190), 13, RED, -1))
    assert rival_of(twins, mark, (260, 190)).centre == pytest.approx((60, 50))
    for at, cause in (((5, 5), "too grey"), ((320, 5), "outside the image")):
        with pytest.raises(InputError, match=cause):
            learn_mark(frame, at)


@pytest.mark.parametrize("cube", ["cube_v1", "cube_v2"])
@pytest.mark.parametrize(("shown", "other"), [("01", "02"), ("02", "01")])
def test_real_faces_are_found_in_any_light_and_absent_ones_are_not(cube, shown, other):
    folder = Path(__file__).resolve().parents[4] / "shared" / "data" / "images" / cube
    if not folder.is_dir():
        pytest.skip("the public frames are not in ../shared/data")
    frames = [read_image(folder / f"{name}_image.png") for name in (shown, other)]
    masks = [cv2.imread(str(path), 0) for path in folder.glob(f"{shown}_mask_*")]
    truth = np.array([np.argwhere(mask).mean(axis=0)[::-1] for mask in masks])
    finder = ColourDetector([learn_mark(frames[0], at) for at in truth])
    for gain in (0.7, 1, 1.3):
        lit, absent = (ColourImage(cv2.convertScaleAbs(f.pixels, alpha=gain), True) for f in frames)
        assert np.linalg.norm(centres(finder.find(lit)) - truth, axis=1).max() < 4
        assert finder.find(absent) == [None] * 3


def test_a_real_sheen_is_not_taken_for_a_dull_green_face():
    folder = Path(__file__).resolve().parents[4] / "shared" / "data" / "images" / "cube_v2"
    if not folder.is_dir():
        pytest.skip("the public frames are not in ../shared/data")
    frame, mask = (
        read_image(folder / "01_image.png"),
        cv2.imread(str(folder / "01_mask_green.png"), 0),
    )
    truth = np.argwhere(mask).mean(axis=0)[::-1]
    mark = learn_mark(frame, truth)
    lit = 255 * 1.3 * (frame.pixels / 255) ** 0.8 + np.random.default_rng(0).normal(
        0, 10, (540, 540, 3)
    )
    image = ColourImage(lit.clip(0, 255).astype(np.uint8), True)
    assert ColourDetector([mark]).find(image)[0].centre == pytest.approx(truth, abs=4)
    image.pixels[cv2.dilate(mask, np.ones((15, 15))) > 0] = 128
    assert ColourDetector([mark]).find(image) == [None]
