"""Telling oscillators, near-oscillators and damped networks apart, by how they run alone."""

from enum import StrEnum

import numpy as np

from cpg_controller.network import REST, Network
from ff_model.arrays import Floats, Integers

# A unit swings when it turns back by this much.
_SWING = 0.01
_RINGING_SWINGS = 4
# Thirty times the longest trial, so that a slow decay shows.
_STEPS = 1600
_SUSTAINED_SHARE = 0.9


class Rhythm(StrEnum):
    """An oscillator keeps swinging. A near-oscillator settles after two cycles or more."""

    OSCILLATOR = "oscillator"
    NEAR_OSCILLATOR = "near-oscillator"
    DAMPED = "damped"


def run_alone(networks: Network, steps: int) -> Floats:
    """The states from rest on, with no controller and no input: (steps + 1, ..., units)."""
    return networks.run(np.array(REST), np.zeros(networks.inputs), steps)


def classify(networks: Network) -> list[Rhythm]:
    """The rhythm of each member of a population."""
    states = run_alone(networks, _STEPS)
    earlier, late = np.array_split(states, 4)[2:]
    undiminished = np.ptp(late, axis=0) > _SUSTAINED_SHARE * np.ptp(earlier, axis=0)
    sustained = (undiminished & (_swings(late) >= 2)).any(axis=-1)
    ringing = _swings(states).max(axis=-1) >= _RINGING_SWINGS
    return [
        Rhythm.OSCILLATOR if lasts else Rhythm.NEAR_OSCILLATOR if rings else Rhythm.DAMPED
        for lasts, rings in zip(sustained, ringing, strict=True)
    ]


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
