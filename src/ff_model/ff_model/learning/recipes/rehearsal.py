"""Adding lessons by the default recipe: reuse the known primitives, and train for new ones."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ff_model.arrays import Floats
from ff_model.errors import InputError, listing
from ff_model.learning.primitives import primitives_of
from ff_model.learning.verdict import GOOD
from ff_model.levels import lower, lower_training
from ff_model.levels.demonstration import Demonstration, paper_error, relabelled, uses
from ff_model.levels.lower import Progress
from ff_model.levels.schedule import Primitives
from ff_model.model import Model
from ff_model.segmentation import grouping
from ff_model.segmentation.clustering import ClusterSegmenter, centres_in_use

# A segment is known if the frozen lower level follows it with this error, or with this many times
# the error of the old behaviours.
_KNOWN_ERROR, _KNOWN_SHARE_OF_OLD = 0.002, 3.0
# How many of the nearest clusters are tried for a segment.
_CANDIDATES = 3
# An old behaviour is spoilt if its error grows by more than this factor, and is no longer good.
_ERROR_GROWTH = 1.2
# Hidden units to add, and the learning rate, in each attempt to learn on without forgetting.
_ATTEMPTS = ((16, 0.005), (48, 0.005), (96, 0.002))


def add_lessons(
    model: Model,
    segmenter: ClusterSegmenter,
    lessons: Sequence[Demonstration],
    rng: np.random.Generator,
    progress: Progress,
) -> Model:
    """The model with lessons that its `segmenter` has cut, and with any primitives that they need.

    Raises InputError if they cannot be learned without spoiling an old behaviour.
    """
    added, errors = _best_fitting(model, segmenter, lessons, rng)
    unknown = errors > _known_error(model)
    if not unknown.any():
        added = lower_training.refit_along_rollouts(model.lower, added, model.primitives, rng)
        return replace(model, lessons=(*model.lessons, *added))

    novel = np.vstack([each.descriptors for each in added])[unknown]
    everything = np.vstack([each.descriptors for each in (*model.lessons, *added)])
    variance = float(everything.var(axis=0).sum())
    centres = centres_in_use(novel, grouping.group(novel, variance=variance))
    primitive_of = len(model.primitives.names) + np.arange(len(centres))
    if primitive_of[-1] >= grouping.MAX_PRIMITIVES:
        raise InputError(f"A model holds at most {grouping.MAX_PRIMITIVES} primitives.")
    labels = np.concatenate([lesson.order for lesson in added])
    labels[unknown] = primitive_of[grouping.nearest(novel, centres)]
    segmenter = replace(
        segmenter,
        centres=np.vstack([segmenter.centres, centres]),
        cluster_to_primitive=np.append(segmenter.cluster_to_primitive, primitive_of),
    )
    lessons = [*model.lessons, *relabelled(added, labels.tolist())]
    primitives = primitives_of(lessons, model.settings, rng, model.primitives)
    return _rehearse(replace(model, segmenter=segmenter), lessons, primitives, rng, progress)


def _known_error(model: Model) -> float:
    old = [each.error for each in model.behaviours.values() if np.isfinite(each.error)]
    return max(_KNOWN_ERROR, _KNOWN_SHARE_OF_OLD * float(np.median(old or [0])))


def _best_fitting(
    model: Model,
    segmenter: ClusterSegmenter,
    lessons: Sequence[Demonstration],
    rng: np.random.Generator,
) -> tuple[list[Demonstration], Floats]:
    """Label each segment with the primitive that the frozen lower level follows it best by.

    Returns the lessons and each segment's error. If the nearest cluster's primitive cannot follow a
    segment, the next nearest is tried.
    """
    descriptors = np.vstack([lesson.descriptors for lesson in lessons])
    ranked = segmenter.cluster_to_primitive[
        np.sum((descriptors[:, None] - segmenter.centres) ** 2, axis=2).argsort()
    ]
    labels, errors = ranked[:, 0].copy(), np.full(len(descriptors), np.inf)
    for tried in ranked.T[:_CANDIDATES]:
        if (doubtful := errors > _known_error(model)).any():
            _, own = _fit(model, relabelled(lessons, tried.tolist()), rng)
            better = doubtful & (own < errors)
            labels[better], errors[better] = tried[better], own[better]
    return _fit(model, relabelled(lessons, labels.tolist()), rng)


def _fit(
    model: Model, lessons: Sequence[Demonstration], rng: np.random.Generator
) -> tuple[list[Demonstration], Floats]:
    fitted = lower_training.fit_initial_contexts(model.lower, lessons, model.primitives, rng)
    every = list(uses(fitted))
    sequences = [lower.segment_inputs(model.lower.sizes, model.primitives, use) for use in every]
    pairs = zip(every, model.lower.run(sequences), strict=True)
    errors = [lower.error(model.lower, states, use.targets) for use, states in pairs]
    return fitted, np.array(errors)


def _rehearse(
    model: Model,
    lessons: Sequence[Demonstration],
    primitives: Primitives,
    rng: np.random.Generator,
    progress: Progress,
) -> Model:
    """Grow the lower level, and train it on the old lessons together with the new ones."""
    width = model.primitives.codes.shape[1]
    for hidden, rate in _ATTEMPTS:
        network = model.lower.grown(hidden, primitives.codes.shape[1] - width, width, rng)
        lower.widen_output_range(network, lessons)
        learned = lower_training.fit(
            network, lessons, primitives, model.settings, rng, progress, rate
        )
        taught = {lesson.name: lesson for lesson in learned}
        behaviours = {
            name: replace(old, initial_contexts=taught[name].initial_contexts)
            if name in taught
            else old
            for name, old in model.behaviours.items()
        }
        grown = replace(
            model, primitives=primitives, lower=network, lessons=(*learned,), behaviours=behaviours
        ).scored(list(behaviours))
        if not (worse := [name for name in behaviours if _forgot(model, grown, name)]):
            return grown
    raise InputError(
        f"Learning this would spoil {listing(worse)}, so the model is unchanged. "
        "Train a new one on all the recordings."
    )


def _forgot(before: Model, after: Model, name: str) -> bool:
    old, new = before.behaviours[name].error, after.behaviours[name].error
    if np.isnan(old):
        rollouts = [model.expectations.rollout(name) for model in (before, after)]
        return paper_error(*rollouts) > _KNOWN_ERROR
    return new > max(GOOD, _ERROR_GROWTH * old)
