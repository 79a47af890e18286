from dataclasses import replace

import numpy as np
import pytest

from ff_description.collision import Workspace
from ff_description.robot import load_robot
from ff_description.scene import Scene, upright
from ff_model.data.recording import Recording
from ff_teaching.motion.replay import require_clear, touched_things
from ff_teaching.motion.travel import RefusedError

CHAIN, SCENE = load_robot("arm").chain, Scene.load("puck")
LOW = Workspace(CHAIN).solver.reach(np.array([0.24, 0, 0.015]), np.zeros(4))
SWEEP = LOW + np.outer([-0.5, 0.5], [1, 0, 0, 0])


def check(recorded, now, scene=SCENE):
    """Check a sweep of two rows, with the puck at `recorded`, among the things that lie `now`."""
    channels = (*CHAIN.names, *["object_x", "object_y"][: len(recorded)])
    recording = Recording("sweep", 1.0, channels, np.hstack([SWEEP, [recorded] * 2]), CHAIN.names)
    space = Workspace(CHAIN, scene)
    space.see(now)
    require_clear(space, recording, touched_things(Workspace(CHAIN, scene), recording, space))


@pytest.mark.parametrize("recorded", [(0.24, 0), ()], ids=["touched then", "not tracked then"])
def test_a_replay_may_touch_what_its_recording_may_have(recorded):
    check(recorded, {"object": (0.24, 0.03)})
    wall = replace(SCENE.thing(), name="wall", pose=upright([0.24, 0, 0.015]))
    with pytest.raises(RefusedError, match="wall is in the arm's way"):
        check(recorded, {}, replace(SCENE, obstacles={"wall": wall}))


@pytest.mark.parametrize(("recorded", "name"), [((0.4, 0.2), "object"), ((0.24, 0), "mug")])
def test_a_replay_that_would_hit_another_thing_is_refused(recorded, name):
    check(recorded, {name: (0.4, 0)})
    with pytest.raises(RefusedError, match=f"{name} is in the arm's way"):
        check(recorded, {name: (0.24, 0.03)})
