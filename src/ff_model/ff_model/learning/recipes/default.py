"""The default recipe: cut and cluster first, and then train the lower level on each segment."""

from collections.abc import Sequence

import numpy as np

from ff_model.arrays import Flags
from ff_model.data.recording import Recording
from ff_model.learning.primitives import primitives_of
from ff_model.learning.recipes.base import Fitted
from ff_model.learning.recipes.rehearsal import add_lessons
from ff_model.levels import lower, lower_training
from ff_model.levels.demonstration import Demonstration
from ff_model.levels.lower import Progress
from ff_model.model import Model
from ff_model.segmentation.clustering import ClusterSegmenter, UnlabelledSegments, find_primitives
from ff_model.settings import Settings


class DefaultRecipe:
    """See `Recipe`."""

    def fit(
        self,
        scaled: Sequence[Recording],
        generated: Flags,
        settings: Settings,
        rng: np.random.Generator,
        progress: Progress,
    ) -> Fitted:
        segmenter, cut = find_primitives(scaled, settings.primitives, settings.min_duration)
        lessons = [_lesson(*pair, segmenter, settings) for pair in zip(scaled, cut, strict=True)]
        primitives = primitives_of(lessons, settings, rng)
        time_scale = segmenter.extractor.time_scale
        network = lower.new_network(lessons, primitives, settings, time_scale, generated)
        network.randomise(rng)
        lessons = lower_training.fit(network, lessons, primitives, settings, rng, progress)
        return Fitted(segmenter, primitives, network, lessons)

    def extend(
        self,
        model: Model,
        scaled: Sequence[Recording],
        rng: np.random.Generator,
        progress: Progress,
    ) -> Model:
        segmenter = model.segmenter
        assert isinstance(segmenter, ClusterSegmenter)
        pairs = zip(scaled, segmenter.cut_all(scaled), strict=True)
        lessons = [_lesson(*pair, segmenter, model.settings) for pair in pairs]
        return add_lessons(model, segmenter, lessons, rng, progress)


def _lesson(
    scaled: Recording,
    unlabelled: UnlabelledSegments,
    segmenter: ClusterSegmenter,
    settings: Settings,
) -> Demonstration:
    """A lesson in the segmenter's primitives, with initial contexts of zero."""
    segments = tuple(unlabelled.labelled(segmenter.label(unlabelled.descriptors)))
    initial_contexts = np.zeros((len(segments), settings.lower_context), np.float32)
    values = scaled.values[unlabelled.kept].astype(np.float32)
    return Demonstration(scaled.name, values, segments, unlabelled.descriptors, initial_contexts)
