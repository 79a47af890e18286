"""The same kernels once more, with tiles of one row, for what runs on a single sequence.

A tile of 8 rows costs twice as much, however few are in use. `vector`, `kernels`, `network` and
`regression` import each other by relative names, so this module can stand in as their package.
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
