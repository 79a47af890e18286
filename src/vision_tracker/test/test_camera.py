from itertools import islice

import cv2
import numpy as np
import pytest

from ff_model.errors import InputError
from vision_tracker.camera.capture import device_frames, open_source
from vision_tracker.rig.homography import TableHomography
from vision_tracker.rig.lens import Lens
from vision_tracker.rig.rig import Mark, Rig
from vision_tracker.rig.rig_file import parse_rig, read_rig, rig_text

RIG = """format: 1
image_size: [640, 480]
marks:
  hand: {hue: 130, saturation: 0.8, value: 0.7, area: 300}
table:
  - {pixel: [0, 0], metres: [0.3, 0.2]}
  - {pixel: [400, 0], metres: [0.3, -0.2]}
  - {pixel: [400, 200], metres: [0.1, -0.2]}
  - {pixel: [0, 200], metres: [0.1, 0.2]}
"""


EXPOSURE, WARMTH = cv2.CAP_PROP_EXPOSURE, cv2.CAP_PROP_WB_TEMPERATURE
AUTOMATIC = {EXPOSURE: (cv2.CAP_PROP_AUTO_EXPOSURE, 3), WARMTH: (cv2.CAP_PROP_AUTO_WB, 1)}


class Device:
    """A camera whose automatics give a grey of 120, and whose settings show four frames late.

    Unless it is `honest`, it reports its defaults in automatic mode, as many do.
    """

    def __init__(self, honest=False, exposure=40, unlockable=None):
        self.light, self.unlockable = {EXPOSURE: exposure, WARMTH: 5600}, unlockable
        self.values = {cv2.CAP_PROP_FPS: 30} | dict(AUTOMATIC.values())
        self.values |= self.light if honest else {EXPOSURE: 250, WARMTH: 4000}
        self.queue = [None] * 4

    def get(self, name):
        return self.values[name]

    def set(self, name, value):
        if name != self.unlockable:
            self.values[name] = value
        return name != self.unlockable

    def grab(self):
        return self.read()[0]

    def read(self):
        bright, warm = (
            1 if self.values[switch] == on else self.values[name] / self.light[name]
            for name, (switch, on) in AUTOMATIC.items()
        )
        colour = 120 * (bright * np.array([1 / warm, 1, warm])) ** (1 / 2.2)
        self.queue.append(np.full((4, 4, 3), colour.clip(0, 255).round(), np.uint8))
        return True, self.queue.pop(0)


def later(frames):
    return list(islice(frames, 6))[-1][0, 0].tolist()


@pytest.mark.parametrize(
    ("honest", "exposure"), [(True, 40), (False, 40), (False, 3), (False, 320)]
)
def test_the_picture_is_locked_as_the_automatics_had_it(honest, exposure):
    device, warnings = Device(honest, exposure), []
    frames = device_frames(device, warnings.append)
    locked = later(frames)
    assert (locked, warnings) == (pytest.approx([120] * 3, abs=6), [])
    device.light = {EXPOSURE: 2 * exposure, WARMTH: 2800}
    blue, green, red = later(frames)
    assert blue < green < red < 130


@pytest.mark.parametrize(
    ("device", "name"),
    [
        (Device(unlockable=cv2.CAP_PROP_AUTO_WB), "white balance"),
        (Device(exposure=900), "exposure"),
    ],
)
def test_a_camera_that_cannot_lock_says_so_and_keeps_its_picture(device, name):
    warnings = []
    assert later(device_frames(device, warnings.append)) == pytest.approx([120] * 3, abs=6)
    assert [name in warning for warning in warnings] == [True]


@pytest.mark.parametrize(
    ("name", "cause"), [("absent.avi", "no camera or video"), ("junk.avi", "no frames")]
)
def test_a_bad_source_is_refused(tmp_path, name, cause):
    (tmp_path / "junk.avi").write_text("junk")
    with pytest.raises(InputError, match=cause):
        open_source(str(tmp_path / name), (640, 480), 30, print)


def test_a_rig_file_maps_pixels_to_the_table(tmp_path):
    (tmp_path / "rig.yaml").write_text("\ufeff" + RIG.replace("\n", "\r\n"))
    rig = read_rig(tmp_path / "rig.yaml")
    assert (rig.image_size, rig.marks["hand"].hue) == ((640, 480), 130)
    assert rig.places(np.array([[100, 50]]))[0] == pytest.approx([0.25, 0.1])
    assert not rig.table.mirrored


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("format: 1", "format: 3\nlights: 3", "newer release"),
        ("hue: 130", "hue: green", "mark hand, hue must have only numbers.*'green'"),
        ("[0.3, 0.2]", "[nan, 0.2]", "metres must be finite"),
        ("image_size: [640, 480]", "image_size:", "image_size is missing"),
        ("table:", "tabel:", "tabel is not one of format, marks"),
        ("saturation: 0.8", "saturation: 204", "mark hand, saturation must be from"),
        ("hue: 130, ", "", "hue is missing"),
        ("[0.1, 0.2]", "[0,1, 0,2]", "metres must be two numbers"),
        ("[0, 200]", "[200, 0]", "no three in a line"),
        ("[0.1, 0.2]", "[0.2, -0.4]", "not in the same order"),
        ("area:", "aera:", "aera is not one of"),
        ("  hand", "\thand", "line 4"),
    ],
)
def test_a_bad_rig_file_is_refused_with_its_cause(tmp_path, old, new, cause):
    (tmp_path / "rig.yaml").write_text(RIG.replace(old, new))
    with pytest.raises(InputError, match=cause):
        read_rig(tmp_path / "rig.yaml")


@pytest.mark.parametrize(
    "lens",
    [
        Lens("plumb_bob", (400, 0, 320, 0, 400, 240, 0, 0, 1), (-0.3, 0.1, 0.002, 0, 0)),
        Lens("equidistant", (400, 0, 320, 0, 400, 240, 0, 0, 1), (0.05, 0.01, 0, 0)),
    ],
)
def test_four_points_and_the_lens_map_the_whole_table_and_survive_the_file(lens):
    metres = np.mgrid[-0.3:0.3:7j, -0.2:0.2:5j].reshape(2, -1).T
    project = (cv2.fisheye if lens.model == "equidistant" else cv2).projectPoints
    points, matrix = np.c_[metres, np.zeros(35)][:, None], np.reshape(lens.matrix, (3, 3)) * 1.0
    pose = np.array([2.9, 0.1, 0]), np.array([0, 0, 0.5])
    pixels = project(points, *pose, matrix, np.array(lens.distortion))[0][:, 0]
    given = [6, 8, 26, 28]
    table = TableHomography((640, 480), pixels[given], metres[given], lens)
    rig = parse_rig(rig_text(Rig({"no": Mark(10, 1, 1, 50), "007": Mark(99, 1, 1, 50)}, table)))
    assert list(rig.marks) == ["no", "007"]
    assert np.abs(rig.places(pixels) - metres).max() < 1e-4
    assert np.isnan(rig.places(np.full((1, 2), np.nan))).all()
    pinhole = TableHomography((640, 480), pixels[given], metres[given])
    assert np.abs(pinhole.metres_at(pixels) - metres).max() > 0.01
    assert pinhole.with_lens_of(table).lens == lens
