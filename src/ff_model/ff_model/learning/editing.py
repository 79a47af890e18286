"""Changes that a user makes to a trained model. Each returns a changed copy."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ff_model.arrays import Integers
from ff_model.errors import InputError, listing, require_new
from ff_model.learning.composition import bind, script
from ff_model.learning.primitives import free_names, primitives_of
from ff_model.learning.pruning import pruned, with_primitives
from ff_model.learning.training import with_moves
from ff_model.levels import lower, lower_training
from ff_model.levels.behaviour import scripts_of
from ff_model.levels.demonstration import relabelled, uses
from ff_model.levels.lower import Progress, quiet
from ff_model.model import Model
from ff_model.segmentation import grouping
from ff_model.segmentation.clustering import ClusterSegmenter, centres_in_use


def rename(model: Model, old: str, new: str) -> Model:
    """Give a primitive, or else a behaviour, another name."""
    names = model.primitives.names
    if old in names:
        require_new(new, names, "primitive")
        renamed = tuple(new if name == old else name for name in names)
        return replace(model, primitives=replace(model.primitives, names=renamed))
    if old not in model.behaviours:
        raise InputError(
            f"The model has no {old!r}. Its primitives are: {listing(names)}. "
            f"Its behaviours are: {listing(model.behaviours)}."
        )
    require_new(new, list(model.behaviours), "behaviour")
    routines = {new if name == old else name: own for name, own in model.routines.items()}
    return replace(
        model,
        trained_moves=model.trained_moves and replace(model.trained_moves, routines=routines),
        behaviours={new if name == old else name: own for name, own in model.behaviours.items()},
        lessons=tuple(replace(e, name=new) if e.name == old else e for e in model.lessons),
        takes=tuple(t._replace(name=new) if t.name == old else t for t in model.takes),
    )


def remove(model: Model, names: Sequence[str]) -> Model:
    """Drop behaviours or motor programs, and with them all that nothing else needs."""
    programs = {model.primitives.names[index]: index for index in model.programs}
    dropped = {programs[name] for name in names if name in programs.keys() - model.behaviours}
    for name in names:
        if name not in programs:
            model.behaviour(name)
    left = {name: own for name, own in model.behaviours.items() if name not in names}
    if not left:
        raise InputError("A model needs at least one behaviour.")
    for index in dropped:
        if callers := [name for name in left if index in dict(model.plan(name))]:
            program = model.primitives.names[index]
            raise InputError(f"{program} is a step of {listing(callers)}, so it must stay.")
    kept = [index for index in range(len(model.primitives.names)) if index not in dropped]
    model = pruned(with_primitives(replace(model, behaviours=left), kept))
    return with_moves(model) if model.trained_moves else model


def merge(model: Model, names: Sequence[str], seed: int = 0, progress: Progress = quiet) -> Model:
    """Make several primitives one, with the first's name, and train again."""
    segmenter, merged = _segmenter(model), [_learned(model, name) for name in names]
    if len(set(merged)) < 2:
        raise InputError("Merging needs at least two different primitives.")
    target = np.arange(len(model.primitives.names))
    target[merged] = merged[0]
    labels = target[[use.segment.primitive for use in uses(model.lessons)]]
    segmenter = replace(segmenter, cluster_to_primitive=target[segmenter.cluster_to_primitive])
    return _retrain(model, segmenter, labels, model.primitives.names, seed, progress)


def split(
    model: Model, name: str, parts: int = 2, seed: int = 0, progress: Progress = quiet
) -> Model:
    """Divide a primitive's uses among `parts` primitives, and train again."""
    segmenter, index, names = _segmenter(model), _learned(model, name), model.primitives.names
    labels = np.array([use.segment.primitive for use in uses(model.lessons)])
    descriptors = np.vstack([lesson.descriptors for lesson in model.lessons])[labels == index]
    most = min(len(np.unique(descriptors, axis=0)), grouping.MAX_PRIMITIVES - len(names) + 1)
    if not 2 <= parts <= most:
        raise InputError(f"{name} cannot be split in {parts}: it has room for {most} at most.")
    centres = centres_in_use(descriptors, grouping.group(descriptors, parts))
    primitive_of = np.array([index, *range(len(names), len(names) + len(centres) - 1)])
    labels[labels == index] = primitive_of[grouping.nearest(descriptors, centres)]
    others = segmenter.cluster_to_primitive != index
    segmenter = replace(
        segmenter,
        centres=np.vstack([segmenter.centres[others], centres]),
        cluster_to_primitive=np.append(segmenter.cluster_to_primitive[others], primitive_of),
    )
    names = (*names, *free_names(names, len(centres) - 1))
    return _retrain(model, segmenter, labels, names, seed, progress)


def _learned(model: Model, name: str) -> int:
    if (index := model.primitives.index(name)) in model.programs:
        raise InputError(f"{name} is a motor program, which is neither merged nor split.")
    return index


def _segmenter(model: Model) -> ClusterSegmenter:
    if not isinstance(model.segmenter, ClusterSegmenter):
        raise InputError("In the paper's recipe a primitive is its code, so it cannot be changed.")
    return model.segmenter


def _retrain(
    model: Model,
    segmenter: ClusterSegmenter,
    labels: Integers,
    names: Sequence[str],
    seed: int,
    progress: Progress,
) -> Model:
    """Learn both levels anew. Each segment now has the primitive that `labels` finds in `names`."""
    rng, settings, old = np.random.default_rng(seed), model.settings, model
    kept, compact = np.unique(labels, return_inverse=True)
    segmenter = segmenter.with_primitives(kept.tolist())
    lessons = [each.without_contexts() for each in relabelled(old.lessons, compact.tolist())]
    primitives = replace(primitives_of(lessons, settings, rng), names=tuple(names[i] for i in kept))
    network = lower.new_network(
        lessons, primitives, settings, segmenter.extractor.time_scale, old.lower.generates
    )
    network.randomise(rng)
    lessons = lower_training.fit(network, lessons, primitives, settings, rng, progress)
    model = replace(old, segmenter=segmenter, primitives=primitives, lower=network, behaviours={})
    model = replace(model, lessons=tuple(lessons))
    for index, program in old.programs.items():
        model = bind(model, names[index], program, old.primitives.durations[index] / old.rate, seed)

    # A composed behaviour goes on with whatever the uses that it was made of are now called.
    now = {
        (id(u.lesson), u.segment): names[i] for u, i in zip(uses(old.lessons), labels, strict=True)
    }
    scripts = scripts_of(lessons)
    for name in set(old.behaviours) - set(scripts):
        order = [chunk.primitive for chunk in old.plan(name)]
        made_of = iter(old.taught_uses(order))
        steps = [
            names[p] if p in old.programs else now[id((use := next(made_of)).lesson), use.segment]
            for p in order
        ]
        scripts[name] = script(model, [model.primitives.index(step) for step in steps])
    return model.with_behaviours({name: scripts[name] for name in old.behaviours}, rng)
