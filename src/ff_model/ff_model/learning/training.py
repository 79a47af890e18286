"""Learning both levels from recordings, without labels."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import count, islice

import numpy as np

from ff_description.chain import Chain
from ff_model.arrays import Flags, Floats
from ff_model.data.channels import Roles
from ff_model.data.recording import Recording, bridge_gaps
from ff_model.data.scaling import Scaling
from ff_model.errors import InputError, listing
from ff_model.levels import lower
from ff_model.levels.demonstration import Demonstration, uses
from ff_model.levels.lower import Progress
from ff_model.levels.schedule import Primitives, spread_codes
from ff_model.model import Model, Script, require_usable
from ff_model.rnn.network import JordanWeights
from ff_model.segmentation import grouping
from ff_model.segmentation.segmenter import (
    ClusterSegmenter,
    Segment,
    UnlabelledSegments,
    find_primitives,
)
from ff_model.settings import Settings
from ff_model.takes.gathering import MergedTakes, gather
from ff_model.tani import training_rule
from ff_model.task.body import Body
from ff_model.task.robots import robot_of
from ff_model.task.settings import TASK

_PAPER_BIAS_UNITS = 4
_NONE = Primitives((), np.empty((0, 0)), np.empty(0), np.empty((0, 0)))


def quiet(done: float, error: float) -> None:
    """Show no progress."""


def train(
    recordings: Sequence[Recording],
    settings: Settings | None = None,
    seed: int = 0,
    progress: Progress = quiet,
) -> Model:
    """Find the primitives in the recordings, and learn a behaviour for each name."""
    settings, rng = (settings or Settings()).with_recipes_sizes(), np.random.default_rng(seed)
    recordings = _alike(recordings)
    first = recordings[0]
    values = np.vstack([recording.values for recording in recordings])
    robot = robot_of(first.channels, values, next((r.robot for r in recordings if r.robot), None))
    own = {*first.joints, *_joints_of(first.channels, robot or first.robot)}
    joints = tuple(name for name in first.channels if name in own)
    body = Body.of(first.channels, joints, robot, values)
    taught = gather(body, recordings)
    agreed = [each.recording for each in taught]
    scaling = Scaling.fit(first.channels, [recording.values for recording in agreed])
    scaled = [replace(each, values=scaling.scale(each.values)) for each in agreed]
    recipe = (
        _by_the_paper
        if settings.recipe == "paper"
        else partial(_by_default, _generated(body, agreed))
    )
    curve = []

    def note(done: float, error: float) -> None:
        curve.append(error / 4)
        progress(done, error)

    segmenter, primitives, network, lessons = recipe(scaled, settings, rng, note)
    model = Model(
        first.rate, first.channels, joints, first.rig, settings, scaling, segmenter,
        primitives, network, tuple(lessons), behaviours={}, curve=np.array(curve), robot=robot,
    )  # fmt: skip
    return with_takes(model, taught).with_behaviours(scripts_of(lessons), rng)


def with_takes(model: Model, taught: Sequence[MergedTakes]) -> Model:
    """A copy that keeps the takes from which its last lessons were made."""
    takes = list(model.takes)
    for own, lesson in zip(taught, model.lessons[-len(taught) :], strict=True):
        if len(own.takes) > 1:
            values = model.scaled(own.recording)
            steps = (
                model.segmenter.non_idle_steps(values)
                if model.segmenter
                else np.arange(len(values))
            )
            takes += own.kept(lesson, steps, model.scaling)
    return replace(model, takes=tuple(takes))


def _generated(body: Body, lessons: Sequence[Recording]) -> Flags:
    """The channels that the lower level learns: not the things' turns, nor things that lie idle."""
    values = np.vstack([bridge_gaps(each.values) for each in lessons])
    generated = np.ones(values.shape[1], bool)
    size = np.linalg.norm(np.ptp(body.hand(values)[0], axis=0))
    for thing in body.roles.things:
        way = np.ptp(np.quantile(body.position(values, thing), [0.02, 0.98], axis=0), axis=0)
        generated[thing.columns] = np.linalg.norm(way) > TASK.outcome * size
        generated[thing.quaternion] = False
    return generated


def _joints_of(channels: Sequence[str], robot: Chain | None) -> tuple[str, ...]:
    """A table does not say which channels are joints, but its robot does."""
    if robot is None:
        return ()
    grippers = [channels[column] for column in Roles.of(channels, channels).grippers]
    return tuple(name for name in channels if name in (*robot.names, *grippers))


def scripts_of(lessons: Sequence[Demonstration]) -> dict[str, Script]:
    """What each name's behaviour is to do."""
    return {lesson.name: Script.of(lesson) for lesson in lessons if lesson.name}


def new_lesson(
    scaled: Recording,
    unlabelled: UnlabelledSegments,
    segmenter: ClusterSegmenter,
    settings: Settings,
) -> Demonstration:
    """A lesson in the segmenter's primitives, with no manners yet."""
    segments = tuple(unlabelled.labelled(segmenter.label(unlabelled.descriptors)))
    initial_contexts = np.zeros((len(segments), settings.lower_context), np.float32)
    values = scaled.values[unlabelled.kept].astype(np.float32)
    return Demonstration(scaled.name, values, segments, unlabelled.descriptors, initial_contexts)


def paper_lesson(scaled: Recording, segments: Sequence[Segment]) -> Demonstration:
    """A lesson of the paper's recipe, which has neither traits nor manners."""
    nothing = np.empty((len(segments), 0), np.float32)
    return Demonstration(
        scaled.name, scaled.values.astype(np.float32), tuple(segments), nothing, nothing
    )


def primitives_of(
    lessons: Sequence[Demonstration],
    settings: Settings,
    rng: np.random.Generator,
    known: Primitives = _NONE,
) -> Primitives:
    """The known primitives and the lessons' others, each with a name, a code and its median use."""
    total = max(len(known.names), 1 + max(max(lesson.order) for lesson in lessons))
    needed = math.ceil(math.log2(total))
    if not known.names and settings.lower_bias and settings.lower_bias < needed:
        raise InputError(f"The {total} primitives found need a lower_bias of at least {needed}.")
    width = max(known.codes.shape[1] or settings.lower_bias or _PAPER_BIAS_UNITS, needed)
    medians = []
    for primitive in range(len(known.names), total):
        own = sorted(uses(lessons, primitive), key=lambda use: use.segment.duration)
        medians.append(own[len(own) // 2])
    return Primitives(
        names=(*known.names, *free_names(known.names, len(medians))),
        codes=spread_codes(total, width, known.codes, rng),
        durations=np.array([*known.durations, *(use.segment.duration for use in medians)], float),
        starts=np.array([*known.starts, *(use.start for use in medians)], float),
        programs=known.programs,
    )


def free_names(taken: Sequence[str], wanted: int) -> list[str]:
    """Numbered names for new primitives."""
    names = (f"p{number}" for number in count(len(taken) + 1))
    return list(islice((name for name in names if name not in taken), wanted))


def _by_default(
    generated: Flags,
    scaled: Sequence[Recording],
    settings: Settings,
    rng: np.random.Generator,
    progress: Progress,
) -> tuple[ClusterSegmenter | None, Primitives, JordanWeights, list[Demonstration]]:
    segmenter, unlabelled = find_primitives(scaled, settings.primitives, settings.min_duration)
    lessons = [
        new_lesson(*each, segmenter, settings) for each in zip(scaled, unlabelled, strict=True)
    ]
    primitives = primitives_of(lessons, settings, rng)
    network = lower.new_network(
        lessons, primitives, settings, segmenter.extractor.time_scale, generated
    )
    network.randomise(rng)
    lessons = lower.fit(network, lessons, primitives, settings, rng, progress)
    return segmenter, primitives, network, lessons


def _by_the_paper(
    scaled: Sequence[Recording], settings: Settings, rng: np.random.Generator, progress: Progress
) -> tuple[ClusterSegmenter | None, Primitives, JordanWeights, list[Demonstration]]:
    network = training_rule.new_network(len(scaled[0].channels), settings)
    network.randomise(rng)
    biases, _ = training_rule.regress(
        network, [each.values for each in scaled], settings, True, progress
    )
    codes: Floats = np.array(list(dict.fromkeys(map(tuple, training_rule.bits(np.vstack(biases))))))
    lessons = [
        paper_lesson(each, training_rule.runs(grouping.nearest(training_rule.bits(bias), codes)))
        for each, bias in zip(scaled, biases, strict=True)
    ]
    return None, replace(primitives_of(lessons, settings, rng), codes=codes), network, lessons


def _alike(recordings: Sequence[Recording]) -> list[Recording]:
    """The recordings with their channels in one order, if they can be learned together."""
    if not recordings:
        raise InputError("There is no recording to learn from.")
    first = recordings[0]
    for recording in recordings:
        require_usable(recording, first.rate)
        if set(recording.channels) != set(first.channels):
            raise InputError(
                f"The recordings' channels differ, so choose some that all have. {first} has: "
                f"{listing(first.channels)}. {recording} has: {listing(recording.channels)}."
            )
        if np.isnan(recording.values).all():
            raise InputError(f"{recording} has no value in these channels.")
    alike = [recording.select(first.channels) for recording in recordings]
    known = np.any([np.isfinite(recording.values).any(axis=0) for recording in alike], axis=0)
    if not known.all():
        unknown = listing(np.array(first.channels)[~known])
        raise InputError(f"No recording has a value for {unknown}. Choose the other channels.")
    if not any(np.ptp(bridge_gaps(recording.values), axis=0).any() for recording in alike):
        raise InputError("Nothing moves in the recordings, so there is nothing to learn.")
    return alike
