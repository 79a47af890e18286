"""From a model to the named arrays of its file."""

import json
import math
from dataclasses import asdict
from typing import Any

import numpy as np

from ff_model.io.header import (
    FORMAT_VERSION,
    MOVES,
    BehaviourEntry,
    Header,
    LessonEntry,
    MovesEntry,
    ProgramEntry,
    RoutineEntry,
    TakeEntry,
)
from ff_model.model import Model
from ff_model.rnn.network import JordanWeights
from ff_model.segmentation.clustering import ClusterSegmenter
from ff_model.tani.training_rule import BiasSegmenter


def to_arrays(model: Model) -> dict[str, Any]:
    """All that a model holds. docs/model.md lists the entries, whose names are fixed."""
    header, arrays = _packed(model)
    description = json.dumps(header.model_dump(exclude_unset=True))
    return {"description": np.array(description), **arrays}


def _packed(model: Model) -> tuple[Header, dict[str, Any]]:
    behaviours, lessons = model.behaviours.values(), model.lessons
    passages = [passage for behaviour in behaviours for passage in behaviour.passages]
    highers = list(dict.fromkeys(passage.network for passage in passages))
    header = _header(model, highers)
    arrays = {
        "curve": model.curve,
        "centre": model.scaling.centre,
        "half_range": model.scaling.half_range,
        "primitive_codes": model.primitives.codes,
        "primitive_durations": model.primitives.durations,
        "primitive_starts": model.primitives.starts,
        "behaviour_starts": np.array([behaviour.start for behaviour in behaviours]),
        "behaviour_contexts": np.concatenate([each.contexts.ravel() for each in passages]),
        # The stored names are those of format 1.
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
    if moves := model.trained_moves:
        assert isinstance(moves.skills, Model)
        skills, inner = _packed(moves.skills)
        arrays |= {MOVES + name: values for name, values in inner.items()}
        routines = [RoutineEntry(name=name, **vars(own)) for name, own in moves.routines.items()]
        header.moves = MovesEntry(repertoire=moves.repertoire, routines=routines, skills=skills)
        networks |= {f"routine{i}": own.network for i, own in enumerate(moves.routines.values())}
    for prefix, network in networks.items():
        arrays |= {f"{prefix}_{name}": values for name, values in network.arrays().items()}
    if isinstance(segmenter := model.segmenter, ClusterSegmenter):
        own = segmenter.extractor
        header.segmenter = own.heading_gain, own.time_scale, segmenter.shortest
        rows = own.centre, own.place_gain, own.velocity_gain, own.burst_gain, own.burst_floor
        arrays["lens"] = np.array(rows)
        arrays |= {"centres": segmenter.centres, "centre_owners": segmenter.cluster_to_primitive}
    elif not isinstance(segmenter, BiasSegmenter):  # That one is made anew from the network.
        raise TypeError(f"The model file cannot hold a {type(segmenter).__name__}.")
    return header, arrays


def _header(model: Model, highers: list[JordanWeights]) -> Header:
    return Header(
        format=FORMAT_VERSION,
        rate=model.rate,
        channels=model.channels,
        joints=model.joints,
        rig=model.rig,
        settings=asdict(model.settings),
        primitives=model.primitives.names,
        programs=[
            ProgramEntry(primitive=index, path=program.path, pose=program.pose)
            for index, program in model.programs.items()
        ],
        behaviours=[
            BehaviourEntry(
                name=name,
                passages=[(highers.index(each.network), each.length) for each in own.passages],
                error=None if math.isnan(own.error) else own.error,
            )
            for name, own in model.behaviours.items()
        ],
        lessons=[LessonEntry(name=each.name, length=len(each.segments)) for each in model.lessons],
        takes=[
            TakeEntry.model_validate(take._asdict() | {"values": len(take.values)})
            for take in model.takes
        ],
        robot=model.robot.fields() if model.robot else None,
    )
