"""The Jordan network of both levels: one forward and one backward kernel.

The state holds the visible units, then the context units. At each step t:

    state     = predicted[t-1] + teacher_forcing * (observed - predicted[t-1])
    hidden    = tanh(state @ from_state + bias @ from_bias + hidden_offset)
    output    = tanh(hidden @ from_hidden + output_offset)
    predicted = carry * state + time_scale_factor * gain * output

Teacher forcing of 0 closes the loop, as in Tani's section 2.2(1). With 1 the observation is
imposed, which is also how a sequence gets its first state. With a carry of 0 and a gain of 1 this
is the paper's network, whose sigmoid is tanh on another scale. A carry of 1 predicts a change.

A block is ROWS sequences that run side by side: row `t * ROWS + i` is step t of sequence i.
"""

from typing import NamedTuple

from ff_model.arrays import Floats
from ff_model.rnn.compiled import helper, kernel

from .vector import (
    LANES,
    ROWS,
    Tile,
    add_outer,
    add_product,
    add_rows,
    full,
    load,
    repeat_column,
    repeat_row,
    store,
    tanh,
    zero_nan,
)

# The weights' gradient is summed over this many rows at a time, while they are in the cache.
SPAN = 8 * ROWS


class Weights(NamedTuple):
    """Padded matrices, one row for each sending unit. All are views of `flat`."""

    from_state: Floats
    from_bias: Floats
    from_hidden: Floats
    hidden_offset: Floats
    output_offset: Floats
    flat: Floats


class Units(NamedTuple):
    """How many units each layer has, and the fixed carry and gain of each state unit."""

    state: int
    bias: int
    hidden: int
    carry: Floats
    gain: Floats


class Inputs(NamedTuple):
    """The inputs of the equations, with a row for each step of each sequence."""

    observed: Floats
    teacher_forcing: Floats
    bias: Floats
    time_scale_factor: Floats


class Trace(NamedTuple):
    """The activations that the forward kernel leaves, for one block."""

    state: Floats
    hidden: Floats
    output: Floats
    predicted: Floats


class Deltas(NamedTuple):
    """The loss's gradient with respect to the activations of one block.

    The caller fills `predicted`. `state` holds one step, and is left at the first. `bias` is
    computed only if it has rows. `output` and `hidden` are scratch space for SPAN rows.
    """

    predicted: Floats
    state: Floats
    bias: Floats
    output: Floats
    hidden: Floats


class Transposed(NamedTuple):
    """The weights with one row for each receiving unit."""

    to_state: Floats
    to_bias: Floats
    to_hidden: Floats


@kernel
def forward(w: Weights, units: Units, inputs: Inputs, first: int, last: int, trace: Trace) -> None:
    """Run the block in rows first:last of `inputs`."""
    for row in range(0, last - first, ROWS):
        given = first + row
        for j in range(0, units.state, LANES):
            expected = load(trace.predicted, row - ROWS, j) if row else full(0)
            miss = load(inputs.observed, given, j) - expected
            store(trace.state, row, j, expected + load(inputs.teacher_forcing, given, j) * miss)

        for j in range(0, units.hidden, LANES):
            net_input = repeat_row(w.hidden_offset, 0, j)
            net_input = add_product(net_input, inputs.bias, given, w.from_bias, j, units.bias)
            net_input = add_product(net_input, trace.state, row, w.from_state, j, units.state)
            store(trace.hidden, row, j, tanh(net_input))

        for j in range(0, units.state, LANES):
            net_input = repeat_row(w.output_offset, 0, j)
            output = tanh(add_product(net_input, trace.hidden, row, w.from_hidden, j, units.hidden))
            store(trace.output, row, j, output)
            kept = repeat_row(units.carry, 0, j) * load(trace.state, row, j)
            gain = repeat_column(inputs.time_scale_factor, given, 0) * repeat_row(units.gain, 0, j)
            store(trace.predicted, row, j, kept + gain * output)


@kernel
def backward(
    w: Transposed,
    units: Units,
    inputs: Inputs,
    first: int,
    last: int,
    trace: Trace,
    deltas: Deltas,
    gradient: Weights,
) -> None:
    """Back-propagate `deltas.predicted` through time, adding to `gradient` if it has rows."""
    for row in range(last - first - ROWS, -1, -ROWS):
        given, slot = first + row, row % SPAN
        for j in range(0, units.state, LANES):
            predicted = load(deltas.predicted, row, j)
            if given + ROWS < last:
                fed_back = full(1) - load(inputs.teacher_forcing, given + ROWS, j)
                predicted = predicted + fed_back * load(deltas.state, 0, j)
            store(deltas.state, 0, j, repeat_row(units.carry, 0, j) * predicted)
            gain = repeat_column(inputs.time_scale_factor, given, 0) * repeat_row(units.gain, 0, j)
            output = load(trace.output, row, j)
            store(deltas.output, slot, j, predicted * gain * (full(1) - output * output))

        for j in range(0, units.hidden, LANES):
            sent = add_product(full(0), deltas.output, slot, w.to_hidden, j, units.state)
            hidden = load(trace.hidden, row, j)
            store(deltas.hidden, slot, j, sent * (full(1) - hidden * hidden))

        for j in range(0, units.state, LANES):
            state = load(deltas.state, 0, j)
            state = add_product(state, deltas.hidden, slot, w.to_state, j, units.hidden)
            store(deltas.state, 0, j, state)

        for j in range(0, units.bias if len(deltas.bias) else 0, LANES):
            bias = add_product(full(0), deltas.hidden, slot, w.to_bias, j, units.hidden)
            store(deltas.bias, row, j, bias)

        if slot == 0 and len(gradient.flat):
            rows = min(SPAN, last - given)
            add_outer(gradient.from_state, trace.state, deltas.hidden, row, rows, units.state)
            add_outer(gradient.from_bias, inputs.bias, deltas.hidden, given, rows, units.bias)
            add_outer(gradient.from_hidden, trace.hidden, deltas.output, row, rows, units.hidden)
            add_rows(gradient.hidden_offset, deltas.hidden, rows)
            add_rows(gradient.output_offset, deltas.output, rows)


@helper
def compare(units: Units, targets: Floats, first: int, last: int, deltas: Deltas) -> Tile:
    """Turn a block's predictions into their errors, 0 where the target is NaN. Sums the squares."""
    squares = full(0)
    for row in range(0, last - first, ROWS):
        for j in range(0, units.state, LANES):
            target = load(targets, first + row, j)
            error = zero_nan(target, load(deltas.predicted, row, j) - target)
            store(deltas.predicted, row, j, error)
            squares = squares + error * error
    return squares


@kernel
def transpose(w: Weights, units: Units, out: Transposed) -> None:
    """Lay the weights out for the backward kernel."""
    for hidden in range(units.hidden):
        for state in range(units.state):
            out.to_state[hidden, state] = w.from_state[state, hidden]
            out.to_hidden[state, hidden] = w.from_hidden[hidden, state]
        for bias in range(units.bias):
            out.to_bias[hidden, bias] = w.from_bias[bias, hidden]
