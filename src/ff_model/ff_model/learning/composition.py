"""Behaviours made from the names of primitives, with no demonstration."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ff_model.data.channels import ABSENT
from ff_model.errors import InputError, listing, require_new
from ff_model.levels.behaviour import Script
from ff_model.levels.schedule import Chunk, ProgramRef, spread_codes
from ff_model.model import Model
from ff_model.segmentation.grouping import MAX_PRIMITIVES
from ff_model.skills.composed import WIDEST_GAP


def compose(model: Model, name: str, primitives: Sequence[str], seed: int = 0) -> Model:
    """Add a behaviour that runs these primitives in turn, each as in the use that fits best."""
    require_new(name, model.behaviours, "behaviour")
    order = [model.primitives.index(each) for each in primitives]
    if set(order) <= set(model.programs):
        raise InputError("A behaviour needs at least one primitive that was taught.")
    _require_conditions(model, order)
    return model.with_behaviours({name: script(model, order)}, np.random.default_rng(seed))


def bind(model: Model, name: str, program: ProgramRef, seconds: float, seed: int = 0) -> Model:
    """Add a primitive that another node performs in `seconds`. It gets a code like any other."""
    known, rng = model.primitives, np.random.default_rng(seed)
    require_new(name, known.names, "primitive")
    if not model.settings.spec.restarts_at_cuts or len(known.names) >= MAX_PRIMITIVES:
        raise InputError(f"That needs the default recipe, and under {MAX_PRIMITIVES} primitives.")
    if not set(program.pose) <= set(model.channels):
        raise InputError(
            f"{name} was made for another arm. It has: {listing(program.pose)}. "
            f"The model has: {listing(model.channels)}."
        )
    count, width = known.codes.shape
    widening = int(count == 2**width)
    primitives = replace(
        known,
        names=(*known.names, name),
        codes=spread_codes(count + 1, width + widening, known.codes, rng),
        durations=np.append(known.durations, max(1, round(seconds * model.rate))),
        starts=np.pad(known.starts, [(0, 1), (0, 0)]),
        programs=known.programs | {count: program},
    )
    return replace(model, primitives=primitives, lower=model.lower.grown(0, widening, width, rng))


def script(model: Model, order: Sequence[int]) -> Script:
    """The primitives with the durations and initial contexts of the uses that fit best."""
    chosen = model.taught_uses(order)
    chunks, initial_contexts, left = [], [], iter(chosen)
    for primitive in order:
        use = None if primitive in model.programs else next(left)
        duration = use.segment.duration if use else int(model.primitives.durations[primitive])
        chunks.append(Chunk(primitive, duration))
        initial_contexts.append(use.initial_context if use else 0 * chosen[0].initial_context)
    return Script(chunks, np.array(initial_contexts), chosen[0].start)


def _require_conditions(model: Model, order: Sequence[int]) -> None:
    """Raise InputError if the steps before a primitive leave its thing, or the grip, wrong.

    The arm itself can always travel to a primitive's start, unless it is to bring a thing along.
    """
    roles, scaling = model.body.roles, model.scaling
    taught = [(step, p) for step, p in enumerate(order, 1) if p not in model.programs]
    chosen, known = model.taught_uses(order), np.full(len(model.channels), np.nan)
    places = [thing.position[thing.position != ABSENT] for thing in roles.things]
    for (step, primitive), use in zip(taught, chosen, strict=True):
        span = np.ptp(use.lesson.bridged[use.segment.start : use.segment.end + 1], axis=0)
        moved = [c for own in places if span[own].max() > WIDEST_GAP / 2 for c in own.tolist()]
        needed = moved + roles.grippers * bool(moved)
        gaps = np.nan_to_num(np.abs(use.start - known))[needed]
        if gaps.max(initial=0) > WIDEST_GAP:
            worst, start, at = (
                needed[int(gaps.argmax())],
                *scaling.unscale(np.array([use.start, known])),
            )
            raise InputError(
                f"Step {step}, {model.primitives.names[primitive]}, needs {model.channels[worst]} "
                f"at {start[worst]:.3g}, and the steps before leave it at {at[worst]:.3g}."
            )
        known[moved + roles.grippers] = use.end[moved + roles.grippers]
