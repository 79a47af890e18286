"""Two marks in a 640 x 480 stream, from Image to Tracks, against the usual full-frame method."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from benchmarks.timing import race
from ff_model.arrays import Floats
from ff_ros.topics.messages import image_message, tracks_message
from vision_tracker.detectors.base import centres
from vision_tracker.detectors.colour import ColourDetector
from vision_tracker.images import decode_image
from vision_tracker.rig.homography import TableHomography
from vision_tracker.rig.rig import Mark, Rig

WIDTH, HEIGHT, FRAMES = 640, 480, 40
_METRES_PER_PIXEL = 0.001
_RADII = {"hand": 10, "object": 32}
_COLOURS = {"hand": (25, 190, 50), "object": (215, 25, 25)}
_HIDDEN_EVERY = 8
_OVERSAMPLING = 4


def run() -> dict[str, float]:
    """Microseconds a frame, the mean errors in pixels, and the frames that each got wrong."""
    cv2.setNumThreads(1)
    images, truth = moving_marks()
    rig = rig_of_marks()
    rivals: dict[str, Callable[[Any], Any]] = {"ffmodel": _ours(rig), "full_frame": _usual(rig)}
    seconds = race({name: _over(images, track) for name, track in rivals.items()}, rounds=30)
    results = {}
    for name, track in rivals.items():
        found = np.array([np.transpose([t.x, t.y]) for t in map(track, images)]) / _METRES_PER_PIXEL
        errors = np.linalg.norm(found - truth, axis=-1)
        results[f"{name}_us"] = round(1e6 * seconds[name] / FRAMES, 1)
        results[f"{name}_error_px"] = round(float(np.nanmean(errors)), 3)
        results[f"{name}_wrong_sightings"] = int((np.isnan(found) != np.isnan(truth))[..., 0].sum())
    return results | {"ratio": round(seconds["full_frame"] / seconds["ffmodel"], 2)}


def _over(images: list[Any], track: Callable[[Any], Any]) -> Callable[[], object]:
    return lambda: [track(image) for image in images]


def _ours(rig: Rig) -> Callable[[Any], Any]:
    finder = ColourDetector(rig.marks.values())

    def track(image: Any) -> Any:
        pixels = centres(finder.find(decode_image(image)))
        return tracks_message(image.header.stamp, rig.marks, rig.places(pixels))

    return track


def _usual(rig: Rig) -> Callable[[Any], Any]:
    """One cvtColor, then inRange and the largest contour for each mark. It copies no image."""

    def centre(hsv: Any, mark: Mark) -> tuple[float, float]:
        least = (0.7 * 255 * mark.saturation, 0.5 * 255 * mark.value)
        low, high = ((mark.hue + side * mark.hue_tolerance) % 360 / 2 for side in (-1, 1))
        mask = cv2.inRange(hsv, (low, *least), (high if low < high else 180, 255, 255))
        if low > high:
            mask = cv2.bitwise_or(mask, cv2.inRange(hsv, (0, *least), (high, 255, 255)))
        contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        moments = cv2.moments(max(contours, key=cv2.contourArea)) if contours else {"m00": 0.0}
        if moments["m00"] < mark.area / 4:
            return np.nan, np.nan
        return moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]

    def track(image: Any) -> Any:
        rgb = np.frombuffer(image.data, np.uint8).reshape(image.height, image.width, 3)
        hsv = cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV)
        pixels = np.array([centre(hsv, mark) for mark in rig.marks.values()])
        return tracks_message(image.header.stamp, rig.marks, rig.places(pixels))

    return track


def rig_of_marks() -> Rig:
    corners = np.array([[0.0, 0], [WIDTH, 0], [WIDTH, HEIGHT], [0, HEIGHT]])
    marks = {
        name: Mark.of_colour(np.divide(colour, 255), np.pi * _RADII[name] ** 2)
        for name, colour in _COLOURS.items()
    }
    return Rig(marks, TableHomography((WIDTH, HEIGHT), corners, corners * _METRES_PER_PIXEL))


def moving_marks() -> tuple[list[Any], Floats]:
    """Moving marks on a shaded table, with noise and a red speck. The hand is hidden at times."""
    rng = np.random.default_rng(0)
    phase = np.linspace(0, 2 * np.pi, FRAMES, endpoint=False)
    circle = np.column_stack([np.cos(phase), np.sin(phase)])
    truth = np.stack([[320, 240] + 190 * circle, [320, 240] - 110 * circle], axis=1)
    truth[::_HIDDEN_EVERY, 0] = np.nan
    light = np.linspace(0.8, 1.05, WIDTH)[:, None]
    images = []
    for index, places in enumerate(truth):
        large = np.full((HEIGHT * _OVERSAMPLING, WIDTH * _OVERSAMPLING, 3), 200, np.uint8)
        discs = [*zip(places, _RADII.values(), _COLOURS.values(), strict=True)]
        for place, radius, colour in [*discs, (np.array([40, 40]), 6, _COLOURS["object"])]:
            if np.isfinite(place).all():
                centre = np.rint(16 * ((place + 0.5) * _OVERSAMPLING - 0.5)).astype(int).tolist()
                cv2.circle(large, centre, 16 * radius * _OVERSAMPLING, colour, -1, shift=4)
        pixels = cv2.resize(large, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA) * light
        noisy = np.clip(pixels + rng.normal(0, 3, pixels.shape), 0, 255).astype(np.uint8)
        images.append(image_message(noisy, "rgb8", index / 30))
    return images, truth
