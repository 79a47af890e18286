"""What a node's process must set before its libraries load. A node imports this first."""

import atexit
import gc
import os
import sys

_USUAL_THRESHOLDS = gc.get_threshold()

# If NumPy is loaded already, this is another program that imports a node, and it is left alone.
if "numpy" not in sys.modules:
    # A node's matrices are small, and on a busy machine BLAS's threads spin as they wait.
    for _variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[_variable] = "1"
    # The simulator draws without OpenGL.
    os.environ["MUJOCO_GL"] = "disable"
    # Imports leave little garbage, and looking for it takes a seventh of their time.
    gc.set_threshold(200_000)


def end_startup() -> None:
    """Call once the node has started. Garbage collection resumes, but skips what exists now."""
    gc.freeze()
    # What a frozen node holds would outlive Python, and ruckig's bindings would list it as leaked.
    atexit.register(gc.unfreeze)
    gc.set_threshold(*_USUAL_THRESHOLDS)
