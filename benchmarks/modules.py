"""The two torch modules, forward and backward, against torch.nn.LSTM of like size."""

from collections.abc import Callable
from itertools import product
from typing import Any

import torch

from benchmarks.timing import race
from cpg_controller.nn import CTRNN
from ff_model.nn import JordanNetwork

_STEPS, _CHANNELS, _CONTEXT, _BIAS = 100, 8, 8, 4


def run() -> dict[str, Any]:
    """`ratio` is the least of the rows'."""
    torch.set_num_threads(1)
    rows: list[dict[str, Any]] = []
    for units, batch in product((20, 256), (1, 8, 256)):
        seconds = race(_passes(units, batch), rounds=10)
        lstm = seconds.pop("lstm")
        rows += [
            {"module": name, "units": units, "batch": batch}
            | {"us": round(1e6 * own), "ratio": round(lstm / own, 1)}
            for name, own in seconds.items()
        ]
    return {"rows": rows, "ratio": min(row["ratio"] for row in rows)}


def _passes(units: int, batch: int) -> dict[str, Callable[[], object]]:
    jordan = JordanNetwork.random(_CHANNELS, _CONTEXT, _BIAS, units)
    ctrnn, head = CTRNN.random(units, _BIAS), torch.nn.Linear(units, _CHANNELS)
    lstm = torch.nn.LSTM(_CHANNELS + _BIAS, units, batch_first=True)
    start, inputs = torch.randn(batch, _CHANNELS + _CONTEXT), torch.randn(batch, _STEPS, _BIAS)
    wide = torch.randn(batch, _STEPS, _CHANNELS + _BIAS)
    return {
        "JordanNetwork": lambda: jordan(start, inputs).sum().backward(),
        "CTRNN": lambda: ctrnn(inputs).sum().backward(),
        "lstm": lambda: head(lstm(wide)[0]).sum().backward(),
    }
