"""The lower level: a forward model of the sensory-motor flow, steered by the parametric bias.

It departs from the paper in three ways. It predicts a change, scaled by the chunk's pace, so one
primitive serves for short and long uses. Its context is set anew when a chunk starts, so
primitives run in any order, each use in its own manner. And it sees the chunk's phase beside the
bias, so takes of unequal length align. With no inputs for the phase, it runs as the paper's does.
"""

from collections import Counter, deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from ff_model.arrays import Flags, Floats, Integers
from ff_model.levels.demonstration import Demonstration, SegmentInstance, paper_error, uses
from ff_model.levels.schedule import Chunk, Primitives, Schedule
from ff_model.rnn.network import JordanWeights, RnnInputs, Sizes
from ff_model.rnn.trainer import Trainer
from ff_model.rnn.vector import round_up
from ff_model.settings import Settings

Progress = Callable[[float, float], None]
"""Called with the share of the training that is done, and its error."""

_RATE = 0.01
_DECAY = 0.02
_START_NOISE = 0.05
_CONTEXT_GAIN = 0.3
_UPDATES_PER_LESSON, _AMPLE_UPDATES, _EPOCHS = 2000, 20_000, 1000
_CONTEXT_EPOCHS, _CONTEXT_RATE = 300, 0.03
# A closed loop can turn chaotic. If the error is this great so far into the training, it begins
# again with the rate divided by the next of the cautions.
_DIVERGED, _SETTLED_BY, _CAUTIONS = 0.25, 0.2, (1, 4, 16)
_JOINING_RATES = (0.01, 0.005)


def closed_loop_inputs(sizes: Sizes, schedule: Schedule, start: Floats) -> RnnInputs:
    """The inputs of a closed-loop run from `start`, which may leave the context out."""
    observed, teacher_forcing = np.zeros((2, len(schedule), sizes.state), np.float32)
    observed[0, : len(start)] = start
    teacher_forcing[0] = 1
    phase_inputs = sizes.bias - schedule.bias.shape[1]
    if phase_inputs == 0:
        return RnnInputs(observed, teacher_forcing, schedule.bias, np.ones(len(schedule)))
    new_chunk = schedule.phase == 0
    teacher_forcing[new_chunk, sizes.visible :] = 1
    observed[new_chunk, sizes.visible :] = (
        schedule.initial_context[new_chunk] if schedule.initial_context.size else 0
    )
    cosines = np.cos(np.pi * np.outer(schedule.phase, np.arange(1, phase_inputs + 1)))
    return RnnInputs(
        observed, teacher_forcing, np.hstack([schedule.bias, cosines]), schedule.time_scale_factor
    )


def roll_out(network: JordanWeights, schedule: Schedule, start: Floats) -> Floats:
    """The state after each step of the schedule, (steps, state)."""
    return network.run([closed_loop_inputs(network.sizes, schedule, start)])[0]


def new_network(
    lessons: Sequence[Demonstration],
    primitives: Primitives,
    settings: Settings,
    time_scale: float,
    generated: Flags,
) -> JordanWeights:
    """A network with the size that the lessons ask for, and weights of zero.

    It moves only the channels that are `generated`.
    """
    count, width = primitives.codes.shape
    visible, context = lessons[0].values.shape[1], settings.lower_context
    # A segment that changes its direction often, as a rhythm does, needs a finer clock.
    turns = np.quantile([use.segment.duration for use in uses(lessons)], 0.9) / time_scale
    phase_inputs = int(np.clip(round_up(int(turns), 4), 4, 32))
    # Many channels move together, and need no more units than some dozens do.
    wanted = 8 + min(int(generated.sum()), 48) + 2 * count + 4 * phase_inputs
    hidden = settings.lower_hidden or min(192, round_up(wanted, 16))
    return JordanWeights(
        Sizes(visible, context, width + phase_inputs, hidden),
        carry=np.ones(visible + context),
        gain=np.append(
            _largest_step(lessons, generated) * generated, np.full(context, _CONTEXT_GAIN)
        ),
    )


def widen_output_range(network: JordanWeights, lessons: Sequence[Demonstration]) -> None:
    """Let a network take the steps that these lessons need. Its small steps stay as they are."""
    visible = np.flatnonzero(network.generates)
    factor = np.maximum(
        1, _largest_step(lessons, network.generates) / network.units.gain[0, visible]
    )
    network.units.gain[0, visible] *= factor
    network.weights.from_hidden[:, visible] /= factor
    network.weights.output_offset[:, visible] /= factor


def _largest_step(lessons: Sequence[Demonstration], generated: Flags) -> float:
    """Twice a brisk step leaves room to correct an error on the way."""
    changes = np.vstack([np.diff(lesson.bridged, axis=0) for lesson in lessons])
    changes = np.abs(changes[:, generated]).max(axis=1)
    return float(np.max([2 * changes @ changes / changes.sum(), 1.2 * np.quantile(changes, 0.999)]))


def fit(
    network: JordanWeights,
    lessons: Sequence[Demonstration],
    primitives: Primitives,
    settings: Settings,
    rng: np.random.Generator,
    progress: Progress,
    rate: float = _RATE,
) -> list[Demonstration]:
    """Train the network on each segment in closed loop. Returns the lessons with their manners."""
    sequences, targets = _problem(network, lessons, primitives)
    # A primitive with one use needs no manner. The others also learn to do without, as under a
    # bias that is held by hand.
    counts = Counter(primitive for lesson in lessons for primitive in lesson.order)
    shared = [counts[use.segment.primitive] > 1 for use in uses(lessons)]
    plain, _ = _problem(
        network, [replace(e, initial_contexts=0 * e.initial_contexts) for e in lessons], primitives
    )
    sequences += compress(plain, shared)
    targets += list(compress(targets, shared))
    own = np.pad(shared, (0, sum(shared)))
    (_, kept), first = network.active_part(), network.weights.flat.copy()
    for caution in _CAUTIONS:
        network.weights.flat[:] = first
        part, _ = network.active_part()
        trainer = Trainer(
            part,
            *_of_units(kept, part, sequences, targets),
            rng,
            decay=_DECAY,
            start_noise=_START_NOISE,
            learn_context=own,
        )
        updates = min(_UPDATES_PER_LESSON * len(lessons), _AMPLE_UPDATES)
        updates = max(updates, round(_EPOCHS * trainer.updates_per_epoch))
        for done, loss in trainer.anneal(settings.lower_updates or updates, rate / caution):
            progress(done, loss)
            if done > _SETTLED_BY and not loss < _DIVERGED and caution != _CAUTIONS[-1]:
                break
        else:
            break
    network.adopt(part, kept)
    return refit_along_rollouts(network, _with_contexts(lessons, trainer.contexts), primitives, rng)


def fit_initial_contexts(
    network: JordanWeights,
    lessons: Sequence[Demonstration],
    primitives: Primitives,
    rng: np.random.Generator,
) -> list[Demonstration]:
    """The lessons with the manners in which a frozen network comes closest to each segment."""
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
    """Fit each manner again from where the rollout arrives, so that small misses do not add up.

    All segments then mend the same miss at once, which can overshoot, so a lesson's best is kept.
    """
    latest, tries = list(lessons), []
    for rate in (*_JOINING_RATES, None):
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


def error(network: JordanWeights, values: Floats, taught: Floats) -> float:
    """`paper_error` over the channels that a network generates."""
    generated = np.flatnonzero(network.generates)
    return paper_error(values[:, generated], taught[:, generated])


def segment_inputs(sizes: Sizes, primitives: Primitives, use: SegmentInstance) -> RnnInputs:
    """The inputs that run one segment from its own start."""
    chunk = Chunk(use.segment.primitive, use.segment.duration)
    return closed_loop_inputs(
        sizes, primitives.schedule([chunk], use.initial_context[None]), use.start
    )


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
