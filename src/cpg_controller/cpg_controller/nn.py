"""The continuous-time network as a `torch.nn.Module`, for a loss and an optimiser of your own."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from cpg_controller.ctrnn import kernels
from cpg_controller.ctrnn.block import Block, lane_slices
from cpg_controller.network import REST, SHORTEST_TIME_CONSTANT, TIME_CONSTANT, Network
from ff_model.arrays import Floats
from ff_model.errors import InputError


class CTRNN(torch.nn.Module):
    """A copy of one network, such as `program.network`, that runs on the kernels in float32."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.centre = network.centre
        self.weights = _parameter(network.weights)
        self.input_weights = _parameter(network.input_weights)
        self.bias = _parameter(network.bias)
        self.time_constants = _parameter(network.time_constants)

    @classmethod
    def random(cls, units: int, inputs: int = 0, seed: int = 0) -> "CTRNN":
        """An untrained network, as the paper's experiments begin with."""
        return cls(Network.random(units, inputs, np.random.default_rng(seed), 1)[0])

    def to_network(self) -> Network:
        """The current parameters, as a network that needs no torch."""
        rows = (self.weights, self.input_weights, self.bias, self._stable_time_constants())
        return Network(torch.vstack(rows).detach().cpu().numpy(), self.centre)

    def forward(self, inputs: Tensor, start: Tensor | None = None) -> Tensor:
        """The state after each step, (batch, steps, units), for inputs (batch, steps, inputs).

        `start` is (batch, units), by default 0.5. Gradients reach the parameters, the inputs and
        `start`, so a controller can learn through a frozen CTRNN.
        """
        width, units = self.input_weights.shape
        if inputs.ndim != 3 or inputs.shape[2] != width or 0 in inputs.shape[:2]:
            raise InputError(f"inputs must be (batch, steps, {width}), not {tuple(inputs.shape)}.")
        start = inputs.new_full((len(inputs), units), REST) if start is None else start
        if start.shape != (len(inputs), units):
            raise InputError(f"start must be ({len(inputs)}, {units}), not {tuple(start.shape)}.")
        drive = inputs.to(self.bias.dtype) @ self.input_weights + self.bias
        time_constants = self._stable_time_constants()
        return _Run.apply(self.to_network(), start, drive, self.weights, time_constants)

    def _stable_time_constants(self) -> Tensor:
        """Euler's method would blow up if an optimiser made them much shorter."""
        return self.time_constants.clamp(min=SHORTEST_TIME_CONSTANT)


class _Run(torch.autograd.Function):
    """The parameters are in `network`. They are also arguments, so that autograd routes to them."""

    @staticmethod
    def forward(ctx: Any, network: Network, start: Tensor, drive: Tensor, *_: Tensor) -> Tensor:
        ctx.blocks = []
        for lanes in lane_slices(len(start)):
            block = Block(network, len(start[lanes]), drive.shape[1], varying=True)
            block.states[:, 0] = start[lanes].numpy(force=True) - network.centre
            block.view(block.trace.drive)[:] = drive[lanes].numpy(force=True)
            kernels.forward(block.net, block.trace, block.steps)
            ctx.blocks.append(block)
        states = np.concatenate([block.states[:, 1:] for block in ctx.blocks])
        return torch.from_numpy(states + network.centre).to(drive)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        parts = []
        for lanes, block in zip(lane_slices(len(upstream)), ctx.blocks, strict=True):
            block.errors[:, 1:] = upstream[lanes].numpy(force=True)
            # The backward pass overwrites the signals, and autograd may ask for it again.
            signals = np.copy(block.trace.signals)
            trace = block.trace._replace(signals=signals)
            kernels.backward(block.net, trace, block.steps)
            parts.append((block.view(trace.adjoint)[:, 0], block.view(signals), block.gradient))
        start, drive, each = (
            torch.from_numpy(np.concatenate(part)).to(upstream) for part in zip(*parts, strict=True)
        )
        gradient = each.sum(dim=0)
        return None, start, drive, gradient[: start.shape[1]], gradient[TIME_CONSTANT]


def _parameter(values: Floats) -> torch.nn.Parameter:
    return torch.nn.Parameter(torch.tensor(values, dtype=torch.float32))
