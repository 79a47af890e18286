"""Keeps a node's linear algebra on one thread. A node imports this before NumPy.

Its matrices are small, and on a busy machine BLAS's threads spin while they wait for each other.
"""

import os
import sys

# The libraries read these as they load. A program that has NumPy already is not a node.
if "numpy" not in sys.modules:
    for _variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[_variable] = "1"
