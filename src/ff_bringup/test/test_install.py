"""Each way to install, from the committed files and away from the checkout."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

pytestmark = pytest.mark.install

CHECKOUT = Path(__file__).resolve().parents[3]


def run(*words, **options):
    # The ROS wheels point the loader at their own environment, which a new one must not inherit.
    inherited = ("LD_LIBRARY_PATH", "_ROS_WHEELS_BOOTSTRAP_COMPLETE", "AMENT_PREFIX_PATH")
    environment = {name: value for name, value in os.environ.items() if name not in inherited}
    subprocess.run([*map(str, words)], check=True, env=environment, **options)


def pip_install(venv):
    run(sys.executable, "-m", "venv", venv)
    pinned = ("-c", CHECKOUT / "constraints.txt")
    run(venv / "bin" / "pip", "install", "-q", *pinned, f"git+{CHECKOUT.as_uri()}")
    return venv


def colcon_build(workspace):
    run("git", "clone", "-q", CHECKOUT, workspace)
    run(sys.executable, "-m", "colcon", "build", cwd=workspace)
    return workspace / "install"


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    """The finished future of each build. They run at once, as each leaves a core idle at times."""
    folder = tmp_path_factory.mktemp("builds")
    with ThreadPoolExecutor() as pool:
        return {
            "pip": pool.submit(pip_install, folder / "venv"),
            "colcon": pool.submit(colcon_build, folder / "workspace"),
        }


def lend_compiled_kernels(install):
    """Spare colcon's install the compiling. numba uses only those whose source is the same."""
    for cached in CHECKOUT.glob("src/*/**/__pycache__/*.nb[ci]"):
        package, *inside = cached.relative_to(CHECKOUT / "src").parts
        for site in (install / package).glob("lib/python*/site-packages"):
            site.joinpath(*inside).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(cached, site.joinpath(*inside))


def test_pip_installs_a_working_demo_from_git(builds):
    run(builds["pip"].result() / "bin" / "ffmodel", "demo")
    assert Path("ffmodel-demo", "report.html").exists()


def test_colcon_builds_every_package_into_a_working_demo(builds):
    install = builds["colcon"].result()
    built = {path.name for path in install.iterdir() if path.is_dir()}
    assert built == {path.parent.name for path in CHECKOUT.glob("src/*/package.xml")}
    lend_compiled_kernels(install)
    run("bash", "-c", f". {install}/setup.bash && {install}/ff_bringup/bin/ffmodel demo")
    assert Path("ffmodel-demo", "report.html").exists()
