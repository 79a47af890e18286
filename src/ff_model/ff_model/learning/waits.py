"""Telling the user of the waits that a model has shortened."""

import logging
from collections.abc import Sequence

from ff_model.data.recording import Recording
from ff_model.data.stillness import shortened_waits
from ff_model.model import Model
from ff_model.segmentation.settings import SEGMENTATION

_TAKES_TRIED = 10


def tell_of_waits(model: Model, takes: Sequence[Recording]) -> None:
    """Log a warning for each behaviour that was taught with a wait which it does not keep."""
    by_name: dict[str, list[Recording]] = {}
    for take in takes:
        by_name.setdefault(take.name, []).append(take)
    for name, own in by_name.items():
        for take in own[:: 1 + len(own) // _TAKES_TRIED]:
            if waits := shortened_waits(take, model.segmenter.non_idle_steps(model.scaled(take))):
                start, skipped = max(waits, key=lambda wait: wait[1])
                logging.getLogger(__name__).warning(
                    "%s: the wait from %.4g s on in %s is shortened by %.3g s%s. Waits of up to "
                    "%g s are kept. For a longer one, teach the two parts as two behaviours.",
                    name,
                    start,
                    take,
                    skipped,
                    f", as are {len(waits) - 1} more" * (len(waits) > 1),
                    SEGMENTATION.long_idle_seconds,
                )
                break
