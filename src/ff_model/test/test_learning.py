from dataclasses import replace

import numpy as np
import pytest

from ff_model import model_file
from ff_model.errors import InputError
from ff_model.performance import Performer, WorkingMemory
from ff_model.settings import Settings
from ff_model.training import train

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


def test_a_behaviour_of_many_phrases_is_regenerated(visit):
    route = " ".join(np.random.default_rng(0).choice(["east home", "north home", "far home"], 15))
    lesson, cuts = visit("long", route)
    model = train([lesson], Settings(lower_updates=200))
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


@pytest.mark.parametrize("values", [{"lower_hiden": 3}, {"lower_hidden": 0}, {"lower_bias": "4"}])
def test_bad_settings_are_refused(values):
    with pytest.raises(InputError, match=next(iter(values))):
        Settings.from_mapping(values)


@pytest.mark.parametrize("speed", [0.5, 1.0, 2.0])
def test_performing_in_closed_loop_visits_the_corners_at_any_speed(model, speed):
    memory, performer = WorkingMemory(model, "square", repeat=3, speed=speed), Performer(model)
    path = [np.array([0.05, -0.05])]
    for step in range(len(memory)):
        sensed = path[-1] * [1, np.nan if step % 7 == 3 else 1]
        path.append(performer.step(sensed, memory.ahead(step, 10))[1])
    last_lap = np.array(path[-len(path) // 3 :])
    for corner in ((1, 0), (1, 1), (0, 1), (0, 0)):
        assert np.linalg.norm(last_lap - corner, axis=1).min() < 0.08
    assert len(memory.ahead(len(memory), 10)) == 0


def test_a_behaviour_slows_down_to_the_speed_limits(model):
    memory = WorkingMemory(model, "square")
    memory.respect({"a": 0.5, "b": 0.5})
    schedule = memory.ahead(0, len(memory))
    rollout = model.roll_out("slow", schedule, model.behaviour("square").start)
    assert np.abs(np.diff(rollout.values, axis=0)).max() * model.rate == pytest.approx(
        0.5, rel=0.15
    )
