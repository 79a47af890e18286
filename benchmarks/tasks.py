"""Task success on Meta-World, beside five peers."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

_ROOT = Path(__file__).resolve().parents[1]
_ENVIRONMENT = ".venv-metaworld"


def run() -> dict[str, Any]:
    """Each condition's success for each method, on all cores. It installs Meta-World once."""
    subprocess.run(
        ["make", "-s", f"{_ENVIRONMENT}/.installed"], cwd=_ROOT, stdout=sys.stderr, check=True
    )
    sources = os.pathsep.join(str(_ROOT / "src" / name) for name in ("ff_model", "ff_description"))
    # numba's cache holds for one environment only.
    own = {
        "PYTHONPATH": sources,
        "NUMBA_CACHE_DIR": str(_ROOT / _ENVIRONMENT / "numba"),
        "MUJOCO_GL": "disable",
    }
    command = [
        str(_ROOT / _ENVIRONMENT / "bin" / "python"),
        "-W",
        "ignore",
        "-m",
        "benchmarks.meta_world.trials",
    ]
    printed = subprocess.run(
        command, cwd=_ROOT, env=os.environ | own, stdout=subprocess.PIPE, check=True
    )
    return {"rows": json.loads(printed.stdout)}
