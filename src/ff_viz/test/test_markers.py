from dataclasses import replace

import numpy as np
import pytest
from visualization_msgs.msg import Marker

from ff_model.data.recording import Recording
from ff_model.learning.training import train
from ff_model.settings import Settings
from ff_viz.live.snapshot import HAND, Snapshot, Trajectory
from ff_viz.rviz.markers import draw_markers
from ff_viz.table.state import TableState


@pytest.fixture(scope="module")
def snapshot():
    wave = np.cos(np.linspace([0, 0], [4 * np.pi, 4 * np.pi], 80))
    lesson = Recording("wave", 10.0, tuple(HAND), wave)
    model = train([lesson], Settings(lower_updates=10, higher_updates=10))
    gap = np.array([[0, 0], [np.nan, np.nan], [0.1, 0.1]])
    trajectory = Trajectory("", gap, np.array([0, -1, 1]), model.primitives.codes[[0, 0, 1]])
    return Snapshot(model, model.channels, 10.0, 3, trajectory, trajectory, np.zeros(3), trajectory)


def test_rviz2_can_draw_any_name_and_a_path_with_a_gap(snapshot):
    snapshot = replace(snapshot, performing=True, behaviour="café 挥\n" + "x" * 99, primitive="p1")
    markers = draw_markers(snapshot, TableState())
    texts = [each for each in markers if each.type == Marker.TEXT_VIEW_FACING]
    assert f"Performing cafe ??{'x' * 16}...: p1" in [each.text for each in texts]
    assert all(0 < each.scale.x < each.scale.z for each in texts)
    paths = {each.ns: [(point.x, point.y) for point in each.points] for each in markers}
    assert paths["past"] == paths["plan"] == [(0, 0), (0.1, 0.1)]


def test_a_strange_motion_is_not_named(snapshot):
    snapshot = replace(snapshot, behaviour="wave", primitive="p1")
    assert snapshot.headline == "Looks like wave: p1"
    assert "wave" not in replace(snapshot, surprise=np.ones(3)).headline
