import numpy as np

from ff_description.scene import Scene
from ff_experiments.tasks.paper_task import SEQUENCES, plan_lesson


def test_takes_vary_in_path_and_timing_but_go_smoothly_from_home_to_home():
    scene, rng = Scene.load(), np.random.default_rng(0)
    for sequence in SEQUENCES.values():
        first, second = (plan_lesson(sequence, scene, rng) for _ in range(2))
        assert [name for _, _, name in first.labels] == sequence.split()
        assert first.labels != second.labels
        assert not np.allclose(first.points[-1], second.points[-1])
        assert np.abs(first.points[[0, -1]] - scene.home).max() < 0.006
        assert np.linalg.norm(np.diff(first.points, axis=0), axis=1).max() < 0.006
