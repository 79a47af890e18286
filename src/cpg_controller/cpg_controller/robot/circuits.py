"""The wiring of a motor program before it learns: motor units, a CPG, and a controller.

Units are in that order, and are centred on REST. There is a motor unit for each free joint.
"""

from typing import NamedTuple

import numpy as np

from cpg_controller.network import BIAS, REST, SHORTEST_TIME_CONSTANT, Network, couple
from ff_model.arrays import Flags, Floats


class CircuitSettings(NamedTuple):
    """The sizes and the first weights."""

    controller_units: int = 12
    """Twice the paper's six, for tasks of up to 24 buttons where the paper has four."""
    units_per_stroke: int = 2
    """The ring has these for each stroke. With a searched CPG, the controller has them as well."""
    ring_weight: float = 8.0
    """Strong enough for each unit of the ring to switch the next one fully."""
    ring_time_constant: float = 1.35
    """Sets the speed of the wave, so that it goes round the ring about once in a run."""
    ring_start: float = 0.02
    """The first state of the ring's units, which is nearly off."""
    ringing_gain: float = 4.0
    """The inverse of the sigmoid's slope, at which a unit that excites itself holds its state."""
    ringing_time_constant: float = 1.4
    """The controller's quickest mode then takes three to four strokes for a cycle."""
    drive: float = 10.0
    """The largest first weight to a searched CPG, whose own weights are about that strong."""


SETTINGS = CircuitSettings()


class Circuit(NamedTuple):
    """A network, its (units,) first state, and which of its parameters may learn."""

    network: Network
    start: Floats
    plastic: Flags


def ring(strokes: int, motors: int) -> Circuit:
    """Motor units that learn from a ring oscillator. It has no controller yet.

    Each unit of the ring switches the next, and the last inverts the first. One wave passes
    round it in a run, which gives every stroke units of its own to learn from.
    """
    units = motors + SETTINGS.units_per_stroke * (strokes + 2)
    cpg, wave = _unconnected(units), np.arange(motors, units)
    cpg.weights[wave[:-1], wave[1:]] = SETTINGS.ring_weight
    cpg.weights[wave[-1], wave[0]] = -SETTINGS.ring_weight
    cpg.time_constants[wave] = SETTINGS.ring_time_constant
    plastic = np.zeros(cpg.parameters.shape, bool)
    plastic[:, :motors] = True
    return Circuit(cpg, np.where(np.arange(units) < motors, REST, SETTINGS.ring_start), plastic)


def steered(cpg: Network, start: Floats, motors: int, rng: np.random.Generator) -> Circuit:
    """A trained `ring`, frozen, with a controller that sees it and drives the motor units."""
    controller = Network.random(SETTINGS.controller_units, 2, rng, 1)[0]
    controller.weights[:] *= 0.3
    controller.time_constants[:] = SHORTEST_TIME_CONSTANT
    from_cpg = rng.uniform(-1, 1, (cpg.units, controller.units))
    network = couple(cpg, controller, from_cpg, np.zeros(from_cpg.shape[::-1]))
    plastic = np.zeros(network.parameters.shape, bool)
    plastic[:, cpg.units :] = plastic[cpg.units : network.units, :motors] = True
    return Circuit(network, np.append(start, [REST] * controller.units), plastic)


def in_series(cpg: Network, strokes: int, motors: int, rng: np.random.Generator) -> Circuit:
    """A frozen CPG between a controller and the motor units, which hear nothing but the CPG.

    A searched CPG knows four presses, and often comes to rest after them. Gradients then fade, so
    the controller starts with antisymmetric weights, under which it rings all through a run.
    """
    first = motors + cpg.units
    body, own = _unconnected(first), np.s_[motors:first]
    body.parameters[motors:, own] = cpg.parameters
    # The CPG's own equation, written about another centre.
    body.bias[own] += (REST - cpg.centre) * cpg.weights.sum(axis=0)

    count = SETTINGS.controller_units + SETTINGS.units_per_stroke * strokes
    controller = Network(np.zeros((count + 4, count)))
    random = rng.normal(0, 1, (count, count))
    turning = (random - random.T) / np.linalg.norm(random - random.T, 2)
    controller.weights[:] = SETTINGS.ringing_gain * (np.eye(count) + turning)
    controller.time_constants[:] = SETTINGS.ringing_time_constant
    to_cpg = np.zeros((count, first))
    to_cpg[:, own] = rng.uniform(-SETTINGS.drive, SETTINGS.drive, (count, cpg.units))
    network = couple(body, controller, np.zeros((first, count)), to_cpg)

    plastic = np.zeros(network.parameters.shape, bool)
    plastic[:, first:] = plastic[first : network.units, own] = True
    plastic[own, :motors] = plastic[BIAS, :motors] = True
    return Circuit(network, np.append([REST] * first, rng.uniform(0.2, 0.8, count)), plastic)


def _unconnected(units: int) -> Network:
    network = Network(np.zeros((units + 2, units)), centre=REST)
    network.time_constants[:] = SHORTEST_TIME_CONSTANT
    return network
