"""Timing rivals on a noisy machine."""

import statistics
import timeit
from collections.abc import Callable, Mapping

_TURN_SECONDS = 0.02


def race(rivals: Mapping[str, Callable[[], object]], rounds: int = 60) -> dict[str, float]:
    """The median seconds of a call of each. They take turns, so that noise meets all alike."""
    calls = {}
    for name, rival in rivals.items():
        once = min(timeit.repeat(rival, number=1, repeat=5))
        calls[name] = max(1, round(_TURN_SECONDS / once))
    times: dict[str, list[float]] = {name: [] for name in rivals}
    for _ in range(rounds):
        for name, rival in rivals.items():
            times[name].append(timeit.timeit(rival, number=calls[name]) / calls[name])
    return {name: statistics.median(each) for name, each in times.items()}
