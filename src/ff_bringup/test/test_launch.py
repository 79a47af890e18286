"""Runs the launch_testing tests. Their own runner is used, as pytest 9 rejects their plugin."""

import importlib.util
import os
import sys
from pathlib import Path

import pytest

from harness import Command

pytestmark = pytest.mark.skipif(
    importlib.util.find_spec("launch_ros") is None,
    reason="launch_ros is not installed; test_up.py runs the same scenarios through ffmodel up",
)


@pytest.mark.parametrize("name", ["graph", "teach", "replay"])
def test_a_shipped_launch_file(name, demo, monkeypatch):
    here = Path(__file__).parent
    monkeypatch.setenv("PYTHONPATH", str(here), prepend=os.pathsep)
    runner = "import sys; from launch_testing.launch_test import main; sys.exit(main())"
    words = ["-c", runner, here / f"launch_{name}.py"]
    words += [f"model:={demo.model}"] if name == "graph" else []
    command = Command(*words, program=sys.executable).finish(timeout=300)
    assert command.code == 0, command.out + command.err
