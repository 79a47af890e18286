"""A model as named arrays and one JSON description, and the checks on reading them back."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, astuple, replace
from typing import Any

import numpy as np

from ff_description.chain import Chain
from ff_model.arrays import Floats
from ff_model.data.scaling import Scaling
from ff_model.errors import InputError
from ff_model.io.migration import from_format_1
from ff_model.levels.demonstration import Demonstration, Take
from ff_model.levels.higher import PHRASE, Passage
from ff_model.levels.schedule import Primitives, ProgramRef
from ff_model.model import Behaviour, Model
from ff_model.rnn.network import JordanWeights
from ff_model.segmentation.features import FeatureExtractor
from ff_model.segmentation.grouping import DESCRIPTORS
from ff_model.segmentation.segmenter import ClusterSegmenter, Segment
from ff_model.settings import Settings

FORMAT_VERSION = 2

_LONGEST_CHUNK = 10**7
_LENS_ROWS = 5


def to_arrays(model: Model) -> dict[str, Any]:
    """All that a model holds. docs/model.md lists the entries."""
    behaviours, lessons = model.behaviours.values(), model.lessons
    passages = [passage for behaviour in behaviours for passage in behaviour.passages]
    highers = list(dict.fromkeys(passage.network for passage in passages))
    description: dict[str, Any] = {
        "format": FORMAT_VERSION,
        "rate": float(model.rate),
        "channels": model.channels,
        "joints": model.joints,
        "rig": model.rig,
        "settings": asdict(model.settings),
        "primitives": model.primitives.names,
        "programs": [
            {"primitive": index, "path": own.path, "pose": own.pose}
            for index, own in model.programs.items()
        ],
        "behaviours": [
            {
                "name": name,
                "passages": [[highers.index(each.network), each.length] for each in own.passages],
                "error": None if math.isnan(own.error) else own.error,
            }
            for name, own in model.behaviours.items()
        ],
        "lessons": [{"name": each.name, "length": len(each.segments)} for each in lessons],
        "takes": [{**take._asdict(), "values": len(take.values)} for take in model.takes],
        "robot": model.robot.fields() if model.robot else None,
    }
    arrays = {
        "curve": model.curve,
        "centre": model.scaling.centre,
        "half_range": model.scaling.half_range,
        "primitive_codes": model.primitives.codes,
        "primitive_durations": model.primitives.durations,
        "primitive_starts": model.primitives.starts,
        "behaviour_starts": np.array([behaviour.start for behaviour in behaviours]),
        "behaviour_contexts": np.concatenate([each.contexts.ravel() for each in passages]),
        "behaviour_manners": np.vstack([behaviour.initial_contexts for behaviour in behaviours]),
        "lesson_values": np.vstack([lesson.values for lesson in lessons]),
        "take_values": np.vstack([lessons[0].values[:0], *(take.values for take in model.takes)]),
        "lesson_chunks": np.vstack([lesson.chunks for lesson in lessons]),
        "lesson_traits": np.vstack([lesson.descriptors for lesson in lessons]),
        "lesson_manners": np.vstack([lesson.initial_contexts for lesson in lessons]),
    }
    for index, program in model.programs.items():
        arrays[f"program{index}"] = np.frombuffer(program.content, np.uint8)
    networks = {"lower": model.lower} | {f"higher{i}": each for i, each in enumerate(highers)}
    for prefix, network in networks.items():
        arrays |= {f"{prefix}_{name}": values for name, values in network.arrays().items()}
    if segmenter := model.segmenter:
        extractor = segmenter.extractor
        description["segmenter"] = [
            extractor.heading_gain,
            extractor.time_scale,
            segmenter.shortest,
        ]
        arrays["lens"] = np.array(astuple(extractor)[:_LENS_ROWS])
        arrays |= {"centres": segmenter.centres, "centre_owners": segmenter.cluster_to_primitive}
    return {"description": np.array(json.dumps(description)), **arrays}


def from_arrays(description: Mapping[str, Any], arrays: Mapping[str, Any]) -> Model:
    """The inverse of `to_arrays`. Raises ValueError, LookupError or TypeError on damage."""
    for name, values in arrays.items():
        if not np.isfinite(values[~np.isnan(values)] if name.endswith("_values") else values).all():
            raise ValueError("it holds numbers that are not finite")
    channels, names = _texts(description["channels"]), _texts(description["primitives"])
    lower = _network("lower", len(channels), arrays)
    primitives = Primitives(
        names,
        _shaped(arrays, "primitive_codes", len(names), -1),
        _shaped(arrays, "primitive_durations", len(names)),
        _shaped(arrays, "primitive_starts", len(names), len(channels)),
        _programs(description, arrays),
    )
    scaling = Scaling(*(_shaped(arrays, name, len(channels)) for name in ("centre", "half_range")))
    _require_positive(description["rate"], *scaling.half_range, *primitives.durations)
    try:
        settings = Settings.from_mapping(description["settings"])
    except InputError as error:
        raise ValueError(str(error).rstrip(".")) from error
    phase_inputs, by_paper = (
        lower.sizes.bias - primitives.codes.shape[1],
        settings.recipe == "paper",
    )
    if (
        phase_inputs < 0
        or (phase_inputs == 0) != by_paper
        or primitives.durations.max() > _LONGEST_CHUNK
    ):
        raise ValueError("its primitives do not fit its lower level")
    initial_context = 0 if by_paper else lower.sizes.context
    model = Model(
        description["rate"],
        channels,
        _texts(description["joints"]),
        str(description["rig"]),
        settings,
        scaling,
        None if by_paper else _segmenter(description, arrays),
        primitives,
        lower,
        _lessons(description, arrays, initial_context),
        _behaviours(description, arrays, initial_context),
        _shaped(arrays, "curve", -1),
    )
    if description["format"] == 1:
        return from_format_1(model)
    robot = Chain.from_fields(description["robot"]) if description["robot"] else None
    if robot and not set(robot.names) <= set(model.joints) <= set(channels):
        raise ValueError("its robot does not fit its channels")
    return replace(model, takes=_takes(description, arrays, model), robot=robot)


def _takes(
    description: Mapping[str, Any], arrays: Mapping[str, Any], model: Model
) -> tuple[Take, ...]:
    lengths = [entry["values"] for entry in description["takes"]]
    _require_positive(*lengths)
    values = _shaped(arrays, "take_values", sum(lengths), len(model.channels))
    takes = []
    for entry, own in zip(
        description["takes"], np.split(values, np.cumsum(lengths, dtype=int)), strict=False
    ):
        name, label, aside = _texts([entry["name"], entry["label"], entry["aside"]])
        cuts, lesson = tuple(map(int, entry["cuts"])), model.lesson_of(name)
        if (
            not lesson
            or len(cuts) not in (0, len(lesson.segments) + 1)
            or not all(0 <= c < len(own) for c in cuts)
        ):
            raise ValueError("a take does not fit its lesson")
        takes.append(Take(name, label, own, cuts, aside))
    return tuple(takes)


def _programs(description: Mapping[str, Any], arrays: Mapping[str, Any]) -> dict[int, ProgramRef]:
    programs = {}
    for entry in description["programs"]:
        pose = {name: float(value) for name, value in dict(entry["pose"]).items()}
        if not set(pose) <= set(description["channels"]) or not np.isfinite([*pose.values()]).all():
            raise ValueError("a program's pose does not fit its channels")
        (index,) = _indices(np.array([entry["primitive"]]), description).tolist()
        content = arrays[f"program{index}"].tobytes() if description["format"] > 1 else b""
        programs[index] = ProgramRef(_texts([entry["path"]])[0], pose, content)
    return programs


def _segmenter(description: Mapping[str, Any], arrays: Mapping[str, Any]) -> ClusterSegmenter:
    channels = len(description["channels"])
    heading_gain, time_scale, shortest = description["segmenter"]
    _require_positive(heading_gain, round(time_scale), int(shortest))
    centre, place, velocity, burst, floor = _shaped(arrays, "lens", _LENS_ROWS, channels)
    rate = description["rate"]
    extractor = FeatureExtractor(
        centre, place, velocity, burst, floor, heading_gain, rate, time_scale
    )
    centres = _shaped(arrays, "centres", -1, DESCRIPTORS * channels)
    cluster_to_primitive = _indices(_shaped(arrays, "centre_owners", len(centres)), description)
    return ClusterSegmenter(extractor, int(shortest), centres, cluster_to_primitive)


def _lessons(
    description: Mapping[str, Any], arrays: Mapping[str, Any], initial_context: int
) -> tuple[Demonstration, ...]:
    entries = description["lessons"]
    lengths = [entry["length"] for entry in entries]
    chunks = _shaped(arrays, "lesson_chunks", sum(lengths), 2).astype(int)
    _require_positive(*lengths, chunks[:, 1].min())
    _indices(chunks[:, 0], description)
    steps = chunks[:, 1].sum() + len(entries)
    values = _shaped(arrays, "lesson_values", steps, len(description["channels"]))
    descriptors = _shaped(arrays, "lesson_traits", len(chunks), -1)
    initial_contexts = _shaped(arrays, "lesson_manners", len(chunks), initial_context)
    lessons, step, first = [], 0, 0
    for name, length in zip(_texts([entry["name"] for entry in entries]), lengths, strict=True):
        own = slice(first, first + length)
        ends = np.cumsum(chunks[own, 1]).tolist()
        segments = tuple(map(Segment, [0, *ends], ends, chunks[own, 0].tolist()))
        take = values[step : step + ends[-1] + 1]
        lessons.append(Demonstration(name, take, segments, descriptors[own], initial_contexts[own]))
        step, first = step + len(take), own.stop
    return tuple(lessons)


def _behaviours(
    description: Mapping[str, Any], arrays: Mapping[str, Any], initial_context: int
) -> dict[str, Behaviour]:
    entries = description["behaviours"]
    lengths = [sum(length for _, length in entry["passages"]) for entry in entries]
    _require_positive(len(entries), *lengths)
    starts = _shaped(arrays, "behaviour_starts", len(entries), len(description["channels"]))
    initial_contexts = np.split(
        _shaped(arrays, "behaviour_manners", sum(lengths), initial_context), np.cumsum(lengths)
    )
    highers = {}
    for index in {index for entry in entries for index, _ in entry["passages"]}:
        # A context unit has a gain of 1, and the visible units have more.
        visible = int(np.sum(arrays[f"higher{index}_gain"] > 1))
        highers[index] = _network(f"higher{index}", visible, arrays)
        if highers[index].sizes.bias or not 1 < visible <= arrays["primitive_codes"].shape[1] + 1:
            raise ValueError("its codes do not fit its higher level")
    behaviours, contexts = {}, _shaped(arrays, "behaviour_contexts", -1)
    for entry, start, own in zip(entries, starts, initial_contexts, strict=False):
        passages = []
        for index, length in entry["passages"]:
            _require_positive(length)
            shape = (-(-length // PHRASE), highers[index].sizes.context)
            first, contexts = np.split(contexts, [math.prod(shape)])
            passages.append(Passage(highers[index], first.reshape(shape), length))
        error = math.nan if entry["error"] is None else float(entry["error"])
        behaviours[_texts([entry["name"]])[0]] = Behaviour((*passages,), own, start, error)
    return behaviours


def _network(prefix: str, visible: int, arrays: Mapping[str, Floats]) -> JordanWeights:
    parts = ((name.partition("_"), values) for name, values in arrays.items())
    return JordanWeights.from_arrays(visible, {n: a for (own, _, n), a in parts if own == prefix})


def _shaped(arrays: Mapping[str, Any], name: str, *shape: int) -> Any:
    """The array, if it has this shape, in which -1 is any length."""
    found = arrays[name].shape
    if len(found) != len(shape) or any(b not in (a, -1) for a, b in zip(found, shape, strict=True)):
        raise ValueError(f"{name} has the shape {found}, not {shape}")
    return arrays[name]


def _indices(values: Any, description: Mapping[str, Any]) -> Any:
    if not len(values) or not np.isin(values, range(len(description["primitives"]))).all():
        raise ValueError("it names a primitive that it does not have")
    return values.astype(int)


def _texts(values: Any) -> tuple[str, ...]:
    if not all(isinstance(value, str) for value in values):
        raise ValueError("a name is not text")
    return tuple(values)


def _require_positive(*values: float) -> None:
    if not all(0 < value < math.inf for value in values):
        raise ValueError("a rate, range or length is not positive")
