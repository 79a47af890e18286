"""Reading recordings of any format, and making those that are learned together agree."""

import logging
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ff_model.data.recording import DEFAULT_RATE, Recording, require_channels
from ff_model.errors import InputError
from ff_recordings import limits
from ff_recordings.cleaning import agreement
from ff_recordings.cleaning.pace import too_quick
from ff_recordings.cleaning.recording import cleaned
from ff_recordings.cleaning.settings import CLEANING
from ff_recordings.cleaning.turns import on_one_turn
from ff_recordings.formats import BAG, LEROBOT, find_bag, format_of
from ff_recordings.notes import brief
from ff_recordings.options import ReadOptions
from ff_recordings.raw import IN_PIXELS, RawRecording

_LOG = logging.getLogger(__name__)
_MOST_WARNINGS = 12


def read_recordings(
    paths: Sequence[Path],
    rate: float | None = None,
    channels: Sequence[str] | None = None,
    topic: str | None = None,
    rig: str = "",
    row_rate: float | None = None,
    quickest: float = math.inf,
    **more: Any,
) -> list[Recording]:
    """Read every episode of some recordings, and sample them all at one rate.

    Args:
        paths: Files and folders of any format.
        rate: The steps a second, and the default of `row_rate`. By default it is 10 Hz, or less
            for a slower recording, or more for a motion that needs it.
        channels: The channels to keep, or None for all.
        topic: The topics to use where there are several of a type, separated by commas.
        rig: The text of a rig file, for tracking images that have no tracks.
        row_rate: The rows a second of a file without times.
        quickest: A greater `rate` that had to serve as `row_rate` serves as that alone.
        more: The other fields of `ReadOptions`.

    Raises:
        InputError: If a recording cannot be used. The message names the cause.
    """
    raws = read_all(paths, ReadOptions(row_rate, channels, topic, rig, step_rate=rate, **more))
    if rate and rate > quickest and any(raw.borrows_rate for raw in raws):
        _LOG.warning("--rate %g is taken as --row-rate. To learn at it too, give both.", rate)
        rate = None
    return sample_alike(raws, rate, channels)


def read_all(paths: Sequence[Path], options: ReadOptions) -> list[RawRecording]:
    """Each wanted episode at these paths. A fault that many share is logged once."""
    limits.require(len(paths), limits.RECORDINGS, "recordings", "The command")
    raws, stored = [], 0
    for path in paths:
        episodes = read_episodes(path, options, quiet=True)
        raws += episodes
        stored += sum(raw.size for raw in episodes)
        limits.require(stored, limits.STORED_VALUES, "values", "The set of recordings")
    _warn((raw, fault) for raw in raws for fault in raw.faults)
    return raws


def sample_alike(
    raws: Sequence[RawRecording],
    rate: float | None = None,
    channels: Sequence[str] | None = None,
    like: Recording | None = None,
) -> list[Recording]:
    """Sample recordings at one rate, in one unit and on one turn: `like`'s, or else the first's."""
    units = {name: unit for raw in reversed(raws) for name, unit in raw.units.items()}
    converted = [agreement.in_units(raw, units) for raw in raws]
    raws = [raw for raw, _ in converted]
    told = [(raw, f"Converted to {units[n[0]]}: {brief(n)}.") for raw, n in converted if n]
    rate = _rate_for(raws, rate)
    takes = [raw.sample(rate, channels) for raw in raws]
    _require_one_unit(raws, takes, like)
    moved = on_one_turn(takes, {name for raw in raws for name in raw.angles}, like or takes[0])
    for raw, (_, names) in zip(raws, moved, strict=True):
        if names:
            told.append((raw, f"Put on the same turn as in {like or takes[0]}: {brief(names)}."))
    _warn(told)
    return [take for take, _ in moved]


def default_rate(raws: Sequence[RawRecording]) -> tuple[float, list[str]]:
    """The steps a second for some recordings, and the channels for which it was raised."""
    own = min(raw.rate for raw in raws)
    if own <= 0.9 * DEFAULT_RATE:
        return float(f"{own:.2g}"), []
    if not (quick := too_quick(raws, DEFAULT_RATE)):
        return DEFAULT_RATE, []
    enough = next((r for r in CLEANING.rates if not too_quick(raws, r)), CLEANING.rates[-1])
    rate = max(DEFAULT_RATE, min(enough, float(round(own))))
    return rate, quick * (rate > DEFAULT_RATE)


def read_raw(
    path: Path,
    row_rate: float | None = None,
    channels: Sequence[str] | None = None,
    topic: str | None = None,
    rig: str = "",
    quiet: bool = False,
    **more: Any,
) -> RawRecording:
    """One episode at its own times. Its faults are logged as warnings, unless `quiet` is set.

    `ReadOptions` explains the other arguments.
    """
    raws = read_episodes(path, ReadOptions(row_rate, channels, topic, rig, **more), quiet)
    require_one(raws)
    return raws[0]


def require_one(episodes: Sequence[RawRecording]) -> None:
    """Raise InputError, for a command that takes one episode, if there are several."""
    if len(episodes) > 1:
        raise InputError(
            f"{episodes[0].path} has {len(episodes)} episodes. "
            f"Choose one, as in --episodes {episodes[0].episode}."
        )


def read_episodes(path: Path, options: ReadOptions, quiet: bool = False) -> list[RawRecording]:
    """Each wanted episode at a path. Their faults are logged as warnings, unless `quiet` is set."""
    raws, stored = [], 0
    kind = format_of(path)
    episodes = kind.read(find_bag(path) or path, options)
    if (options.calibration or options.joint_unit) and kind not in (BAG, LEROBOT):
        from ff_recordings.lerobot.exports import in_radians

        # The joints may get other names, so the channels are chosen later.
        episodes = in_radians(list(kind.read(path, replace(options, channels=None))), options)
    for raw in episodes:
        if not raw.episode or options.wants(raw.episode):
            raws.append(cleaned(raw, options.angles or ()))
            stored += raw.size
            limits.require(stored, limits.STORED_VALUES, "values", path)
            limits.require(len(raws), limits.RECORDINGS, "episodes or more", path)
    if not raws:
        raise InputError(f"{path} has no episode {options.episodes or 'at all'}.")
    require_channels(str(path), raws[0].channels, options.angles or ())
    if not quiet:
        _warn((raw, fault) for raw in raws for fault in raw.faults)
    return raws


def _rate_for(raws: Sequence[RawRecording], asked: float | None) -> float:
    if asked is None:
        rate, quick = default_rate(raws)
        if quick:
            sentence = "%s moves too quickly for %g Hz, so the rate is %g Hz. --rate sets another."
            _LOG.warning(sentence, brief(quick), DEFAULT_RATE, rate)
        return rate
    if quick := too_quick(raws, asked):
        sentence = "%s moves too quickly for %g Hz, and is smoothed. Train with a higher --rate."
        _LOG.warning(sentence, brief(quick), asked)
    return asked


def _require_one_unit(
    raws: Sequence[RawRecording], takes: Sequence[Recording], like: Recording | None
) -> None:
    pairs = list(zip(raws, takes, strict=True))
    marks = {IN_PIXELS in r.faults: r.path for r, t in pairs if r.rig and t.joints != t.channels}
    if len(marks) > 1:
        raise InputError(
            f"The marks are in pixels in {marks[True]}, but in metres in {marks[False]}."
        )
    by_source = {str(like): [like]} if like else {}
    for raw, take in pairs:
        by_source.setdefault(str(raw.path), []).append(take)
    if len(by_source) > 1:
        sizes = {source: agreement.sizes_of(own) for source, own in by_source.items()}
        agreement.require_one_unit(sizes, takes[0].joints)


def _warn(faults: Iterable[tuple[RawRecording, str]]) -> None:
    """Log each sentence once, with whom it concerns. Of one file's many, the rest are counted."""
    whose: dict[str, list[RawRecording]] = {}
    for raw, fault in faults:
        whose.setdefault(fault, []).append(raw)
    said, untold = Counter[Path](), Counter[Path]()
    for fault, raws in whose.items():
        paths = dict.fromkeys(str(raw.path) for raw in raws)
        said[raws[0].path] += 1
        if said[raws[0].path] <= _MOST_WARNINGS or len(raws) > 1:
            _LOG.warning("%s: %s", brief(paths) if raws[1:] else raws[0], fault)
        else:
            untold[raws[0].path] += 1
    for path, count in untold.items():
        _LOG.warning(
            "%s: There are %d more such warnings, which `ffmodel inspect` lists.", path, count
        )
