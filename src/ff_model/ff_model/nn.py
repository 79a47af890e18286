"""The Jordan network as a `torch.nn.Module`, for a loss and an optimiser of your own."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ff_model.arrays import Floats
from ff_model.errors import InputError
from ff_model.rnn import kernels
from ff_model.rnn.network import (
    Batch,
    JordanWeights,
    RnnInputs,
    Sizes,
    new_transposed,
    unpadded,
    zero_weights,
)


class JordanNetwork(torch.nn.Module):
    """A copy of a network, such as `model.lower`, that runs on the same kernels in float32."""

    def __init__(self, network: JordanWeights) -> None:
        super().__init__()
        self.sizes = network.sizes
        for name, values in network.arrays().items():
            if name in self.sizes.shapes:
                self.register_parameter(name, torch.nn.Parameter(torch.tensor(values)))
            else:
                self.register_buffer(name, torch.tensor(values))

    @classmethod
    def random(
        cls, visible: int, context: int, bias: int, hidden: int, seed: int = 0
    ) -> "JordanNetwork":
        """An untrained network that predicts a change of at most 0.3 a step."""
        sizes = Sizes(visible, context, bias, hidden)
        network = JordanWeights(sizes, carry=np.ones(sizes.state), gain=np.full(sizes.state, 0.3))
        network.randomise(np.random.default_rng(seed))
        return cls(network)

    def to_network(self) -> JordanWeights:
        """The current weights, as a network that needs no torch."""
        arrays = {name: _array(values) for name, values in self.state_dict().items()}
        return JordanWeights.from_arrays(self.sizes.visible, arrays)

    def forward(
        self, start: Tensor, bias: Tensor, time_scale_factor: Tensor | None = None
    ) -> Tensor:
        """The closed-loop state after each step, (batch, steps, visible + context).

        Args:
            start: (batch, visible + context).
            bias: (batch, steps, bias).
            time_scale_factor: (batch, steps), 1 by default. No gradient reaches it.
        """
        time_scale_factor = (
            torch.ones(bias.shape[:2]) if time_scale_factor is None else time_scale_factor
        )
        if not (
            time_scale_factor.ndim == 2
            and time_scale_factor.numel() > 0
            and start.shape == (len(time_scale_factor), self.sizes.state)
            and bias.shape == (*time_scale_factor.shape, self.sizes.bias)
        ):
            raise InputError(
                f"start must be (batch, {self.sizes.state}), "
                f"bias (batch, steps, {self.sizes.bias}) and "
                "time_scale_factor (batch, steps), "
                f"not {tuple(start.shape)}, {tuple(bias.shape)} "
                f"and {tuple(time_scale_factor.shape)}."
            )
        if time_scale_factor.requires_grad:
            raise InputError("No gradient reaches time_scale_factor. Detach it.")
        weights = (getattr(self, name) for name in self.sizes.shapes)
        return _ClosedLoop.apply(self.to_network(), time_scale_factor, start, bias, *weights)


class _ClosedLoop(torch.autograd.Function):
    """The weights are in `network`. They are also arguments, so that autograd routes to them."""

    @staticmethod
    def forward(
        ctx: Any,
        network: JordanWeights,
        time_scale_factor: Tensor,
        start: Tensor,
        bias: Tensor,
        *_: Tensor,
    ) -> Tensor:
        teacher_forcing = np.zeros((time_scale_factor.shape[1], network.sizes.state), np.float32)
        teacher_forcing[0] = 1
        sequences = [
            RnnInputs(
                np.broadcast_to(first, teacher_forcing.shape), teacher_forcing, biases, factors
            )
            for first, biases, factors in zip(
                _array(start), _array(bias), _array(time_scale_factor), strict=True
            )
        ]
        batch = Batch(network.sizes, sequences)
        traces = [batch.new_trace() for _block in batch.blocks]
        for (first, last), trace in zip(batch.blocks, traces, strict=True):
            kernels.forward(network.weights, network.units, batch.inputs, first, last, trace)
        ctx.run = network, batch, traces
        predicted = np.vstack([trace.predicted for trace in traces])
        return _tensor([predicted[rows, : network.sizes.state] for rows in batch.rows], start)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        network, batch, traces = ctx.run
        sizes, units = network.sizes, network.units
        transposed, gradient = new_transposed(sizes), zero_weights(sizes)
        kernels.transpose(network.weights, units, transposed)
        packed, biases, starts = batch.pack(_array(upstream)), [], []
        for (first, last), trace in zip(batch.blocks, traces, strict=True):
            deltas = batch.new_deltas(trace, with_bias=True)
            deltas.predicted[:] = packed[first:last]
            kernels.backward(transposed, units, batch.inputs, first, last, trace, deltas, gradient)
            biases.append(deltas.bias)
            starts.append(deltas.state)
        bias = np.vstack(biases)
        return (
            None,
            None,
            _tensor(np.vstack(starts)[batch.slots, : sizes.state], upstream),
            _tensor([bias[rows, : sizes.bias] for rows in batch.rows], upstream),
            *(_tensor(values, upstream) for values in unpadded(gradient, sizes).values()),
        )


def _array(tensor: Tensor) -> Floats:
    return tensor.detach().to("cpu", torch.float32).numpy()


def _tensor(values: Any, like: Tensor) -> Tensor:
    return torch.from_numpy(np.array(values)).to(like)
