"""Adding behaviours to a trained model, and keeping the old ones."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ff_model.data.recording import Recording
from ff_model.data.stillness import require_motion
from ff_model.errors import InputError, listing, require_new
from ff_model.learning.recipes import recipe_for
from ff_model.learning.training import with_moves, with_takes
from ff_model.learning.waits import tell_of_waits
from ff_model.levels.behaviour import scripts_of
from ff_model.levels.lower import Progress, quiet
from ff_model.model import Model
from ff_model.takes.gathering import gather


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
    require_motion(recordings)
    rng, first = np.random.default_rng(seed), model.scaling.unscale(model.lessons[0].bridged[0])
    taught = gather(model.body, [each.select(model.channels) for each in recordings], first)
    scaled = [replace(each.recording, values=model.scaled(each.recording)) for each in taught]
    model = recipe_for(model.settings).extend(model, scaled, rng, progress)
    tell_of_waits(model, recordings)
    scripts = scripts_of(model.lessons[-len(scaled) :])
    return with_moves(with_takes(model, taught).with_behaviours(scripts, rng), seed, list(scripts))


def _moves(scaled: Recording) -> bool:
    """Whether a channel moves by more than noise, which scaling keeps to a twentieth at most."""
    values = scaled.values
    return bool(np.nanmax(np.fmax.reduce(values) - np.fmin.reduce(values)) > 0.05)
