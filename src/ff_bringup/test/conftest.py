import os
from pathlib import Path

import pytest

from harness import Command, isolated


@pytest.fixture(autouse=True)
def own_domain(monkeypatch, tmp_path):
    for name, value in isolated().items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The finished demo. `folder` has its bags and its model."""
    folder = tmp_path_factory.mktemp("demo")
    command = Command("demo", "--out", folder, env=os.environ | isolated()).finish(timeout=300)
    assert command.code == 0, command.err
    command.folder, command.model = folder, folder / "model.npz"
    return command


@pytest.fixture(scope="session")
def data():
    """The public recordings, which are not part of the project."""
    folder = Path(__file__).resolve().parents[4] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public recordings are not in ../shared/data")
    return folder
