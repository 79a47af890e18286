"""The memory that `ffmodel export` needs for a bag of over 2 GB, whose images it must track."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.bag_making import write_bag

_SECONDS = 95
# A child's usage starts from its parent's, but the kernel's own high-water mark does not.
_EXPORT = """
import atexit, pathlib, sys
from ff_bringup.cli import main
atexit.register(lambda: sys.stderr.write(pathlib.Path("/proc/self/status").read_text()))
main()
"""


def run() -> dict[str, float]:
    """`ratio` is the bag's size over the whole process's peak memory."""
    with tempfile.TemporaryDirectory() as folder:
        bag = write_bag(Path(folder, "large"), _SECONDS, joints=7, images=True)
        size = sum(file.stat().st_size for file in bag.iterdir()) / 1e6
        began = time.monotonic()
        words = [sys.executable, "-c", _EXPORT, "export", str(bag)]
        export = subprocess.run(words, capture_output=True, text=True, check=True)
        seconds = time.monotonic() - began
    peak = int(export.stderr.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
    return {
        "bag_mb": round(size),
        "peak_memory_mb": round(peak),
        "seconds": round(seconds, 1),
        "channels": export.stdout.partition("\n")[0].count(","),
        "ratio": round(size / peak, 1),
    }
