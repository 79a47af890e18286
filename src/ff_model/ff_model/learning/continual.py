"""Adding behaviours to a trained model, and keeping the old ones."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ff_model.arrays import Floats
from ff_model.data.recording import Recording
from ff_model.errors import InputError, listing, require_new
from ff_model.learning.training import (
    new_lesson,
    paper_lesson,
    primitives_of,
    quiet,
    scripts_of,
    with_takes,
)
from ff_model.learning.verdict import GOOD
from ff_model.levels import lower
from ff_model.levels.demonstration import Demonstration, paper_error, uses
from ff_model.levels.lower import Progress
from ff_model.levels.schedule import Primitives
from ff_model.model import Model
from ff_model.segmentation import grouping
from ff_model.segmentation.segmenter import ClusterSegmenter, centres_in_use
from ff_model.takes.gathering import gather
from ff_model.tani import training_rule

# A segment is unknown if no manner brings its error below this, or near that of the old ones.
_KNOWN_ERROR = 0.002
_KNOWN_SHARE_OF_OLD = 3.0
_CANDIDATES = 3
_FORGETTING_BORNE = 1.2
# Hidden units to add, and the learning rate, in each attempt to learn on without forgetting.
_ATTEMPTS = ((16, 0.005), (48, 0.005), (96, 0.002))


def learn(
    model: Model, recordings: Sequence[Recording], seed: int = 0, progress: Progress = quiet
) -> Model:
    """A copy of the model with a behaviour for each of the recordings' names.

    Known primitives are reused with the lower level frozen. Unknown motion becomes new ones.
    """
    if not recordings:
        raise InputError("There is no recording to learn from.")
    for recording in recordings:
        require_new(recording.name, model.behaviours, "behaviour")
    scaled = [replace(each, values=model.scaled(each)) for each in recordings]
    if still := [str(each) for each in scaled if not _moves(each)]:
        raise InputError(f"Nothing moves in {listing(still)}, so there is nothing to learn.")
    rng, first = np.random.default_rng(seed), model.scaling.unscale(model.lessons[0].bridged[0])
    taught = gather(model.body, [each.select(model.channels) for each in recordings], first)
    scaled = [replace(each.recording, values=model.scaled(each.recording)) for each in taught]
    if model.segmenter is None:
        biases, _ = training_rule.regress(
            model.lower, [each.values for each in scaled], model.settings
        )
        labels = [grouping.nearest(bias, model.primitives.codes) for bias in biases]
        added = [
            paper_lesson(s, training_rule.runs(own)) for s, own in zip(scaled, labels, strict=True)
        ]
        model = replace(model, lessons=(*model.lessons, *added))
    else:
        model = _extend(model, model.segmenter, scaled, rng, progress)
    return with_takes(model, taught).with_behaviours(scripts_of(model.lessons[-len(scaled) :]), rng)


def _moves(scaled: Recording) -> bool:
    """Scaling leaves noise a twentieth of the range at most, so this is more than noise."""
    values = scaled.values
    return bool(np.nanmax(np.fmax.reduce(values) - np.fmin.reduce(values)) > 0.05)


def _extend(
    model: Model,
    segmenter: ClusterSegmenter,
    scaled: Sequence[Recording],
    rng: np.random.Generator,
    progress: Progress,
) -> Model:
    """The model with the new lessons, and with whatever primitives they need."""
    unlabelled = segmenter.cut_all(scaled)
    pairs = list(zip(scaled, unlabelled, strict=True))
    added = [new_lesson(*pair, segmenter, model.settings) for pair in pairs]
    added, errors = _best_fitting(model, segmenter, added, rng)
    unknown = errors > _known_error(model)
    if not unknown.any():
        added = lower.refit_along_rollouts(model.lower, added, model.primitives, rng)
        return replace(model, lessons=(*model.lessons, *added))

    novel = np.vstack([each.descriptors for each in unlabelled])[unknown]
    spread = float(
        np.vstack([each.descriptors for each in (*model.lessons, *added)]).var(axis=0).sum()
    )
    centres = centres_in_use(novel, grouping.group(novel, variance=spread))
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


def relabelled(lessons: Sequence[Demonstration], labels: Sequence[int]) -> list[Demonstration]:
    """The lessons with another primitive for each of their segments in turn."""
    each = iter(labels)
    return [
        replace(lesson, segments=tuple(s._replace(primitive=next(each)) for s in lesson.segments))
        for lesson in lessons
    ]


def _known_error(model: Model) -> float:
    old = [each.error for each in model.behaviours.values() if np.isfinite(each.error)]
    return max(_KNOWN_ERROR, _KNOWN_SHARE_OF_OLD * float(np.median(old or [0])))


def _best_fitting(
    model: Model,
    segmenter: ClusterSegmenter,
    lessons: Sequence[Demonstration],
    rng: np.random.Generator,
) -> tuple[list[Demonstration], Floats]:
    """The lessons in the frozen lower level's terms, and each segment's error.

    A segment that its likeliest primitive cannot follow is tried with the next likeliest.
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
    fitted = lower.fit_initial_contexts(model.lower, lessons, model.primitives, rng)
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
    """Let a grown lower level learn on, from the old lessons and the new ones."""
    width = model.primitives.codes.shape[1]
    for hidden, rate in _ATTEMPTS:
        network = model.lower.grown(hidden, primitives.codes.shape[1] - width, width, rng)
        lower.widen_output_range(network, lessons)
        learned = lower.fit(network, lessons, primitives, model.settings, rng, progress, rate)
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
    return new > max(GOOD, _FORGETTING_BORNE * old)
