import re
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from ff_model.data.recording import Recording
from ff_model.errors import InputError
from ff_model.io import model_file
from ff_model.learning.continual import learn
from ff_model.learning.training import train
from ff_model.learning.verdict import verdict
from ff_model.levels import lower_training
from ff_model.policy import Policy
from ff_model.segmentation.features import FeatureExtractor
from ff_model.settings import Settings

QUICK = Settings(lower_updates=200, higher_updates=200)


def test_a_new_recording_is_cut_at_its_strokes_and_labelled_alike(model, visit):
    recording, cuts = visit("new", "east home east far north home east", seed=9)
    segments = model.segment(recording)
    assert [s.start for s in segments] == pytest.approx(cuts, abs=2)
    assert segments[-1].end == len(recording.values) - 1
    assert segments[0].primitive == segments[2].primitive == segments[6].primitive
    assert len({s.primitive for s in segments[2:6]}) == 4


def test_both_levels_regenerate_each_lesson(model, lessons):
    for lesson in lessons:
        assert model.plan(lesson.name) == [(s.primitive, s.duration) for s in model.segment(lesson)]
        assert np.mean((model.generate(lesson.name).values - lesson.values) ** 2) < 0.0005


def test_a_behaviour_too_long_for_one_higher_network_is_regenerated(visit, tmp_path):
    route = " ".join(np.random.default_rng(0).choice(["east home", "north home", "far home"], 100))
    lesson, cuts = visit("long", route)
    model_file.save(train([lesson], Settings(lower_updates=200)), tmp_path / "long.npz")
    model = model_file.load(tmp_path / "long.npz")
    assert [passage.length for passage in model.behaviour("long").passages] == [160, 40]
    assert len(model.plan("long")) == len(cuts)
    assert model.plan("long") == [(s.primitive, s.duration) for s in model.segment(lesson)]


def test_a_code_given_as_a_bias_runs_its_primitive(model):
    east = model.plan("square")[0].primitive
    assert model.generate_under(model.primitives.codes[east]).values[-1] == pytest.approx(
        [1, 0], abs=0.08
    )


def test_the_seed_decides_the_model(lessons):
    first, again, other = (model_file.digest(train(lessons, QUICK, seed)) for seed in (1, 1, 2))
    assert first == again != other


def test_the_number_of_cores_does_not_change_the_model(lessons, monkeypatch):
    on_all = model_file.digest(train(lessons, QUICK))
    monkeypatch.setattr("os.sched_getaffinity", lambda _: {0})
    assert model_file.digest(train(lessons, QUICK)) == on_all


def test_constant_noisy_and_gappy_channels_change_no_cut(model, lessons):
    rng = np.random.default_rng(0)
    padded = []
    for lesson in lessons:
        n = len(lesson.values)
        values = np.column_stack([lesson.values, np.full(n, 7.0), rng.normal(size=n)])
        values[5:8, 0] = np.nan
        padded.append(replace(lesson, channels=("a", "b", "still", "noise"), values=values))
    wider = train(padded, QUICK)
    for lesson, plain in zip(padded, lessons, strict=True):
        cuts = [s.start for s in model.segment(plain)]
        assert [s.start for s in wider.segment(lesson)] == pytest.approx(cuts, abs=2)
        assert np.isfinite(wider.generate(lesson.name).values).all()


def test_takes_of_one_name_make_one_behaviour_of_the_usual_order(visit):
    routes = ["east home", "north home east home", "north home east home"]
    model = train([visit("x", route, seed)[0] for seed, route in enumerate(routes)], QUICK)
    assert [(name, b.length) for name, b in model.behaviours.items()] == [("x", 4)]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda r: {"values": r.values[:3]}, "too short"),
        (lambda r: {"values": 0 * r.values}, "Nothing moves"),
        (lambda r: {"values": r.values * [1, np.nan]}, "value for b"),
        (lambda r: {"values": r.values * np.nan}, "no value"),
    ],
)
def test_an_unusable_recording_is_refused_with_its_cause(lessons, change, cause):
    with pytest.raises(InputError, match=cause):
        train([replace(lessons[0], **change(lessons[0]))])


def test_recordings_with_different_channels_are_refused_with_both_lists(lessons):
    with pytest.raises(InputError, match=r"a, b.*a, c"):
        train([lessons[0], replace(lessons[1], channels=("a", "c"))])


@pytest.mark.parametrize(
    "values",
    [{"lower_hiden": 3}, {"lower_hidden": 0}, {"lower_bias": "4"}, {"recipe": "x"}, {"k_bp": -1}],
)
def test_bad_settings_are_refused(values):
    with pytest.raises(InputError, match=next(iter(values))):
        Settings.from_mapping(values)


@pytest.mark.parametrize("count", [2, 6])
def test_the_number_of_primitives_can_be_given(lessons, count):
    assert len(train(lessons, replace(QUICK, primitives=count)).primitives.names) == count


def test_more_primitives_than_segments_are_refused(lessons):
    with pytest.raises(InputError, match="different segments, not 60"):
        train(lessons, replace(QUICK, primitives=60))


def test_no_segment_is_shorter_than_the_least_duration(lessons):
    model = train(lessons, replace(QUICK, min_duration=2.5))
    assert min(s.duration for lesson in lessons for s in model.segment(lesson)) >= 25


def test_a_rhythm_is_one_segment_between_two_strokes():
    ramp, t = (1 - np.cos(np.linspace(0, np.pi, 20))) / 2, np.arange(50) / 10
    a = np.concatenate([ramp, np.ones(50), 1 - ramp])
    b = np.concatenate([0 * ramp, 0.2 * np.sin(2 * np.pi * 1.6 * t), 0 * ramp])
    lesson = Recording.of("grate", np.column_stack([a, b]))
    segments = train([lesson], QUICK).segment(lesson)
    assert [s.start for s in segments] == pytest.approx([0, 20, 70], abs=2)


def test_a_noisy_channel_that_seldom_moves_is_heard_when_it_does():
    rng, t = np.random.default_rng(0), np.arange(600)
    take = np.column_stack(
        [np.sin(t / 8), np.clip((t - 300) / 10, 0, 1) + rng.normal(0, 0.02, 600)]
    )
    extractor = FeatureExtractor.fit(("a", "b"), [take], 10.0)
    heard = np.flatnonzero(np.abs(extractor.extract(take).velocity[:, 1]) > 1)
    assert extractor.velocity_gain[1] == 0
    assert set(range(302, 308)) <= set(heard) <= set(range(298, 312))


def test_a_primitive_does_not_follow_itself_without_stopping(model, visit):
    take = model.scaled(visit("new", "east far")[0])
    cutter = replace(model.segmenter, centres=np.empty((0, 0)))
    too_fine, cuts = (each.cut(take, penalty_scale=0.01) for each in (cutter, model.segmenter))
    assert len(too_fine.cuts) > len(cuts.cuts) >= 3


def test_slow_motion_from_a_sensor_that_repeats_its_values_is_learned():
    stops = np.random.default_rng(0).uniform(-1, 1, (40, 4))
    share = (1 - np.cos(np.linspace(0, np.pi, 40))[:, None]) / 2
    values = np.vstack([a + share * (b - a) for a, b in pairwise(stops)])
    model = train([Recording.of("slow", np.repeat(values, 3, axis=0))])
    assert model.segmenter.extractor.time_scale > 10
    assert model.behaviour("slow").error < 0.001


def test_long_idle_stretches_are_not_learned_but_keep_their_times(visit):
    lesson, cuts = visit("x", "east far north home")
    rng = np.random.default_rng(0)
    idle = [rng.normal(at, 0.002, (150, 2)) for at in ((0, 0), (1, 1), (0, 0))]
    parts = [idle[0], lesson.values[: cuts[2]], idle[1], lesson.values[cuts[2] :], idle[2]]
    lazy = replace(lesson, values=np.vstack(parts))
    model = train([lazy], QUICK)
    assert len(model.generate("x").values) < len(lesson.values) + 45
    starts = [0, 150 + cuts[1], 300 + cuts[2], 300 + cuts[3]]
    assert [s.start for s in model.segment(lazy)] == pytest.approx(starts, abs=3)
    assert model.segment(lazy)[-1].end == len(lazy.values) - 1


def test_a_poor_behaviour_is_called_so_with_advice(model, lessons):
    assert verdict(model, "square").startswith("good, error 0.000")
    hasty = train(lessons, Settings(lower_updates=5))
    assert re.match(r"poor, .* It is worst in p\d, .* split it", verdict(hasty, "square"))
    with pytest.raises(InputError, match=r"Do not perform it\..*force=True"):
        Policy(hasty).reset("square")
    Policy(hasty).reset("square", force=True)


def test_training_that_turns_chaotic_begins_again_more_slowly(lessons):
    model = train(lessons, QUICK)
    network = model.lower
    network.randomise(np.random.default_rng(0))
    errors = []
    given = (model.lessons, model.primitives, Settings(), np.random.default_rng(0))
    lower_training.fit(network, *given, lambda _, error: errors.append(error), rate=0.4)
    assert max(errors[8:]) > 0.25
    assert errors[-1] < 0.005


def test_the_papers_recipe_fits_with_the_papers_sizes_and_finer_cuts(model, lessons):
    paper = train(lessons, Settings(recipe="paper", lower_updates=8000))
    assert paper.lower.sizes == (2, 8, 4, 20)
    assert paper.behaviour("square").passages[0].network.sizes[1:] == (6, 0, 10)
    assert paper.curve[-1] < 0.001
    assert len(paper.segment(lessons[2])) > len(model.segment(lessons[2]))
    shifted = replace(lessons[0], name="again", values=lessons[0].values + 0.01)
    assert paper.segment(shifted)[-1].end == len(shifted.values) - 1
    assert learn(paper, [shifted]).lower is paper.lower
