"""What the route for ROS users installs."""

import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path
from xml.etree import ElementTree

from packaging.requirements import Requirement

CHECKOUT = Path(__file__).resolve().parents[3]


def test_every_dependency_is_ours_or_a_key_that_rosdep_knows():
    manifests = [ElementTree.parse(path).getroot() for path in CHECKOUT.glob("src/*/package.xml")]
    keys = {each.text for root in manifests for each in root if each.tag.endswith("depend")}
    lines = (CHECKOUT / "packaging" / "rosdep-keys.txt").read_text().splitlines()
    checked = {line for line in lines if not line.startswith("#")}
    assert keys - {root.findtext("name") for root in manifests} == checked


def test_beside_ros_pip_keeps_its_numpy_and_replaces_the_coverage_that_breaks_numba():
    lines = subprocess.check_output(
        [sys.executable, "packaging/requirements.py"],
        cwd=CHECKOUT,
        env=os.environ | {"ROS_DISTRO": "jazzy"},
        text=True,
    ).splitlines()
    wanted = {each.name: each.specifier for each in map(Requirement, lines)}
    assert not [name for name in wanted if name.startswith("ros-")]
    assert (str(wanted["numpy"]), "7.4.4" in wanted["coverage"]) == (f"=={version('numpy')}", False)
