"""Telling oscillators, near-oscillators and damped networks apart, by how they run alone."""

from enum import StrEnum

import numpy as np

from cpg_controller.ctrnn import kernels
from cpg_controller.ctrnn.block import Block, lane_slices
from cpg_controller.network import REST, Network
from ff_model.arrays import Flags, Floats, Integers

# A unit swings when it turns back by this much.
_SWING = 0.01
# Three cycles.
_RINGING_SWINGS = 6
# Thirty times the longest trial, so that a slow decay shows.
_STEPS = 1600
# Of its amplitude, which an oscillator keeps from one quarter of the run to the next.
_SUSTAINED_SHARE = 0.9
_NUDGE = 1.0


class Rhythm(StrEnum):
    """An oscillator keeps swinging by itself.

    A near-oscillator does not, but it rings for three cycles, or it oscillates under a steady
    input of ±1 to one of its units.
    """

    OSCILLATOR = "oscillator"
    NEAR_OSCILLATOR = "near-oscillator"
    DAMPED = "damped"


def run_alone(networks: Network, steps: int) -> Floats:
    """The states from rest on, with no controller and no input: (steps + 1, ..., units)."""
    return networks.run(np.array(REST), np.zeros(networks.inputs), steps)


def classify(networks: Network) -> list[Rhythm]:
    """The rhythm of each member of a population, whose parameters have one leading axis."""
    states = run_alone(networks, _STEPS)
    ringing = _swings(states).max(axis=-1) >= _RINGING_SWINGS
    rhythms = []
    for member, oscillating in enumerate(_sustained(states)):
        if oscillating:
            rhythms.append(Rhythm.OSCILLATOR)
        elif ringing[member] or _oscillates_when_nudged(networks[member]):
            rhythms.append(Rhythm.NEAR_OSCILLATOR)
        else:
            rhythms.append(Rhythm.DAMPED)
    return rhythms


def _oscillates_when_nudged(network: Network) -> bool:
    nudges = _NUDGE * np.vstack([np.eye(network.units), -np.eye(network.units)])
    for lanes in lane_slices(len(nudges)):
        block = Block(network, len(nudges[lanes]), _STEPS)
        block.view(block.trace.drive)[:, 0] = network.bias + nudges[lanes]
        kernels.forward(block.net, block.trace, _STEPS)
        if _sustained(block.states.swapaxes(0, 1)).any():
            return True
    return False


def _sustained(states: Floats) -> Flags:
    """Whether some unit still goes to and fro in the last quarter, as widely as before."""
    earlier, late = np.array_split(states, 4)[2:]
    wide = np.ptp(late, axis=0) > np.maximum(_SWING, _SUSTAINED_SHARE * np.ptp(earlier, axis=0))
    crossings = np.count_nonzero(np.diff(late > late.mean(axis=0), axis=0), axis=0)
    return np.asarray((wide & (crossings >= 3)).any(axis=-1))


def _swings(states: Floats) -> Integers:
    """How often each unit turns back."""
    extreme, heading = states[0], np.zeros(states.shape[1:])
    count = np.zeros(heading.shape, int)
    for state in states:
        change = state - extreme
        onwards = change * heading > 0
        turning = ~onwards & (np.abs(change) > _SWING)
        count += turning & (heading != 0)
        heading = np.where(turning, np.sign(change), heading)
        extreme = np.where(onwards | turning, state, extreme)
    return count
