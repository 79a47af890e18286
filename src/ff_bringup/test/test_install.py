"""Each way to install, from the committed files and away from the checkout."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.install

CHECKOUT = Path(__file__).resolve().parents[3]


def run(*words, **options):
    # The ROS wheels point the loader at their own environment, which a new one must not inherit.
    inherited = ("LD_LIBRARY_PATH", "_ROS_WHEELS_BOOTSTRAP_COMPLETE", "AMENT_PREFIX_PATH")
    environment = {name: value for name, value in os.environ.items() if name not in inherited}
    subprocess.run([*map(str, words)], check=True, env=environment, **options)


def test_pip_installs_a_working_demo_from_git(tmp_path):
    run(sys.executable, "-m", "venv", "venv")
    run(
        "venv/bin/pip",
        "install",
        "-q",
        "-c",
        CHECKOUT / "constraints.txt",
        f"git+{CHECKOUT.as_uri()}",
    )
    run("venv/bin/ffmodel", "demo")
    assert (tmp_path / "ffmodel-demo" / "report.html").exists()


def test_colcon_builds_every_package_into_a_working_demo(tmp_path):
    run("git", "clone", "-q", CHECKOUT, "workspace")
    run(sys.executable, "-m", "colcon", "build", cwd="workspace")
    built = {path.name for path in (tmp_path / "workspace" / "install").iterdir() if path.is_dir()}
    assert built == {path.parent.name for path in CHECKOUT.glob("src/*/package.xml")}
    run(
        "bash",
        "-c",
        ". workspace/install/setup.bash && workspace/install/ff_bringup/bin/ffmodel demo",
    )
    assert (tmp_path / "ffmodel-demo" / "report.html").exists()
