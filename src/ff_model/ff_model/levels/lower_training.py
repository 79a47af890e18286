"""Training the lower level's weights, and the initial context of each segment."""

from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from ff_model.arrays import Flags, Floats, Integers
from ff_model.levels.demonstration import Demonstration, uses
from ff_model.levels.lower import Progress, closed_loop_inputs, error, segment_inputs
from ff_model.levels.schedule import Primitives
from ff_model.rnn.network import JordanWeights, RnnInputs
from ff_model.rnn.trainer import Trainer
from ff_model.settings import Settings

_RATE, _DECAY = 0.01, 0.02
# In half ranges. Starting each segment a little off teaches the network to return to its path.
_START_NOISE = 0.05
# Each lesson adds updates until they are ample. There are always enough for this many epochs.
_UPDATES_PER_LESSON, _AMPLE_UPDATES, _EPOCHS = 2000, 20_000, 1000
# A closed loop can turn chaotic. If the error is this great after this share of the training, it
# begins again with the rate divided by the next divisor.
_DIVERGED, _SETTLED_BY, _RATE_DIVISORS = 0.25, 0.2, (1, 4, 16)
# For fitting the initial contexts alone: from zero, and then again along the rollouts.
_CONTEXT_EPOCHS, _CONTEXT_RATE, _REFIT_RATES = 300, 0.03, (0.01, 0.005)


def fit(
    network: JordanWeights,
    lessons: Sequence[Demonstration],
    primitives: Primitives,
    settings: Settings,
    rng: np.random.Generator,
    progress: Progress,
    rate: float = _RATE,
) -> list[Demonstration]:
    """Train the network in place, on each segment in closed loop, at a peak learning `rate`.

    Returns the lessons with the initial context that was learned for each segment.
    """
    sequences, targets, learn_context = _training_set(network, lessons, primitives)
    for divisor in _RATE_DIVISORS:
        part, kept = network.active_part()
        trainer = Trainer(
            part,
            *_of_units(kept, part, sequences, targets),
            rng,
            decay=_DECAY,
            start_noise=_START_NOISE,
            learn_context=learn_context,
        )
        updates = min(_UPDATES_PER_LESSON * len(lessons), _AMPLE_UPDATES)
        updates = max(updates, round(_EPOCHS * trainer.updates_per_epoch))
        for done, loss in trainer.anneal(settings.lower_updates or updates, rate / divisor):
            progress(done, loss)
            if done > _SETTLED_BY and not loss < _DIVERGED and divisor != _RATE_DIVISORS[-1]:
                break
        else:
            break
    network.adopt(part, kept)
    return refit_along_rollouts(network, _with_contexts(lessons, trainer.contexts), primitives, rng)


def _training_set(
    network: JordanWeights, lessons: Sequence[Demonstration], primitives: Primitives
) -> tuple[list[RnnInputs], list[Floats], Flags]:
    """The inputs and targets of every segment, and whether its initial context is learned.

    A primitive with one use needs no initial context. The uses of the others are added again with
    a context of zero, so that they also run under a bias that is held by hand.
    """
    sequences, targets = _problem(network, lessons, primitives)
    counts = Counter(primitive for lesson in lessons for primitive in lesson.order)
    shared = [counts[use.segment.primitive] > 1 for use in uses(lessons)]
    plain, _ = _problem(network, [lesson.without_contexts() for lesson in lessons], primitives)
    sequences += compress(plain, shared)
    targets += list(compress(targets, shared))
    return sequences, targets, np.pad(shared, (0, sum(shared)))


def fit_initial_contexts(
    network: JordanWeights,
    lessons: Sequence[Demonstration],
    primitives: Primitives,
    rng: np.random.Generator,
) -> list[Demonstration]:
    """The lessons with the initial contexts from which a frozen network follows them best."""
    contexts = _fitted_contexts(
        network, *_problem(network, lessons, primitives), rng, _CONTEXT_RATE
    )
    return _with_contexts(lessons, contexts)


def refit_along_rollouts(
    network: JordanWeights,
    lessons: Sequence[Demonstration],
    primitives: Primitives,
    rng: np.random.Generator,
) -> list[Demonstration]:
    """Fit each initial context again from where the rollout arrives, so that misses do not add up.

    All segments then correct the same miss at once, which can overshoot. So the round with the
    least error is kept for each lesson.
    """
    latest, tries = list(lessons), []
    for rate in (*_REFIT_RATES, None):
        rollouts = _rollouts(network, latest, primitives)
        pairs = list(zip(latest, rollouts, strict=True))
        tries.append([(error(network, rollout, each.values), each) for each, rollout in pairs])
        if rate:
            sequences, targets = _problem(network, latest, primitives)
            arrivals = (rollout[part.start] for each, rollout in pairs for part in each.segments)
            for own, arrival in zip(sequences, arrivals, strict=True):
                own.observed[0, : len(arrival)] = arrival
            latest = _with_contexts(
                latest, _fitted_contexts(network, sequences, targets, rng, rate)
            )
    return [min(own, key=lambda pair: pair[0])[1] for own in zip(*tries, strict=True)]


def _rollouts(
    network: JordanWeights, lessons: Sequence[Demonstration], primitives: Primitives
) -> list[Floats]:
    """Each whole lesson in closed loop, with a row for each of its values."""
    starts = [each.bridged[0] for each in lessons]
    schedules = [primitives.schedule(each.chunks, each.initial_contexts) for each in lessons]
    runs = network.run(
        [closed_loop_inputs(network.sizes, *pair) for pair in zip(schedules, starts, strict=True)]
    )
    return [np.vstack([at, run[:, : len(at)]]) for at, run in zip(starts, runs, strict=True)]


def _fitted_contexts(
    network: JordanWeights,
    sequences: Sequence[RnnInputs],
    targets: Sequence[Floats],
    rng: np.random.Generator,
    rate: float,
) -> Floats:
    part, kept = network.active_part()
    trainer = Trainer(
        part, *_of_units(kept, part, sequences, targets), rng, learn_context=True, frozen=True
    )
    deque(trainer.anneal(round(_CONTEXT_EPOCHS * trainer.updates_per_epoch), rate), maxlen=0)
    return trainer.contexts


def _of_units(
    kept: Integers, part: JordanWeights, sequences: Sequence[RnnInputs], targets: Sequence[Floats]
) -> tuple[list[RnnInputs], list[Floats]]:
    own = [
        replace(d, observed=d.observed[:, kept], teacher_forcing=d.teacher_forcing[:, kept])
        for d in sequences
    ]
    return own, [each[:, kept[: part.sizes.visible]] for each in targets]


def _problem(
    network: JordanWeights, lessons: Sequence[Demonstration], primitives: Primitives
) -> tuple[list[RnnInputs], list[Floats]]:
    every = list(uses(lessons))
    # Even a channel that is missing must end where the next segment was taught to begin.
    targets = [np.vstack([use.targets[:-1], use.end]) for use in every]
    return [segment_inputs(network.sizes, primitives, use) for use in every], targets


def _with_contexts(lessons: Sequence[Demonstration], contexts: Floats) -> list[Demonstration]:
    parts = np.split(contexts, np.cumsum([len(lesson.segments) for lesson in lessons]))
    return [
        replace(lesson, initial_contexts=own) for lesson, own in zip(lessons, parts, strict=False)
    ]
