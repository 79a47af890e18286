"""Gradient descent on the squared error of a network's predictions."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ff_model.arrays import Flags, Floats, Integers
from ff_model.rnn import handoff
from ff_model.rnn.adam import Adam, new_adam, part_of, update
from ff_model.rnn.compiled import helper, kernel, specialised, subroutine
from ff_model.rnn.kernels import (
    Deltas,
    Inputs,
    Trace,
    Transposed,
    Units,
    Weights,
    backward,
    compare,
    forward,
    transpose,
)
from ff_model.rnn.network import (
    Batch,
    JordanWeights,
    RnnInputs,
    new_transposed,
    no_gradient,
    zero_weights,
)
from ff_model.rnn.vector import LANES, ROWS, load, matrix, store

# The size of a minibatch, in steps summed over its sequences.
_ROWS_PER_UPDATE = 1024
# With fewer steps than this, handing half of an update to a second core costs more than it saves.
_ROWS_FOR_TWO_CORES = 256
_REPORTS = 40
# Start noise is picked from this many tiles, which are drawn beforehand.
_NOISE_TILES = 509
# A context is updated once an epoch, and has to travel further than a weight.
_CONTEXT_RATE_FACTOR = 2.0


class _Problem(NamedTuple):
    inputs: Inputs
    targets: Floats
    blocks: Integers
    counts: Integers


class _Starts(NamedTuple):
    """Each sequence's first state, a tile for each block. `learned` flags the units that move."""

    values: Floats
    gradient: Floats
    learned: Floats
    noise: Floats
    adam: Adam


class _Half(NamedTuple):
    """The buffers for one half of an update's blocks.

    An update is always summed in two halves, so that one core and two give the same result.
    """

    parity: int
    gradient: Weights
    trace: Trace
    deltas: Deltas
    squares: Floats


class _Work(NamedTuple):
    """Update i is made from the blocks chosen[i], with the start noise draws[i], at rates[i]."""

    weights: Weights
    transposed: Transposed
    units: Units
    problem: _Problem
    starts: _Starts
    chosen: Integers
    draws: Integers
    rates: Floats


@helper
def _differentiate(work: _Work, half: _Half, block: int, draw: int) -> None:
    """Add half the gradient of one block's summed squared error, and that error itself."""
    units, starts, inputs = work.units, work.starts, work.problem.inputs
    first, last = work.problem.blocks[block, 0], work.problem.blocks[block, 1]
    for j in range(0, units.state, LANES):
        start = load(starts.values, block * ROWS, j) + load(starts.noise, draw * ROWS, j)
        store(inputs.observed, first, j, start)

    forward(work.weights, units, inputs, first, last, half.trace)
    squares = compare(units, work.problem.targets, first, last, half.deltas)
    store(half.squares, 0, 0, load(half.squares, 0, 0) + squares)
    backward(work.transposed, units, inputs, first, last, half.trace, half.deltas, half.gradient)

    for j in range(0, units.state, LANES):
        learned = load(starts.learned, block * ROWS, j) * load(inputs.teacher_forcing, first, j)
        store(starts.gradient, block * ROWS, j, learned * load(half.deltas.state, 0, j))


@subroutine
def _do_half(work: _Work, half: _Half, i: int) -> None:
    half.gradient.flat[:] = 0
    for k in range(half.parity, work.chosen.shape[1], 2):
        _differentiate(work, half, work.chosen[i, k], work.draws[i, k])
        update(part_of(work.starts.adam, work.chosen[i, k]), _CONTEXT_RATE_FACTOR * work.rates[i])


@kernel
def _descend(
    work: _Work, halves: tuple[_Half, _Half], adam: Adam, leading: bool, board: Integers
) -> None:
    """The leader makes the updates, and offers the second half of each to the assistant."""
    while not leading:
        i = handoff.next_job(board)
        if i == handoff.DISMISSED:
            return
        _do_half(work, halves[1], i)
        handoff.hand_in(board)

    for i in range(len(work.rates)):
        transpose(work.weights, work.units, work.transposed)
        handoff.offer(board, i)
        _do_half(work, halves[0], i)
        if work.chosen.shape[1] > 1:
            if handoff.take_back(board):
                _do_half(work, halves[1], i)
            for j in range(len(adam.gradient)):
                adam.gradient[j] += halves[1].gradient.flat[j]
        update(adam, work.rates[i])


class Trainer:
    """Trains a network by back-propagation through time, with Adam.

    Args:
        network: Its weights are changed in place, unless it is `frozen`.
        sequences: The inputs.
        targets: (steps, visible) for each sequence. A NaN adds no error.
        rng: Draws the minibatches and the noise.
        decay: The weight decay.
        start_noise: The standard deviation of noise on the visible units' first state. It teaches
            the dynamics to contract towards the targets.
        learn_context: Whether to fit the first context too, for all sequences or for each.
        frozen: Whether to fit only the contexts.
    """

    def __init__(
        self,
        network: JordanWeights,
        sequences: Sequence[RnnInputs],
        targets: Sequence[Floats],
        rng: np.random.Generator,
        *,
        decay: float = 0.0,
        start_noise: float = 0.0,
        learn_context: bool | Flags = False,
        frozen: bool = False,
    ) -> None:
        sizes = network.sizes
        batch = Batch(sizes, sequences)
        self.network, self._rng = network, rng
        self._halves = _new_half(0, batch, frozen), _new_half(1, batch, frozen)
        self.gradient = self._halves[0].gradient
        self._transposed = new_transposed(sizes)

        packed = batch.pack(targets, fill=np.nan, width=sizes.state)
        counts = np.add.reduceat(np.isfinite(packed).sum(axis=1), batch.blocks[:, 0])
        self._problem = _Problem(batch.inputs, packed, batch.blocks, counts)
        self._blocks_per_update = min(
            len(counts), -(-_ROWS_PER_UPDATE * len(counts) // len(packed))
        )

        first_steps = batch.inputs.observed[(batch.blocks[:, :1] + np.arange(ROWS)).ravel()]
        learned, noise = np.zeros_like(first_steps), matrix(_NOISE_TILES * ROWS, sizes.state)
        learned[batch.slots, sizes.visible : sizes.state] = np.reshape(learn_context, (-1, 1))
        noise[:, : sizes.visible] = rng.normal(0, start_noise, (len(noise), sizes.visible))
        slopes = np.zeros_like(first_steps)
        adam = new_adam(first_steps, slopes, parts=len(counts))
        self._starts = _Starts(first_steps, slopes, learned, noise, adam)
        self._slots = batch.slots

        moving = network.weights.flat[: len(self.gradient.flat)]
        self._adam = new_adam(moving, self.gradient.flat, decay)
        self._kernel: Callable[..., None] | None = None

    @property
    def contexts(self) -> Floats:
        """The first context of each sequence."""
        return self._contexts_of(self._starts.values)

    @property
    def context_gradient(self) -> Floats:
        """The gradient of the last update with respect to `contexts`."""
        return self._contexts_of(self._starts.gradient)

    @property
    def updates_per_epoch(self) -> float:
        """How many updates see all the sequences once."""
        return len(self._problem.blocks) / self._blocks_per_update

    def update(self, rates: Floats) -> float:
        """Make one update for each learning rate, and return the mean squared error."""
        counts, each = self._problem.counts, self._blocks_per_update
        # No update has a block twice, or both cores would write its start.
        updates_in_epoch = len(counts) // each
        epochs = np.tile(np.arange(len(counts)), (-(-len(rates) // updates_in_epoch), 1))
        shuffled = self._rng.permuted(epochs, axis=1)[:, : updates_in_epoch * each]
        # Blocks are sorted by length, so dealing them out in turn balances the two halves.
        chosen = np.sort(shuffled.reshape(-1, each)[: len(rates)], axis=1)
        draws = self._rng.integers(_NOISE_TILES, size=chosen.shape)
        network = self.network
        work = _Work(
            weights=network.weights,
            transposed=self._transposed,
            units=network.units,
            problem=self._problem,
            starts=self._starts,
            chosen=chosen,
            draws=draws,
            rates=np.array(rates, float),
        )
        given = (work, self._halves, self._adam)
        self._kernel = self._kernel or specialised(_descend, (*given, True, counts))
        descend = partial(self._kernel, *given)
        for half in self._halves:
            half.squares[:] = 0
        two_cores = each > 1 and len(self._problem.targets) >= _ROWS_FOR_TWO_CORES
        with handoff.assisted(partial(descend, False), two_cores) as board:
            descend(True, board)
        squares = sum(float(half.squares.sum()) for half in self._halves)
        return squares / max(int(counts[chosen].sum()), 1)

    def anneal(self, updates: int, rate: float) -> Iterator[tuple[float, float]]:
        """Train with a rate that rises briefly, then falls. Yields the share done and the error."""
        done = np.arange(1, updates + 1) / updates
        rates = rate * np.minimum(1, 50 * done) * (0.502 + 0.498 * np.cos(np.pi * done))
        for part in np.array_split(np.arange(updates), min(updates, _REPORTS)):
            yield float(done[part[-1]]), self.update(rates[part])

    def _contexts_of(self, starts: Floats) -> Floats:
        return starts[self._slots, self.network.sizes.visible : self.network.sizes.state]


def _new_half(parity: int, batch: Batch, frozen: bool) -> _Half:
    gradient, trace = no_gradient() if frozen else zero_weights(batch.sizes), batch.new_trace()
    deltas = batch.new_deltas(trace, with_bias=False)
    return _Half(parity, gradient, trace, deltas, matrix(ROWS, LANES))
