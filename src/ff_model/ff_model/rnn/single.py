"""The regression kernel compiled a second time, with tiles of one row, for a single sequence.

A tile of 8 rows costs the same however few are in use: the paper's recall takes 180 µs a step with
those, and 40 µs with these. `vector`, `kernels`, `network` and `regression` import each other by
relative names, so this module can stand in as their package, and no source is written twice.
"""

import importlib
from typing import TYPE_CHECKING

import ff_model.rnn

__path__ = ff_model.rnn.__path__
__all__ = ["Regression"]

if TYPE_CHECKING:
    from ff_model.rnn.regression import Regression
else:
    Regression = importlib.import_module(f"{__name__}.regression").Regression
