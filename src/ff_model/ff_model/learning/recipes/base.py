"""What every recipe does. The higher level is trained in the same way after any of them."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from ff_model.arrays import Flags
from ff_model.data.recording import Recording
from ff_model.levels.demonstration import Demonstration
from ff_model.levels.lower import Progress
from ff_model.levels.schedule import Primitives
from ff_model.model import Model
from ff_model.rnn.network import JordanWeights
from ff_model.segmentation.segmenter import Segmenter
from ff_model.settings import Settings


class Fitted(NamedTuple):
    """What a recipe learns. `lessons` has one for each recording, in order."""

    segmenter: Segmenter
    primitives: Primitives
    lower: JordanWeights
    lessons: list[Demonstration]


class Recipe(Protocol):
    """Each recording is the merged takes of one behaviour, scaled to the networks' range."""

    def fit(
        self,
        scaled: Sequence[Recording],
        generated: Flags,
        settings: Settings,
        rng: np.random.Generator,
        progress: Progress,
    ) -> Fitted:
        """Find the primitives, and train a new lower level on them.

        `generated` flags the channels that are worth learning. A recipe may learn the others too.
        """

    def extend(
        self,
        model: Model,
        scaled: Sequence[Recording],
        rng: np.random.Generator,
        progress: Progress,
    ) -> Model:
        """A copy of the model with a lesson added for each recording, but no behaviour yet."""
