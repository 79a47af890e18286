"""The kernels' buffers for LANES learners, seen as ordinary arrays."""

from cpg_controller.ctrnn import kernels
from cpg_controller.network import REST, TIME_CONSTANT, Network
from ff_model.arrays import Floats
from ff_model.rnn.vector import LANES, matrix, round_up


def lane_slices(count: int) -> list[slice]:
    """The learners of each block."""
    return [slice(first, min(count, first + LANES)) for first in range(0, count, LANES)]


class Block:
    """Up to LANES copies or members of `network`, at rest, with room for `steps` steps.

    Its arrays are views of the kernels' buffers, each (learners, rows or steps, units).
    `states` are less the network's centre.
    """

    def __init__(self, network: Network, learners: int, steps: int, varying: bool = False) -> None:
        units, rows = network.units, network.parameters.shape[-2]
        stride = self._stride = round_up(units, kernels.HEIGHT)
        vectors = self.new_vectors
        self.steps, self._learners = steps, learners
        self.net = kernels.LaneWeights(
            vectors(rows), vectors(rows), units, network.inputs, stride, float(network.centre)
        )
        self.trace = kernels.CtrnnTrace(
            drive=vectors(steps if varying else 1),
            states=vectors(steps + 1),
            signals=vectors(steps),
            errors=vectors(steps + 1),
            adjoint=vectors(1),
            pace=vectors(1),
            transposed=vectors(units),
        )
        self.parameters, self.gradient = map(self.view, self.net[:2])
        self.states, self.errors = self.view(self.trace.states), self.view(self.trace.errors)
        # The padding is computed too, and must not divide by 0.
        self.net.parameters[TIME_CONSTANT * stride :] = 1
        self.parameters[:] = network.parameters
        self.states[:, 0] = REST - network.centre

    def new_vectors(self, count: int) -> Floats:
        """A buffer of zeros. A spare row lies behind it, for the last row of its last tile."""
        return matrix(count * self._stride + 1, LANES)[: count * self._stride]

    def view(self, buffer: Floats) -> Floats:
        """A buffer without its padding."""
        vectors = buffer.reshape(-1, self.net.stride, LANES)
        return vectors[:, : self.net.units, : self._learners].transpose(2, 0, 1)
