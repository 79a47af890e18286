"""A Jordan network, and sequences packed for its kernels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ff_model.arrays import Flags, Floats, Integers
from ff_model.reprs import brief
from ff_model.rnn.compiled import specialised

from . import kernels
from .kernels import Deltas, Inputs, Trace, Transposed, Units, Weights
from .vector import LANES, ROWS, matrix, round_up


class Sizes(NamedTuple):
    """The number of units of each kind."""

    visible: int
    context: int
    bias: int
    hidden: int

    @property
    def state(self) -> int:
        return self.visible + self.context

    @property
    def shapes(self) -> dict[str, tuple[int, int]]:
        """The shape of each of the weights, without padding."""
        return {
            "from_state": (self.state, self.hidden),
            "from_bias": (self.bias, self.hidden),
            "from_hidden": (self.hidden, self.state),
            "hidden_offset": (1, self.hidden),
            "output_offset": (1, self.state),
        }


@dataclass(frozen=True)
class RnnInputs:
    """One sequence of inputs. See `ff_model.rnn.kernels` for the equations.

    Attributes:
        observed: (steps, state). Where it is NaN, the network uses its own prediction.
        teacher_forcing: (steps, state), from 0 for the prediction to 1 for the observation.
        bias: (steps, bias units).
        time_scale_factor: (steps,), by which each predicted change is multiplied.
    """

    observed: Floats
    teacher_forcing: Floats
    bias: Floats
    time_scale_factor: Floats


def zero_weights(sizes: Sizes) -> Weights:
    """Padded weights that share one buffer, so that an optimiser sees a single vector."""
    padded = [
        (1 if name.endswith("offset") else round_up(rows, ROWS), round_up(columns, LANES))
        for name, (rows, columns) in sizes.shapes.items()
    ]
    ends = np.cumsum([rows * columns for rows, columns in padded])
    flat = matrix(1, int(ends[-1])).ravel()[: ends[-1]]
    views = [
        part.reshape(shape) for part, shape in zip(np.split(flat, ends[:-1]), padded, strict=True)
    ]
    return Weights._make([*views, flat])


def no_gradient() -> Weights:
    """What `backward` takes when the weights' gradient is not wanted."""
    return Weights._make([*[matrix(0, 1)] * 5, matrix(0, 1).ravel()])


def unpadded(weights: Weights, sizes: Sizes) -> dict[str, Floats]:
    """Views of the weights by name, without their padding."""
    return {name: getattr(weights, name)[:m, :n] for name, (m, n) in sizes.shapes.items()}


class JordanWeights:
    """The weights of one level, all zero at first.

    Args:
        sizes: The number of units of each kind.
        carry: (state,), the share of each state unit that its prediction keeps.
        gain: (state,), the largest output of each state unit.
    """

    def __init__(self, sizes: Sizes, carry: Floats, gain: Floats) -> None:
        self.sizes = sizes
        self.weights = zero_weights(sizes)
        self.units = Units(
            sizes.state, sizes.bias, sizes.hidden, matrix(1, sizes.state), matrix(1, sizes.state)
        )
        self.units.carry[0, : sizes.state] = carry
        self.units.gain[0, : sizes.state] = gain

    def __repr__(self) -> str:
        return brief(self, **self.sizes._asdict())

    def randomise(self, rng: np.random.Generator) -> None:
        """Draw weights for which the hidden units vary widely and the outputs are near zero."""
        weights = unpadded(self.weights, self.sizes)
        inputs = self.sizes.state + self.sizes.bias
        spreads = {"from_state": inputs**-0.5, "from_bias": 2 * inputs**-0.5, "hidden_offset": 0.5}
        for name, values in weights.items():
            values[:] = rng.normal(
                0, spreads.get(name, 0.1 * self.sizes.hidden**-0.5), values.shape
            )

    def arrays(self) -> dict[str, Floats]:
        """All that defines the network, independent of the CPU's vector width."""
        state = self.sizes.state
        fixed = {"carry": self.units.carry[0, :state], "gain": self.units.gain[0, :state]}
        return unpadded(self.weights, self.sizes) | fixed

    @classmethod
    def from_arrays(cls, visible: int, arrays: Mapping[str, Floats]) -> "JordanWeights":
        """The inverse of `arrays`. Raises ValueError if the shapes do not fit together."""
        state, hidden = arrays["from_state"].shape
        if not 0 < visible <= state or hidden == 0:
            raise ValueError("a network has too few units")
        sizes = Sizes(visible, state - visible, len(arrays["from_bias"]), hidden)
        network = cls(sizes, arrays["carry"], arrays["gain"])
        for name, values in network.arrays().items():
            if arrays[name].shape != values.shape:
                raise ValueError(f"the weights {name} have the wrong shape")
            values[:] = arrays[name]
        return network

    def grown(
        self, hidden: int, bias: int, bias_at: int, rng: np.random.Generator
    ) -> "JordanWeights":
        """A copy with the same outputs, more `hidden` units, and more `bias` units at `bias_at`."""
        sizes = self.sizes._replace(hidden=self.sizes.hidden + hidden, bias=self.sizes.bias + bias)
        old = self.arrays()
        old["from_bias"] = np.insert(old["from_bias"], [bias_at] * bias, 0, axis=0)
        network = JordanWeights(sizes, old["carry"], old["gain"])
        network.randomise(rng)
        network.weights.from_hidden[:] = 0
        for name, values in unpadded(network.weights, sizes).items():
            values[: old[name].shape[0], : old[name].shape[1]] = old[name]
        return network

    @property
    def generates(self) -> Flags:
        """(visible,): which units it moves. The rest keep their first value and affect nothing."""
        return self.units.gain[0, : self.sizes.visible] > 0

    def active_part(self) -> tuple["JordanWeights", Integers]:
        """A copy without the state units that never move, and the indices of the others."""
        kept = np.flatnonzero(self.units.gain[0, : self.sizes.state] > 0)
        arrays = {name: values[_state_units(name, kept)] for name, values in self.arrays().items()}
        return JordanWeights.from_arrays(int(self.generates.sum()), arrays), kept

    def adopt(self, part: "JordanWeights", kept: Integers) -> None:
        """Take over the weights of an `active_part` that has been trained."""
        self.weights.from_state[:] = 0
        for name, values in self.arrays().items():
            values[_state_units(name, kept)] = part.arrays()[name]

    def run(self, sequences: Sequence[RnnInputs]) -> list[Floats]:
        """For each sequence, the predicted state after each step, (steps, state)."""
        batch = Batch(self.sizes, sequences)
        trace = batch.new_trace()
        predicted = np.empty_like(batch.inputs.observed)
        for first, last in batch.blocks:
            kernels.forward(self.weights, self.units, batch.inputs, first, last, trace)
            predicted[first:last] = trace.predicted[: last - first]
        return [predicted[rows, : self.sizes.state] for rows in batch.rows]


def _state_units(name: str, kept: Integers) -> tuple[slice | Integers, ...]:
    if name in ("from_hidden", "output_offset"):
        return slice(None), kept
    return (kept,) if name in ("from_state", "carry", "gain") else ()


class Batch:
    """Sequences packed into blocks of similar length.

    Attributes:
        blocks: (blocks, 2), the first and last row of each block.
        slots: For each sequence, block * ROWS + its position in that block.
        rows: For each sequence, the slice of its rows.
    """

    def __init__(self, sizes: Sizes, sequences: Sequence[RnnInputs]) -> None:
        self.sizes = sizes
        lengths = np.array([len(sequence.time_scale_factor) for sequence in sequences])
        longest_first = np.argsort(-lengths, kind="stable")
        heights = lengths[longest_first[::ROWS]] * ROWS
        ends = np.cumsum(heights)
        self.blocks: Integers = np.column_stack([ends - heights, ends])
        self.slots: Integers = np.argsort(longest_first)
        firsts = self.blocks[self.slots // ROWS, 0] + self.slots % ROWS
        self.rows = [
            slice(first, first + length * ROWS, ROWS)
            for first, length in zip(firsts.tolist(), lengths.tolist(), strict=True)
        ]
        observed = self.pack([d.observed for d in sequences])
        teacher_forcing = self.pack([d.teacher_forcing for d in sequences])
        missing = np.isnan(observed)
        observed[missing] = teacher_forcing[missing] = 0
        time_scale_factor = self.pack(
            [sequence.time_scale_factor[:, None] for sequence in sequences]
        )[:, :1].copy()
        self.inputs = Inputs(
            observed,
            teacher_forcing,
            self.pack([sequence.bias for sequence in sequences]),
            time_scale_factor,
        )

    def pack(self, sequences: Sequence[Floats], fill: float = 0.0, width: int = 0) -> Floats:
        """One (steps, width) array for each sequence, laid out like the inputs."""
        given = sequences[0].shape[1]
        packed = matrix(int(self.blocks[-1, 1]), max(width, given))
        packed[:] = fill
        for rows, values in zip(self.rows, sequences, strict=True):
            packed[rows, :given] = values
        return packed

    def new_trace(self) -> Trace:
        """Room for the activations of the longest block."""
        state, hidden = self.sizes.state, self.sizes.hidden
        return Trace._make(matrix(self._height, n) for n in (state, hidden, state, state))

    def new_deltas(self, trace: Trace, with_bias: bool) -> Deltas:
        """Buffers for the longest block's gradients, which overwrite the trace's predictions."""
        return Deltas(
            predicted=trace.predicted,
            state=matrix(ROWS, self.sizes.state),
            bias=matrix(self._height if with_bias else 0, self.sizes.bias),
            output=matrix(kernels.SPAN, self.sizes.state),
            hidden=matrix(kernels.SPAN, self.sizes.hidden),
        )

    @property
    def _height(self) -> int:
        return int(self.blocks[0, 1])


class Stepper:
    """Runs one sequence of at most `steps` repeatedly, without allocating its buffers again."""

    def __init__(self, network: JordanWeights, steps: int) -> None:
        self.sizes = sizes = network.sizes
        states = np.zeros((steps, sizes.state))
        batch = Batch(
            sizes, [RnnInputs(states, states, np.zeros((steps, sizes.bias)), np.ones(steps))]
        )
        self._fixed = network.weights, network.units, batch.inputs
        self._inputs = [each[::ROWS] for each in batch.inputs]
        self._trace = batch.new_trace()
        self._forward = specialised(kernels.forward, (*self._fixed, 0, ROWS, self._trace))

    def run(self, given: RnnInputs) -> Floats:
        """The predicted state after each step. The next run overwrites it."""
        (observed, teacher_forcing, bias, time_scale_factor) = self._inputs
        steps = len(given.time_scale_factor)
        state = self.sizes.state
        observed[:steps, :state] = given.observed
        teacher_forcing[:steps, :state] = given.teacher_forcing
        bias[:steps, : self.sizes.bias] = given.bias
        time_scale_factor[:steps, 0] = given.time_scale_factor
        self._forward(*self._fixed, 0, steps * ROWS, self._trace)
        return self._trace.predicted[: steps * ROWS : ROWS, :state]


def new_transposed(sizes: Sizes) -> Transposed:
    """Room for the weights as the backward kernel reads them."""
    return Transposed(
        to_state=matrix(sizes.hidden, sizes.state),
        to_bias=matrix(sizes.hidden, sizes.bias),
        to_hidden=matrix(sizes.state, sizes.hidden),
    )
