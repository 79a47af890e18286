"""Finding the episodes in a tree of named arrays, as NumPy, MATLAB and HDF5 files hold them."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ff_model.data import rotations
from ff_model.errors import InputError
from ff_recordings import limits
from ff_recordings.notes import brief, left_out
from ff_recordings.options import ReadOptions
from ff_recordings.raw import RawRecording
from ff_recordings.stores.layouts import apply_layout
from ff_recordings.table.reader import recordings_of
from ff_recordings.table.table import Column, Table
from ff_ros.topics.channels import AXES

Tree = Mapping[str, Any]
"""Its values are trees, lists of trees, and arrays, which need not be loaded yet."""

_NUMBERED = re.compile(r"(.*?)(\d+)")
_EPISODE = re.compile(r"(arr|demo|ep|traj|take|trial|run|rollout)[a-z]*[ _-]?", re.IGNORECASE)
_TIME = re.compile(r"t|ts|times?|time_?stamps?|stamps?", re.IGNORECASE)
_RATE = re.compile(r"fps|fs|hz|(\w+_)?(rate|freq|frequency)", re.IGNORECASE)
_PERIOD = re.compile(r"dt|ts|period|time_?step", re.IGNORECASE)
_NAMES = re.compile(r"(\w+_)?(names|columns|labels|channels)", re.IGNORECASE)
_FEWEST_ROWS = 4
# A side of an array is no list of markers if it is longer, and no image's if it is shorter.
_MOST_MARKERS, _FEWEST_PIXELS = 20, 64


def recordings_in(path: Path, tree: Tree, options: ReadOptions) -> Iterator[RawRecording]:
    """The episodes in a tree. What lies beside them, such as a rate, holds for them all."""
    shared: dict[str, Any] = {}
    episodes = _episodes(_unstacked(tree), shared) or {"": {}}
    limits.require(len(episodes), limits.RECORDINGS, "episodes", path)
    for name, own in episodes.items():
        if not name or options.wants(name):
            table = _table(path, _leaves(own), shared, options)
            table.episode = name if len(episodes) > 1 else ""
            yield from recordings_of(table, options)


def _episodes(tree: Tree, rest: dict[str, Any], prefix: str = "") -> dict[str, Tree]:
    """The trees that are items of a list, or numbered alike. All other leaves go into `rest`."""
    episodes: dict[str, Tree] = {}
    stems = Counter(m[1] for m in map(_NUMBERED.fullmatch, tree) if m)
    for key in sorted(tree, key=lambda key: int(m[2]) if (m := _NUMBERED.fullmatch(key)) else -1):
        value, match = tree[key], _NUMBERED.fullmatch(key)
        nested = isinstance(value, Mapping)
        if isinstance(value, list):
            episodes |= {f"{key}_{i}": _as_tree(each) for i, each in enumerate(value)}
        elif (
            match
            and (nested or (stems[match[1]] > 1 and _is_like_episode(value, tree, match[1])))
            and (_EPISODE.fullmatch(match[1]) or not match[1])
        ):
            episodes[key] = _as_tree(value)
        elif nested:
            episodes |= _episodes(value, rest, f"{prefix}{key}/")
        else:
            rest[prefix + key] = value
    return episodes


def _is_like_episode(array: Any, tree: Tree, stem: str) -> bool:
    """Whether numbered arrays are takes, which have one width, and not the parts of one take."""
    shapes = [np.shape(each) for key, each in tree.items() if key.startswith(stem)]
    return all(len(shape) == 2 and min(shape) == min(np.shape(array)) for shape in shapes)


def _unstacked(tree: Tree) -> Tree:
    """The tree with its arrays of (episodes, rows, ...) as a list of episodes."""
    shapes = {key: list(getattr(each, "shape", ())) for key, each in tree.items()}
    for shape in (each for each in shapes.values() if len(each) == 3):
        # Else it is (rows, markers, 3), or a matrix for each row.
        stacked = shape[1] == max(shape) or (shape[1] > _MOST_MARKERS and shape[2] != 3)
        keys = [key for key, own in shapes.items() if own[:2] == shape[:2]]
        timed = any(own == shape[:1] and _TIME.fullmatch(key) for key, own in shapes.items())
        small = math.prod(shape) <= limits.STORED_VALUES and shape[2] < _FEWEST_PIXELS
        if stacked and small and not timed:
            takes = [{key: tree[key][i] for key in keys} for i in range(shape[0])]
            return {key: each for key, each in tree.items() if key not in keys} | {"episode": takes}
    return tree


def _as_tree(value: Any) -> Tree:
    return value if isinstance(value, Mapping) else {"": value}


def _leaves(tree: Tree, prefix: str = "") -> dict[str, Any]:
    leaves: dict[str, Any] = {}
    for key, value in tree.items():
        nested = isinstance(value, Mapping)
        leaves |= _leaves(value, f"{prefix}{key}/") if nested else {prefix + key: value}
    return leaves


def _table(path: Path, own: dict[str, Any], shared: dict[str, Any], options: ReadOptions) -> Table:
    leaves = shared | own
    numeric = {k: v for k, v in leaves.items() if getattr(v, "dtype", np.dtype("O")).kind in "biuf"}
    arrays = {key: each for key, each in numeric.items() if math.prod(each.shape) > 1}
    rows = _count_rows({key: each for key, each in arrays.items() if key in own} or arrays)
    if rows < _FEWEST_ROWS:
        raise InputError(f"{path} has no array of numbers with rows. It has: {brief(leaves)}.")
    limits.require_rows(path, rows)
    table, unused = Table(path, {}), []
    texts = {k: v for k, v in leaves.items() if k not in numeric and _NAMES.fullmatch(_last(k))}
    if (ends := arrays.pop("episode_ends", arrays.pop("meta/episode_ends", None))) is not None:
        table.columns["episode"] = np.searchsorted(ends, np.arange(rows), "right")
    clocks = {max(each.shape): key for key, each in arrays.items() if _is_time(key)}
    for key, array in _by_clock(arrays, clocks):
        length = next((side for side in array.shape if side in clocks), rows)
        found = _columns(table, key, array, length, texts)
        if len(clocks) > 1:
            label = f"{key} time" if key in clocks.values() else ""
            found = {label or k: _padded(each, max(clocks)) for k, each in found.items()}
        table.columns |= found
        unused += [key] * (not found)
    for key, scalar in numeric.items():
        value = float(np.ravel(scalar)[0]) if math.prod(scalar.shape) == 1 else 0
        if value > 0 and (_RATE.fullmatch(_last(key)) or _PERIOD.fullmatch(_last(key))):
            table.rate = value if _RATE.fullmatch(_last(key)) else 1 / value
    unused += [k for k, v in leaves.items() if k not in numeric | texts and not isinstance(v, str)]
    if unused:
        table.faults.append(left_out(unused, "they are images or copies, or have other rows"))
    if not apply_layout(table, leaves, options):
        _shorten_names(table)
    return table


def _is_time(key: str) -> bool:
    return any(map(_TIME.fullmatch, key.split("/")[-2:]))


def _by_clock(arrays: dict[str, Any], clocks: dict[int, str]) -> list[tuple[str, Any]]:
    """Where sensors have times of their own, each time before the arrays of its length."""
    if len(clocks) < 2:
        return list(arrays.items())

    def place(key: str) -> tuple[int, bool]:
        length = next((side for side in arrays[key].shape if side in clocks), 0)
        return -length, key not in clocks.values()

    kept = [key for key in arrays if key in clocks.values() or not _is_time(key)]
    return [(key, arrays[key]) for key in sorted(kept, key=place)]


def _padded(values: Column, rows: int) -> Column:
    return np.concatenate([values, np.full((rows - len(values), *values.shape[1:]), np.nan)])


def _count_rows(arrays: dict[str, Any]) -> int:
    """The length of the times, or else the length that most arrays have."""
    if timed := [max(array.shape) for key, array in arrays.items() if _is_time(key)]:
        return int(max(timed))
    lengths = Counter(max(a.shape) if len(a.shape) < 3 else a.shape[0] for a in arrays.values())
    sides = Counter(side for array in arrays.values() for side in set(array.shape[:2]))
    # A short take of a wide state has fewer rows than columns.
    candidates = [*lengths, *(a.shape[0] for a in arrays.values() if a.shape[0] > _FEWEST_ROWS * 4)]
    rows = int(max(candidates, key=lambda side: (sides[side], side), default=0))
    return rows - (rows - 1 in lengths)


def _columns(
    table: Table, key: str, array: Any, rows: int, texts: dict[str, Any]
) -> dict[str, Column]:
    """The columns in an array, whichever of its sides the rows are. Empty if it has none."""
    if array.shape[0] == rows + 1:
        # The last observation of an episode has no action.
        array = array[:rows] if math.prod(array.shape[1:]) <= limits.CHANNELS else array
    if rows not in array.shape or (width := math.prod(array.shape) // rows) > limits.CHANNELS:
        return {}
    limits.require_channel_count(table.path, width, rows)
    values = np.moveaxis(np.asarray(array), array.shape.index(rows), 0)
    if values.shape[1:] == (4, 4) and (values[:, 3, 3] == 1).all():
        turns = rotations.to_quaternions(values[:, :3, :3].astype(float), np.array([0, 0, 0, 1]))
        pose = np.hstack([values[:, :3, 3], turns])
        return {f"{key or 'hand'}_{axis}": each for axis, each in zip(AXES, pose.T, strict=True)}
    values = values.reshape(rows, width)
    for text in texts.values():
        names = [(n.decode() if isinstance(n, bytes) else str(n)).strip() for n in np.ravel(text)]
        fits = len(set(names)) == width > 1 and table.columns.keys().isdisjoint(names)
        if fits and not re.search("action|command|vel|effort", key):
            return dict(zip(names, values.T, strict=True))
    return {key: values[:, 0] if width == 1 and key else values}


def _shorten_names(table: Table) -> None:
    """Drop the groups' names where the arrays' own differ. A lone array has no name of use."""
    uses = Counter(map(_last, table.columns))
    short = {key: _last(key) for key in table.columns if uses[_last(key)] == 1}
    table.columns = {short.get(key, key): each for key, each in table.columns.items()}
    table.named = not re.fullmatch(r"|arr_0|data|array|x|m", "/".join(table.columns), re.IGNORECASE)


def _last(key: str) -> str:
    return key.rpartition("/")[2]
