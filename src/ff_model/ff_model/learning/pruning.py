"""Taking out of a model what its behaviours do not need. Nothing is trained again."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from ff_model.levels.demonstration import Demonstration, SegmentInstance, relabelled, uses
from ff_model.levels.schedule import Primitives
from ff_model.model import Model


def borrowed(model: Model, name: str) -> list[SegmentInstance]:
    """The segments of other lessons that a behaviour is made of, each once.

    A composed one has no others. A taught one needs any only if its plan strays from its lesson.
    """
    lesson = model.lesson_of(name)
    order = [p for p, _ in model.plan(name) if not lesson or p not in lesson.order]
    taught = model.taught_uses(order) if set(order) - set(model.programs) else []
    return list({(id(use.lesson), use.segment): use for use in taught}.values())


def pruned(model: Model) -> Model:
    """A copy without the takes, lessons, parts of lessons and primitives that nothing uses.

    Motor programs stay, since they were bound by themselves.
    """
    takes = tuple(take for take in model.takes if take.name in model.behaviours)
    needed = {(id(u.lesson), u.segment) for name in model.behaviours for u in borrowed(model, name)}
    lessons: list[Demonstration] = []
    for lesson in model.lessons:
        # A model of format 1 learned from each take, and has those as lessons without a name.
        same = (np.array_equal(t.values, lesson.values, equal_nan=True) for t in takes)
        if lesson.name in model.behaviours or (not lesson.name and any(same)):
            lessons.append(lesson)
        else:
            lessons += _excerpts(lesson, [(id(lesson), s) in needed for s in lesson.segments])
    used = {primitive for lesson in lessons for primitive in lesson.order}
    model = replace(model, lessons=tuple(lessons), takes=takes)
    return with_primitives(model, sorted({*used, *model.programs}))


def with_primitives(model: Model, kept: Sequence[int]) -> Model:
    """A copy with only these primitives, which must include all that are in use.

    They keep their codes, and so both networks do with them what they did.
    """
    old, segmenter = model.primitives, model.segmenter.with_primitives(kept)
    labels = [kept.index(use.segment.primitive) for use in uses(model.lessons)]
    primitives = Primitives(
        tuple(old.names[primitive] for primitive in kept),
        old.codes[kept],
        old.durations[kept],
        old.starts[kept],
        {kept.index(p): program for p, program in old.programs.items() if p in kept},
    )
    lessons = tuple(relabelled(model.lessons, labels))
    return replace(model, primitives=primitives, segmenter=segmenter, lessons=lessons)


def _excerpts(lesson: Demonstration, wanted: Sequence[bool]) -> Iterator[Demonstration]:
    """Each run of wanted segments, as a lesson without a name."""
    for keep, run in groupby(range(len(wanted)), wanted.__getitem__):
        if keep:
            rows = list(run)
            own = [lesson.segments[row] for row in rows]
            first, last = own[0].start, own[-1].end
            values = lesson.values[first : last + 1].copy()
            # A gap that reaches past the excerpt could no longer be bridged.
            values[[0, -1]] = lesson.bridged[[first, last]]
            segments = tuple(s._replace(start=s.start - first, end=s.end - first) for s in own)
            yield Demonstration(
                "", values, segments, lesson.descriptors[rows], lesson.initial_contexts[rows]
            )
