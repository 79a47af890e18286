"""Catching recordings whose units disagree."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ff_model.data import channels
from ff_model.data.recording import Recording
from ff_model.errors import InputError
from ff_recordings.cleaning.settings import CLEANING
from ff_recordings.notes import brief
from ff_recordings.raw import RawRecording
from ff_recordings.units import factor

Sizes = Mapping[str, float]
"""The greatest absolute value of each channel."""


def in_units(raw: RawRecording, units: Mapping[str, str]) -> tuple[RawRecording, list[str]]:
    """A recording in these units where it states others, and the channels that were converted."""
    factors = {}
    for name, own in raw.units.items():
        if own != units[name]:
            if (found := factor(own, units[name])) is None:
                raise InputError(f"{name} is in {own} in {raw}, but in {units[name]} in another.")
            factors[name] = found
    if not factors:
        return raw, []
    streams = [
        replace(each, values=each.values * [factors.get(name, 1) for name in each.names])
        for each in raw.streams
    ]
    return replace(raw, streams=streams, units={n: units[n] for n in raw.units}), list(factors)


def sizes_of(takes: Sequence[Recording]) -> Sizes:
    """Of takes that have the same channels. It is NaN for one that is never known."""
    sizes: dict[str, float] = {}
    for take in takes:
        for name, size in zip(
            take.channels, np.fmax.reduce(np.abs(take.values)).tolist(), strict=True
        ):
            sizes[name] = size if math.isnan(old := sizes.get(name, size)) else max(old, size)
    return sizes


def require_one_unit(sizes: Mapping[str, Sizes], joints: Sequence[str]) -> None:
    """Raise InputError if the arm or a place is far larger in one source than in another."""
    (first, like), *others = sizes.items()
    names = list(like)
    roles = channels.Roles.of(names, joints) if others else None
    if roles is None:
        return
    places = channels.points(names).values()
    groups = [[names[i] for i in columns] for columns in (roles.joints, *places)]
    grippers = [[names[i]] for i in roles.grippers]
    for source, own in others:
        for group in groups + grippers:
            pairs = np.array([(like[name], own.get(name, np.nan)) for name in group]).reshape(-1, 2)
            pairs = pairs[(pairs > 0).all(axis=1)]
            if not len(pairs) or pairs.max() < math.tau:
                continue
            ratio = math.exp(np.median(np.log(pairs[:, 1] / pairs[:, 0])))
            # One take may open a gripper a little, and another fully, but not a hundredfold.
            least = CLEANING.other_unit * (4 if group in grippers else 1)
            if group in grippers and not 0.01 < pairs.min() < 1.01:
                continue
            if not 1 / least < ratio < least:
                large, small = (source, first) if ratio > 1 else (first, source)
                raise InputError(
                    f"The units disagree: {brief(group)} in {large} are about "
                    f"{max(ratio, 1 / ratio):.0f} times as large as in {small}, as with degrees "
                    "and radians, or millimetres and metres. Convert one of them. Tables that are "
                    "trained together may instead state their units in a row below the header."
                )
