import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import ff_model

MANUAL = Path(__file__).resolve().parents[3] / "docs" / "python.md"


def test_the_manuals_examples_run_without_ros(tmp_path):
    examples = re.findall(r"```python\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)
    checks = [
        "assert np.abs(rollout - wave.values).max() < 0.1",
        "assert policy.status == 'succeeded' and abs(observation['hand_y'] + 0.2) < 0.005",
        "assert loss < 0.1",
        "import sys; assert 'rclpy' not in sys.modules",
    ]
    subprocess.run([sys.executable, "-c", "\n".join(examples + checks)], cwd=tmp_path, check=True)


def test_a_list_becomes_one_channel_with_infinities_missing():
    recording = ff_model.Recording.of("a", [1, np.inf, 3])
    assert recording.channels == ("channel1",)
    np.testing.assert_array_equal(recording.values, [[1], [np.nan], [3]])


@pytest.mark.parametrize(
    ("values", "options", "cause"),
    [
        (np.zeros((2, 3, 4)), {}, "must be"),
        ([1, 2], {"rate": 0}, "over 0 Hz"),
        ([[1, 2]], {"channels": ["x", "x"]}, "2 different names"),
    ],
)
def test_a_bad_array_is_refused(values, options, cause):
    with pytest.raises(ff_model.InputError, match=cause):
        ff_model.Recording.of("a", values, **options)
