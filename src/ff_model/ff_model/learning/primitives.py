"""Giving the primitives of some lessons their names, codes and typical durations."""

import math
from collections.abc import Sequence
from itertools import count, islice

import numpy as np

from ff_model.errors import InputError
from ff_model.levels.demonstration import Demonstration, uses
from ff_model.levels.schedule import Primitives, spread_codes
from ff_model.settings import Settings

_DEFAULT_BIAS_UNITS = 4
_NONE = Primitives((), np.empty((0, 0)), np.empty(0), np.empty((0, 0)))


def primitives_of(
    lessons: Sequence[Demonstration],
    settings: Settings,
    rng: np.random.Generator,
    known: Primitives = _NONE,
) -> Primitives:
    """The known primitives and the lessons' others, each with a name, a code and its median use."""
    total = max(len(known.names), 1 + max(max(lesson.order) for lesson in lessons))
    needed = math.ceil(math.log2(total))
    if not known.names and settings.lower_bias and settings.lower_bias < needed:
        raise InputError(f"The {total} primitives found need a lower_bias of at least {needed}.")
    width = max(known.codes.shape[1] or settings.lower_bias or _DEFAULT_BIAS_UNITS, needed)
    medians = []
    for primitive in range(len(known.names), total):
        own = sorted(uses(lessons, primitive), key=lambda use: use.segment.duration)
        medians.append(own[len(own) // 2])
    return Primitives(
        names=(*known.names, *free_names(known.names, len(medians))),
        codes=spread_codes(total, width, known.codes, rng),
        durations=np.array([*known.durations, *(use.segment.duration for use in medians)], float),
        starts=np.array([*known.starts, *(use.start for use in medians)], float),
        programs=known.programs,
    )


def free_names(taken: Sequence[str], wanted: int) -> list[str]:
    """Numbered names for new primitives."""
    names = (f"p{number}" for number in count(len(taken) + 1))
    return list(islice((name for name in names if name not in taken), wanted))
