import os
import subprocess
import sys

# No file may grow, as on a full disk. One kernel is called by Python, and one by another kernel.
SCRIPT = """
import resource
from ff_model.rnn.compiled import kernel

resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

@kernel
def double(x):
    return 2 * x

@kernel
def double_and_add(x):
    return double(x) + 1

print(double_and_add(20))
"""


def test_kernels_run_when_the_disk_has_no_room_for_their_cache(tmp_path):
    script, cache = tmp_path / "script.py", tmp_path / "cache"
    script.write_text(SCRIPT)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    run = subprocess.run([sys.executable, script], env=environment, capture_output=True, text=True)
    assert (run.stdout, run.stderr) == ("41\n", "")
    assert not list(cache.rglob("*.nbc"))
