"""The paper's recipe: Eq. 1 to 3 find the bias, and each pattern of its bits is a primitive."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ff_model.arrays import Flags
from ff_model.data.recording import Recording
from ff_model.learning.primitives import primitives_of
from ff_model.learning.recipes.base import Fitted
from ff_model.levels.demonstration import Demonstration
from ff_model.levels.lower import Progress
from ff_model.model import Model
from ff_model.segmentation import grouping
from ff_model.segmentation.segmenter import Segment
from ff_model.settings import Settings
from ff_model.tani import training_rule
from ff_model.tani.training_rule import BiasSegmenter, bits, runs


class PaperRecipe:
    """See `Recipe`. It learns every channel, and adds no primitive to a trained model."""

    def fit(
        self,
        scaled: Sequence[Recording],
        generated: Flags,
        settings: Settings,
        rng: np.random.Generator,
        progress: Progress,
    ) -> Fitted:
        network = training_rule.new_network(len(scaled[0].channels), settings)
        network.randomise(rng)
        takes = [each.values for each in scaled]
        biases = training_rule.regress(network, takes, settings, learn=True, progress=progress)
        codes = np.array(list(dict.fromkeys(map(tuple, bits(np.vstack(biases))))))
        segments = [runs(grouping.nearest(bits(bias), codes)) for bias in biases]
        lessons = list(map(_lesson, scaled, segments))
        primitives = replace(primitives_of(lessons, settings, rng), codes=codes)
        return Fitted(BiasSegmenter(network, codes, settings), primitives, network, lessons)

    def extend(
        self,
        model: Model,
        scaled: Sequence[Recording],
        rng: np.random.Generator,
        progress: Progress,
    ) -> Model:
        segmenter = BiasSegmenter(model.lower, model.primitives.codes, model.settings)
        segments = segmenter.segment_all([each.values for each in scaled])
        return replace(model, lessons=(*model.lessons, *map(_lesson, scaled, segments)))


def _lesson(scaled: Recording, segments: Sequence[Segment]) -> Demonstration:
    """Its segments have neither descriptors nor initial contexts."""
    values, nothing = scaled.values.astype(np.float32), np.empty((len(segments), 0), np.float32)
    return Demonstration(scaled.name, values, tuple(segments), nothing, nothing)
