"""Reading a dataset's folder: each episode is a take of its task."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa

from ff_model.arrays import Floats, Integers
from ff_model.errors import InputError, listing
from ff_recordings import limits, notes
from ff_recordings.lerobot.channels import Channels, Feature, interpret
from ff_recordings.lerobot.dataset import EPISODE, FRAME, TASK, TIME, Dataset
from ff_recordings.options import ReadOptions
from ff_recordings.raw import RawRecording, Stream

_COUNTERS = (EPISODE, FRAME, TASK, TIME, "index")


def read_lerobot(path: Path, options: ReadOptions) -> Iterator[RawRecording]:
    """The wanted episodes of a dataset. Its videos are needed only with a rig."""
    dataset = Dataset(path)
    (episodes, frames, tasks), stamps, channels = _load(dataset, options)
    # Arrow keeps what it has freed, which training could not use.
    pa.default_memory_pool().release_unused()
    cameras = [key for key, entry in dataset.info.features.items() if entry.is_camera]
    faults = channels.faults
    camera = None
    if options.rig:
        from ff_recordings.lerobot.cameras import Camera

        camera = Camera.chosen(dataset, cameras, channels.names, options, faults)
    elif cameras:
        faults.append(f"To track things in {listing(cameras)}, give a rig file with --rig.")
    kept = [i for i, name in enumerate(channels.names) if not (camera and name in camera.names)]
    names = tuple(channels.names[i] for i in kept)

    order = np.lexsort((frames, episodes))
    bounds = [0, *np.flatnonzero(np.diff(episodes[order])) + 1, len(order)]
    rows_of = {int(episodes[order[a]]): order[a:b] for a, b in pairwise(bounds)}
    limits.require(len(rows_of), limits.RECORDINGS, "episodes", path)
    for episode, rows in _sound(dataset, rows_of, frames, tasks, options, faults).items():
        times, own = (frames[rows] - frames[rows[0]]) / dataset.info.fps, list[str]()
        # The stamps are single precision, and LeRobot itself makes them from the frame numbers.
        stamped = stamps[rows] - float(stamps[rows[0]])
        if np.abs(stamped - times).max() > 0.5 / dataset.info.fps:
            rising = (np.diff(stamped) > 0).all()
            times = stamped.astype(float) if rising else times
            used = TIME if rising else "fps"
            own.append(f"Its {TIME} disagrees with its fps, and its {used} is used.")
        values = channels.values[rows]
        streams = [Stream(names, times, values[:, kept] if camera else values)]
        if camera:
            streams.append(Stream(camera.names, times, camera.track(episode, frames[rows], own)))
        task = " ".join(dataset.tasks.get(tasks[rows[0]], "").split())
        yield RawRecording(
            path,
            task or path.resolve().name,
            streams,
            channels.joints,
            options.rig if camera else "",
            (*dataset.faults, *faults, *own),
            channels.robot,
            episode=str(episode),
            frames=frames[rows],
            units=channels.units,
        )


def _load(dataset: Dataset, options: ReadOptions) -> tuple[Integers, Floats, Channels]:
    """Of all rows: the (3, rows) episodes, frames and tasks, the time stamps, and the channels."""
    path, entries = dataset.root, dataset.info.features
    keys = [key for key, entry in entries.items() if key not in _COUNTERS and not entry.is_camera]
    vectors = [key for key in keys if entries[key].is_vector]
    limits.require(sum(sum(entries[k].shape) for k in vectors), limits.COLUMNS, "columns", path)
    table = dataset.frames([*_COUNTERS, *vectors])
    *counters, stamps = (dataset.numbers(table, key)[:, 0] for key in _COUNTERS[:4])
    if not np.isfinite(counters).all():
        raise InputError(f"{path} has rows without their {EPISODE}, {FRAME} or {TASK}.")
    stored = [key for key in vectors if key in table.column_names]
    features = {k: Feature(dataset.numbers(table, k), entries[k].flat_names) for k in stored}
    numbers = np.array(counters, int)
    try:
        channels = interpret(features, numbers[0], options, dataset.info.robot_type or "")
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    if others := [key for key in keys if key not in stored]:
        channels.faults.append(notes.left_out(others, "they hold no row of numbers"))
    return numbers, stamps, channels


def _sound(
    dataset: Dataset,
    rows_of: Mapping[int, Integers],
    frames: Integers,
    tasks: Integers,
    options: ReadOptions,
    faults: list[str],
) -> dict[int, Integers]:
    """The rows of the wanted episodes that can be used. Adds to `faults` what is odd about any."""

    def tell(episodes: Iterable[int], fault: str) -> list[int]:
        if found := [each for each in episodes if options.wants(str(each))]:
            shown = notes.brief(map(str, found))
            faults.append(f"Episode{'s' * (len(found) > 1)} {shown}: {fault}.")
        return found

    listed = dataset.episodes
    tell((each for each in listed if each not in rows_of), "listed, but not in the data files")
    unlisted = (each for each in rows_of if listed and each not in listed)
    left_out = tell(unlisted, "left out, as not in the dataset's list")
    doubled = (each for each, rows in rows_of.items() if not np.diff(frames[rows]).all())
    left_out += tell(doubled, "left out, as frames are stored twice")
    kept = {e: rows for e, rows in rows_of.items() if e not in left_out and options.wants(str(e))}
    if left_out and not kept:
        raise InputError(f"{dataset.root}: {faults[-1]}")
    lengths = {each: listed.get(each, {}).get("length") or len(rows) for each, rows in kept.items()}
    tell((e for e in kept if len(kept[e]) != lengths[e]), "the number of frames is not as listed")
    tell((e for e in kept if np.ptp(tasks[kept[e]])), "the task changes, and the first is the name")
    return kept
