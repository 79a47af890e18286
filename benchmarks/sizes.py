"""The training kernels against torch.nn.LSTM of like size, from small networks to large ones."""

from itertools import product
from typing import Any

from benchmarks.epoch import epoch_seconds
from ff_model.rnn.network import Sizes


def run() -> dict[str, Any]:
    """`ratio` is the least of the rows'."""
    rows = []
    for channels, hidden in product((2, 8, 128), (20, 64, 256)):
        seconds = epoch_seconds(Sizes(channels, 8, 4, hidden), rivals=("lstm",), rounds=10)
        ratio = round(seconds["lstm"] / seconds["ffmodel"], 1)
        us = round(1e6 * seconds["ffmodel"])
        rows.append({"channels": channels, "hidden": hidden, "epoch_us": us, "ratio": ratio})
    return {"rows": rows, "ratio": min(row["ratio"] for row in rows)}
