"""The network's forward pass, and Pearlmutter's backward pass, for LANES learners at once.

Each lane of the vector type is one learner with weights of its own, and the rows of a tile are
neighbouring units. A vector of units takes `stride` rows: row `t * stride + i` of a trace is
unit i at step t, and row `j * stride + i` of the parameters is the weight from j to i.

With pace = STEP / T, and the adjoint z[t] = dE/dx[t] counting all later effects:

    x[t+1]   = x[t] + pace * (y[t] - x[t]),   y[t] = sigmoid(x[t] @ weights + drive)
    delta[t] = z[t+1] * pace * y[t] * (1 - y[t])
    z[t]     = error[t] + (1 - pace) * z[t+1] + weights @ delta[t]

This is Pearlmutter's adjoint equation in the steps of the forward pass, so it is exact.
"""

import zlib
from pathlib import Path
from typing import NamedTuple

from cpg_controller.network import STEP
from ff_model.arrays import Floats
from ff_model.rnn import compiled
from ff_model.rnn.compiled import Function, helper
from ff_model.rnn.vector import (
    LANES,
    Tile,
    full,
    load,
    maximum,
    minimum,
    repeat_row,
    store_row,
    storer,
)

HEIGHT = 7
"""The rows of a tile that hold units. The paper's 14 then fill two tiles, with none to spare."""
store_units = storer(HEIGHT)
"""Store those rows. The compiler drops all the work on the last one, its loads too."""

# Three senders share their loads, where there are registers for them.
_SENDERS_AT_ONCE = 3 if LANES == 16 else 1
_SHARED_SOURCES = ("kernels.py", "../network.py", "../paper/arm.py")
_DIGEST = zlib.crc32(b"".join((Path(__file__).parent / s).read_bytes() for s in _SHARED_SOURCES))


def kernel(function: Function) -> Function:
    """`compiled.kernel`, whose cache is also renewed when this package's shared sources change."""
    function.__qualname__ += f"_{_DIGEST:08x}"
    return compiled.kernel(function)


class LaneWeights(NamedTuple):
    """The parameters of a `Network` in each lane, and their gradient.

    The gradient of the weights among the first `frozen` units may be left out.
    """

    parameters: Floats
    gradient: Floats
    units: int
    inputs: int
    stride: int
    centre: float
    frozen: int = 0


class CtrnnTrace(NamedTuple):
    """One run. The caller fills `drive`, the first of `states`, and then `errors`.

    `states` are less the centre. `drive` has one step if it is constant. `signals` holds y after
    the forward pass, and delta after the backward one, which leaves z[0] in `adjoint`.
    """

    drive: Floats
    states: Floats
    signals: Floats
    errors: Floats
    adjoint: Floats
    pace: Floats
    transposed: Floats


@helper
def one_vector_wide(net: LaneWeights, trace: CtrnnTrace) -> bool:
    """Always true. A kernel that checks it lets the compiler turn row addresses into constants."""
    return (
        net.parameters.shape[1] == LANES
        and net.gradient.shape[1] == LANES
        and trace.drive.shape[1] == LANES
        and trace.states.shape[1] == LANES
        and trace.signals.shape[1] == LANES
        and trace.errors.shape[1] == LANES
        and trace.adjoint.shape[1] == LANES
        and trace.pace.shape[1] == LANES
        and trace.transposed.shape[1] == LANES
    )


@helper
def _sigmoid(x: Tile) -> Tile:
    """A minimax fraction with an error below 1e-5, in half the multiplications of `tanh`."""
    x = minimum(full(12), maximum(full(-12), x))
    s = x * x
    odd = (full(27.100416) * s + full(8297.3535)) * s + full(289925.22)
    even = ((s + full(1267.5398)) * s + full(129807.27)) * s + full(1159734.2)
    return full(0.5) + x * odd / even


@helper
def _add_weighted(
    total: Tile, weights: Floats, i: int, net: LaneWeights, sent: Floats, first: int
) -> Tile:
    for j in range(net.units):
        total = total + load(weights, j * net.stride + i, 0) * repeat_row(sent, first + j, 0)
    return total


@kernel
def hold_inputs(net: LaneWeights, inputs: Floats, first: int, trace: CtrnnTrace) -> None:
    """Make the drive that of constant inputs, which are in the rows from `first` on."""
    for i in range(0, net.stride, HEIGHT):
        drive = load(net.parameters, (net.units + net.inputs) * net.stride + i, 0)
        for j in range(net.inputs):
            weights = load(net.parameters, (net.units + j) * net.stride + i, 0)
            drive = drive + weights * repeat_row(inputs, first + j, 0)
        store_units(trace.drive, i, 0, drive)


@kernel
def forward(net: LaneWeights, trace: CtrnnTrace, steps: int) -> None:
    """Fill `states` up to that step."""
    if not one_vector_wide(net, trace):
        return
    stride, varying = net.stride, len(trace.drive) > net.stride
    for i in range(0, stride, HEIGHT):
        time_constants = load(net.parameters, (net.units + net.inputs + 1) * stride + i, 0)
        store_units(trace.pace, i, 0, full(STEP) / time_constants)
    for now in range(0, steps * stride, stride):
        for i in range(0, stride, HEIGHT):
            drive = load(trace.drive, now * varying + i, 0)
            output = _sigmoid(_add_weighted(drive, net.parameters, i, net, trace.states, now))
            store_units(trace.signals, now + i, 0, output)
            state = load(trace.states, now + i, 0)
            change = load(trace.pace, i, 0) * (output - full(net.centre) - state)
            store_units(trace.states, now + stride + i, 0, state + change)


@kernel
def backward(net: LaneWeights, trace: CtrnnTrace, steps: int) -> None:
    """Carry `errors` back through time, to the gradient of the weights and the time constants."""
    if not one_vector_wide(net, trace):
        return
    stride, timing = net.stride, (net.units + net.inputs + 1) * net.stride
    for j in range(net.units):
        for i in range(net.units):
            weight = repeat_row(net.parameters, j * stride + i, 0)
            store_row(trace.transposed, i * stride + j, 0, weight)
    for i in range(0, stride, HEIGHT):
        store_units(trace.adjoint, i, 0, load(trace.errors, steps * stride + i, 0))
        store_units(net.gradient, timing + i, 0, full(0))

    for now in range((steps - 1) * stride, -1, -stride):
        for i in range(0, stride, HEIGHT):
            adjoint = load(trace.adjoint, i, 0)
            if now + stride < steps * stride:
                adjoint = _add_weighted(
                    adjoint, trace.transposed, i, net, trace.signals, now + stride
                )
            output, paced = load(trace.signals, now + i, 0), adjoint * load(trace.pace, i, 0)
            gap = output - full(net.centre) - load(trace.states, now + i, 0)
            store_units(
                net.gradient, timing + i, 0, load(net.gradient, timing + i, 0) + paced * gap
            )
            store_units(trace.signals, now + i, 0, paced * output * (full(1) - output))
            store_units(trace.adjoint, i, 0, load(trace.errors, now + i, 0) + adjoint - paced)

    for i in range(0, stride, HEIGHT):
        kept = load(trace.adjoint, i, 0)
        store_units(
            trace.adjoint, i, 0, _add_weighted(kept, trace.transposed, i, net, trace.signals, 0)
        )
        by_pace = load(net.gradient, timing + i, 0)
        store_units(
            net.gradient, timing + i, 0, full(0) - by_pace / load(net.parameters, timing + i, 0)
        )
        first = net.frozen if i + HEIGHT <= net.frozen else 0
        for j in range(first, net.units, _SENDERS_AT_ONCE):
            _sum_weight_gradients(net, trace, steps, i, j)


@helper
def _sum_weight_gradients(net: LaneWeights, trace: CtrnnTrace, steps: int, i: int, j: int) -> None:
    """For the weights to a tile of units from sender j, and from the next two if they fit."""
    j2, j3 = min(j + 1, net.units - 1), min(j + 2, net.units - 1)
    first, second, third = full(0), full(0), full(0)
    for now in range(0, steps * net.stride, net.stride):
        delta = load(trace.signals, now + i, 0)
        first = first + delta * repeat_row(trace.states, now + j, 0)
        second = second + delta * repeat_row(trace.states, now + j2, 0)
        third = third + delta * repeat_row(trace.states, now + j3, 0)
    store_units(net.gradient, j * net.stride + i, 0, first)
    if _SENDERS_AT_ONCE == 3:
        store_units(net.gradient, j2 * net.stride + i, 0, second)
        store_units(net.gradient, j3 * net.stride + i, 0, third)


@kernel
def backward_to_inputs(
    net: LaneWeights, inputs: Floats, first: int, trace: CtrnnTrace, steps: int
) -> None:
    """After `backward`, the gradient of the bias and the weights that `hold_inputs` used."""
    for i in range(0, net.stride, HEIGHT):
        total = full(0)
        for now in range(0, steps * net.stride, net.stride):
            total = total + load(trace.signals, now + i, 0)
        store_units(net.gradient, (net.units + net.inputs) * net.stride + i, 0, total)
        for j in range(net.inputs):
            gradient = total * repeat_row(inputs, first + j, 0)
            store_units(net.gradient, (net.units + j) * net.stride + i, 0, gradient)
