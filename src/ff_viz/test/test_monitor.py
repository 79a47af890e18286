from unittest.mock import MagicMock

import numpy as np

from ff_viz.live.snapshot import CpgStates, Snapshot, Trajectory
from ff_viz.monitor.actions import Actions
from ff_viz.plots.monitor_panels import PANELS


def test_a_dry_run_whose_result_is_late_does_not_disturb_the_next_goal():
    link = MagicMock(run=lambda job: job())
    result = link.client.start_performing.return_value.get_result_async.return_value
    actions = Actions(link)
    actions.perform(behaviour="wave", dry_run=True)
    (on_dry_result,) = result.add_done_callback.call_args.args
    actions.perform(behaviour="tap")
    on_dry_result(MagicMock())
    assert actions.goal.behaviour == "tap"
    link.say.assert_called_with("")


def test_the_panels_put_now_at_zero_and_leave_a_gap_between_two_programs():
    past = Trajectory.unknown(steps=21, channels=16, units=0)
    past.values[:] = np.arange(21)[:, None]
    cpg = CpgStates(np.array([-2, -1.9, -0.1, 0]), np.array([[0], [0], [1], [1]]))
    snapshot = Snapshot(
        model=None,
        channels=tuple("abcdefghijklmnop"),
        rate=10.0,
        step=50,
        recalled=past,
        intended=past,
        surprise=np.zeros(21),
        future=past.take(slice(0)),
        cpg=cpg,
    )
    channels, units = (panel for make in PANELS for panel in make(snapshot))
    assert channels.title == "Channels; 2 more"
    assert channels.lines[0].seconds[[0, -1]].tolist() == [-2, 0]
    assert channels.limits[0] <= 0 < 20 < channels.limits[1]
    np.testing.assert_equal(units.raster.values[[0, 20, -1], 0], [-1, np.nan, 1])
