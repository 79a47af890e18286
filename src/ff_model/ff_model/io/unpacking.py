"""From the named arrays of a file to a model, checking that they fit together."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ff_description.chain import Chain
from ff_model.arrays import Floats
from ff_model.data.scaling import Scaling
from ff_model.errors import InputError
from ff_model.io.header import MOVES, Header, MovesEntry
from ff_model.io.migration import from_format_1
from ff_model.levels.behaviour import Behaviour
from ff_model.levels.demonstration import Demonstration, Take
from ff_model.levels.higher import PHRASE, Passage
from ff_model.levels.schedule import Primitives, ProgramRef
from ff_model.model import Model
from ff_model.relations.routine import FEATURES, OUTPUTS, Routine
from ff_model.rnn.network import JordanWeights
from ff_model.segmentation.clustering import ClusterSegmenter
from ff_model.segmentation.features import FeatureExtractor
from ff_model.segmentation.grouping import DESCRIPTORS
from ff_model.segmentation.segmenter import Segment, Segmenter
from ff_model.settings import Settings
from ff_model.skills.library import MoveLibrary
from ff_model.tani.training_rule import BiasSegmenter

Arrays = Mapping[str, Any]

_LONGEST_CHUNK = 10**7


def from_arrays(header: Header, arrays: Arrays) -> Model:
    """The inverse of `to_arrays`. Raises ValueError, LookupError or TypeError on damage."""
    for name, values in arrays.items():
        known = values[~np.isnan(values)] if name.endswith("_values") else values
        if values.dtype == bool or not np.isfinite(known).all():
            raise ValueError("it holds numbers that are not finite")
    settings, primitives = _settings(header), _primitives(header, arrays)
    lower = _network("lower", len(header.channels), arrays)
    phase_inputs = lower.sizes.bias - primitives.codes.shape[1]
    if phase_inputs < 0 or (phase_inputs > 0) != settings.spec.restarts_at_cuts:
        raise ValueError("its primitives do not fit its lower level")
    context = lower.sizes.context if settings.spec.restarts_at_cuts else 0
    segmenter: Segmenter = (
        _cluster_segmenter(header, arrays)
        if settings.spec.clusters_segments
        else BiasSegmenter(lower, primitives.codes, settings)
    )
    model = Model(
        rate=header.rate,
        channels=header.channels,
        joints=header.joints,
        rig=header.rig,
        settings=settings,
        scaling=_scaling(header, arrays),
        segmenter=segmenter,
        primitives=primitives,
        lower=lower,
        lessons=_lessons(header, arrays, context),
        behaviours=_behaviours(header, arrays, context),
        curve=_shaped(arrays, "curve", -1),
    )
    if header.format == 1:
        return from_format_1(model)
    moves = _moves(header.moves, arrays) if header.moves else None
    return replace(
        model, takes=_takes(header, arrays, model), robot=_robot(header), trained_moves=moves
    )


def _moves(entry: MovesEntry, arrays: Arrays) -> MoveLibrary:
    own = {
        name.removeprefix(MOVES): each for name, each in arrays.items() if name.startswith(MOVES)
    }
    skills, repertoire, routines = from_arrays(entry.skills, own), entry.repertoire, {}
    kinds, numbers = range(len(repertoire.kinds)), range(len(repertoire.operators))
    if not all(
        o.behaviour in skills.behaviours and o.thing in kinds and o.ends
        for o in repertoire.operators
    ):
        raise ValueError("an operator does not fit its behaviours")
    for i, each in enumerate(entry.routines):
        network = _network(f"routine{i}", OUTPUTS, arrays)
        if network.sizes.bias != len(each.steps) + FEATURES or any(
            s.operator not in numbers or not s.ends for s in each.steps
        ):
            raise ValueError("a routine does not fit its network")
        routines[each.name] = Routine(
            each.steps, each.known, each.parked, each.memory, each.reach, network
        )
    return MoveLibrary(repertoire, skills, routines)


def _settings(header: Header) -> Settings:
    try:
        return Settings.from_mapping(header.settings)
    except InputError as error:
        raise ValueError(str(error).rstrip(".")) from error


def _scaling(header: Header, arrays: Arrays) -> Scaling:
    half_range = _shaped(arrays, "half_range", len(header.channels))
    _require_positive(half_range)
    return Scaling(_shaped(arrays, "centre", len(header.channels)), half_range)


def _robot(header: Header) -> Chain | None:
    robot = Chain.from_fields(header.robot) if header.robot else None
    if robot and not set(robot.names) <= set(header.joints) <= set(header.channels):
        raise ValueError("its robot does not fit its channels")
    return robot


def _primitives(header: Header, arrays: Arrays) -> Primitives:
    count, programs = len(header.primitives), {}
    for entry in header.programs:
        if not set(entry.pose) <= set(header.channels):
            raise ValueError("a program's pose does not fit its channels")
        _primitive_numbers(np.array([entry.primitive]), header)
        content = arrays[f"program{entry.primitive}"].tobytes() if header.format > 1 else b""
        programs[entry.primitive] = ProgramRef(entry.path, entry.pose, content)
    durations = _shaped(arrays, "primitive_durations", count)
    _require_positive(durations)
    if durations.max() > _LONGEST_CHUNK:
        raise ValueError("a primitive is too long")
    codes = _shaped(arrays, "primitive_codes", count, -1)
    starts = _shaped(arrays, "primitive_starts", count, len(header.channels))
    return Primitives(header.primitives, codes, durations, starts, programs)


def _cluster_segmenter(header: Header, arrays: Arrays) -> ClusterSegmenter:
    if header.segmenter is None:
        raise ValueError("it has no segmenter")
    (heading_gain, time_scale, shortest), channels = header.segmenter, len(header.channels)
    centre, place, velocity, burst, floor = _shaped(arrays, "lens", 5, channels)
    extractor = FeatureExtractor(
        centre, place, velocity, burst, floor, heading_gain, header.rate, time_scale
    )
    centres = _shaped(arrays, "centres", -1, DESCRIPTORS * channels)
    primitives = _primitive_numbers(_shaped(arrays, "centre_owners", len(centres)), header)
    return ClusterSegmenter(extractor, shortest, centres, primitives)


def _lessons(header: Header, arrays: Arrays, context: int) -> tuple[Demonstration, ...]:
    count = sum(entry.length for entry in header.lessons)
    primitives, durations = _shaped(arrays, "lesson_chunks", count, 2).astype(int).T
    _primitive_numbers(primitives, header)
    _require_positive(durations)
    steps = durations.sum() + len(header.lessons)
    values = _shaped(arrays, "lesson_values", steps, len(header.channels))
    descriptors = _shaped(arrays, "lesson_traits", count, -1)
    contexts = _shaped(arrays, "lesson_manners", count, context)
    lessons, step, first = [], 0, 0
    for entry in header.lessons:
        own = slice(first, first + entry.length)
        ends = np.cumsum(durations[own]).tolist()
        segments = tuple(map(Segment, [0, *ends], ends, primitives[own].tolist()))
        take = values[step : step + ends[-1] + 1]
        lessons.append(Demonstration(entry.name, take, segments, descriptors[own], contexts[own]))
        step, first = step + len(take), own.stop
    return tuple(lessons)


def _takes(header: Header, arrays: Arrays, model: Model) -> tuple[Take, ...]:
    lengths = [entry.values for entry in header.takes]
    values = _shaped(arrays, "take_values", sum(lengths), len(header.channels))
    takes = []
    for entry, own in zip(header.takes, _split(values, lengths), strict=True):
        lesson, cuts = model.lesson_of(entry.name), entry.cuts
        if not lesson or (
            cuts and (len(cuts) != len(lesson.segments) + 1 or max(cuts) >= len(own))
        ):
            raise ValueError("a take does not fit its lesson")
        takes.append(Take(entry.name, entry.label, own, cuts, entry.aside, entry.variant))
    return tuple(takes)


def _behaviours(header: Header, arrays: Arrays, context: int) -> dict[str, Behaviour]:
    entries = header.behaviours
    lengths = [sum(length for _, length in entry.passages) for entry in entries]
    starts = _shaped(arrays, "behaviour_starts", len(entries), len(header.channels))
    initial_contexts = _split(_shaped(arrays, "behaviour_manners", sum(lengths), context), lengths)
    numbers = {number for entry in entries for number, _ in entry.passages}
    highers = {number: _higher(number, arrays) for number in numbers}
    behaviours, contexts = {}, _shaped(arrays, "behaviour_contexts", -1)
    for entry, start, own in zip(entries, starts, initial_contexts, strict=True):
        passages = []
        for number, length in entry.passages:
            shape = (-(-length // PHRASE), highers[number].sizes.context)
            first, contexts = np.split(contexts, [math.prod(shape)])
            passages.append(Passage(highers[number], first.reshape(shape), length))
        error = math.nan if entry.error is None else entry.error
        behaviours[entry.name] = Behaviour(tuple(passages), own, start, error)
    return behaviours


def _higher(number: int, arrays: Arrays) -> JordanWeights:
    # A context unit has a gain of 1, and the visible units have more.
    visible = int(np.sum(arrays[f"higher{number}_gain"] > 1))
    network = _network(f"higher{number}", visible, arrays)
    if network.sizes.bias or not 1 < visible <= arrays["primitive_codes"].shape[1] + 1:
        raise ValueError("its codes do not fit its higher level")
    return network


def _network(prefix: str, visible: int, arrays: Arrays) -> JordanWeights:
    parts = ((name.partition("_"), values) for name, values in arrays.items())
    return JordanWeights.from_arrays(visible, {n: a for (own, _, n), a in parts if own == prefix})


def _shaped(arrays: Arrays, name: str, *shape: int) -> Any:
    """The array, if it has this shape, in which -1 is any length."""
    found = arrays[name].shape
    if len(found) != len(shape) or any(b not in (a, -1) for a, b in zip(found, shape, strict=True)):
        raise ValueError(f"{name} has the shape {found}, not {shape}")
    return arrays[name]


def _split(rows: Floats, lengths: list[int]) -> list[Floats]:
    return np.split(rows, np.cumsum(lengths, dtype=int))[:-1]


def _primitive_numbers(values: Any, header: Header) -> Any:
    if not len(values) or not np.isin(values, range(len(header.primitives))).all():
        raise ValueError("it names a primitive that it does not have")
    return values.astype(int)


def _require_positive(values: Floats) -> None:
    if not (values > 0).all():
        raise ValueError("a range or a duration is not positive")
