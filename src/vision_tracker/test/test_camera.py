import cv2
import numpy as np
import pytest

from ff_model.errors import InputError
from vision_tracker.capture import open_source, watch
from vision_tracker.rig import Mark, Rig
from vision_tracker.rig_file import parse_rig, read_rig, rig_text
from vision_tracker.table_map import Lens, TableMap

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


class Device:
    """A camera that adapts at every frame for as long as it may, and then is unplugged."""

    def __init__(self, unlockable=None):
        self.values = {cv2.CAP_PROP_EXPOSURE: 0, cv2.CAP_PROP_WB_TEMPERATURE: 0}
        self.frames_left, self.unlockable = 40, unlockable

    def get(self, name):
        return self.values[name]

    def set(self, name, value):
        self.values[name] = 1 if name == self.unlockable else value
        return name != self.unlockable

    def grab(self):
        self.values[cv2.CAP_PROP_EXPOSURE] += self.values[cv2.CAP_PROP_AUTO_EXPOSURE] != 1
        self.values[cv2.CAP_PROP_WB_TEMPERATURE] += self.values[cv2.CAP_PROP_AUTO_WB] != 0
        self.frames_left -= 1
        return self.frames_left >= 0

    def read(self):
        seen = self.grab()
        look = self.values[cv2.CAP_PROP_EXPOSURE], self.values[cv2.CAP_PROP_WB_TEMPERATURE]
        return seen, look if seen else None

    def release(self):
        self.frames_left = 0


def test_exposure_and_white_balance_adapt_and_are_then_locked():
    warnings = []
    assert (list(watch(Device(), warnings.append)), warnings) == ([(30, 30)] * 10, [])


def test_a_camera_that_cannot_lock_says_so_and_still_gives_frames():
    warnings = []
    assert len(list(watch(Device(cv2.CAP_PROP_AUTO_WB), warnings.append))) == 10
    assert ["white balance" in warning for warning in warnings] == [True]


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
        ("format: 1", "format: 2", "newer release"),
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
    table = TableMap((640, 480), pixels[given], metres[given], lens)
    rig = parse_rig(rig_text(Rig({"no": Mark(10, 1, 1, 50), "007": Mark(99, 1, 1, 50)}, table)))
    assert list(rig.marks) == ["no", "007"]
    assert np.abs(rig.places(pixels) - metres).max() < 1e-4
    assert np.isnan(rig.places(np.full((1, 2), np.nan))).all()
    pinhole = TableMap((640, 480), pixels[given], metres[given])
    assert np.abs(pinhole.metres_at(pixels) - metres).max() > 0.01
    assert pinhole.with_lens_of(table).lens == lens
