"""The lower level: a forward model of the sensory-motor flow, steered by the parametric bias.

It departs from the paper in three ways. It predicts a change, times the chunk's time scale factor,
so one primitive serves for short and long uses. Its context is set anew when a chunk starts, so
primitives run in any order, and each use keeps its detail. And it sees the chunk's phase beside the
bias, so takes of unequal length align. With no inputs for the phase, it runs as the paper's does.
"""

from collections.abc import Callable, Sequence

import numpy as np

from ff_model.arrays import Flags, Floats
from ff_model.levels.demonstration import Demonstration, SegmentInstance, paper_error, uses
from ff_model.levels.schedule import Chunk, Primitives, Schedule
from ff_model.rnn.network import JordanWeights, RnnInputs, Sizes
from ff_model.rnn.vector import round_up
from ff_model.settings import Settings

Progress = Callable[[float, float], None]
"""Called with the share of the training that is done, and its error."""

# The most that a context unit changes in a step.
_CONTEXT_GAIN = 0.3
# In half ranges: how far a channel may drift over a segment, unless its own steps need more.
_CALM_REACH = 16


def quiet(done: float, error: float) -> None:
    """Show no progress."""


def closed_loop_inputs(sizes: Sizes, schedule: Schedule, start: Floats) -> RnnInputs:
    """The inputs of a closed-loop run from a scaled `start`, which may leave the context out."""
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
    """A network of the size that the lessons need, with weights of zero.

    `time_scale` is for how many steps the motion keeps its direction. The network moves only the
    channels that `generated` flags.
    """
    count, width = primitives.codes.shape
    visible, context = lessons[0].values.shape[1], settings.lower_context
    # A segment that changes its direction often, as a rhythm does, needs more inputs for its phase.
    turns = np.quantile([use.segment.duration for use in uses(lessons)], 0.9) / time_scale
    phase_inputs = int(np.clip(round_up(int(turns), 4), 4, 32))
    # Many channels move together, so those beyond 48 add no hidden units.
    wanted = 8 + min(int(generated.sum()), 48) + 2 * count + 4 * phase_inputs
    hidden = settings.lower_hidden or min(192, round_up(wanted, 16))
    return JordanWeights(
        Sizes(visible, context, width + phase_inputs, hidden),
        carry=np.ones(visible + context),
        gain=np.append(_gains(lessons, generated) * generated, np.full(context, _CONTEXT_GAIN)),
    )


def widen_output_range(network: JordanWeights, lessons: Sequence[Demonstration]) -> None:
    """Let a network take the steps that these lessons need. Its small steps stay as they are."""
    visible = np.flatnonzero(network.generates)
    factor = np.maximum(
        1, _gains(lessons, network.generates)[visible] / network.units.gain[0, visible]
    )
    network.units.gain[0, visible] *= factor
    network.weights.from_hidden[:, visible] /= factor
    network.weights.output_offset[:, visible] /= factor


def _gains(lessons: Sequence[Demonstration], generated: Flags) -> Floats:
    """The largest step of each channel. All share one, unless a calm one could drift far with it.

    In a wide log, one channel that jumps would let all the others leave their range within a
    segment, which saturates the hidden units, and training would diverge.
    """
    own = np.max([np.abs(np.diff(each.bridged, axis=0)).max(axis=0) for each in lessons], axis=0)
    calm = _CALM_REACH / max(use.segment.duration for use in uses(lessons))
    return np.minimum(_largest_step(lessons, generated), np.maximum(2 * own, calm))


def _largest_step(lessons: Sequence[Demonstration], generated: Flags) -> float:
    """The largest scaled change to allow: twice a brisk one, to leave room for corrections."""
    changes = np.vstack([np.diff(lesson.bridged, axis=0) for lesson in lessons])
    changes = np.abs(changes[:, generated]).max(axis=1)
    return float(np.max([2 * changes @ changes / changes.sum(), 1.2 * np.quantile(changes, 0.999)]))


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
