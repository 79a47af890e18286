"""Learning on, composing, and editing a trained model."""

from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest

import ff_model
from ff_model.errors import InputError
from ff_model.io import model_file
from ff_model.io.packing import to_arrays
from ff_model.learning.composition import bind
from ff_model.levels.schedule import ProgramRef


def names(model, behaviour):
    return [model.primitives.names[chunk.primitive] for chunk in model.plan(behaviour)]


def reloaded(model, tmp_path):
    model_file.save(model, tmp_path / "model.npz")
    return model_file.load(tmp_path / "model.npz")


@pytest.fixture(scope="module")
def quick(model):
    return replace(model, settings=replace(model.settings, lower_updates=6000))


def test_a_new_order_is_learned_with_the_lower_level_frozen(model, visit, tmp_path):
    before = model_file.digest(model)
    learned = ff_model.learn(model, [visit("new", "east far north home north home", 7)[0]])
    assert learned.lower is model.lower
    learned = reloaded(learned, tmp_path)
    assert learned.behaviour("new").error < 0.001
    for name in model.behaviours:
        np.testing.assert_array_equal(learned.generate(name).values, model.generate(name).values)
    assert model_file.digest(model) == before


def test_unknown_motion_becomes_a_primitive_and_nothing_is_forgotten(quick, visit, tmp_path):
    swirl, _ = visit("swirl", "far home", 3)
    swirl.values[:, 0] += 0.6 * np.sin(2 * np.pi * swirl.values[:, 1])
    learned = reloaded(ff_model.learn(reloaded(quick, tmp_path), [swirl]), tmp_path)
    old = quick.primitives.names
    assert learned.primitives.names[: len(old)] == old != learned.primitives.names
    assert {name: b.error < 0.0005 for name, b in learned.behaviours.items()} == dict.fromkeys(
        [*quick.behaviours, "swirl"], True
    )
    assert all(names(learned, name) == names(quick, name) for name in quick.behaviours)


def test_learning_that_would_spoil_the_old_is_refused(model, visit, monkeypatch):
    monkeypatch.setattr("ff_model.learning.recipes.rehearsal._ATTEMPTS", [(16, 1.0)])
    hasty = replace(model, settings=replace(model.settings, lower_updates=30))
    swirl, _ = visit("swirl", "far home", 3)
    swirl.values[:, 0] += 0.6 * np.sin(2 * np.pi * swirl.values[:, 1])
    with pytest.raises(InputError, match="would spoil"):
        ff_model.learn(hasty, [swirl])


def test_a_composed_behaviour_visits_its_corners(model):
    east, far, north, home = names(model, "square")
    back = names(model, "there and back")[1]
    composed = ff_model.compose(model, "x", [east, back, east, far, north, home])
    ends = np.cumsum([chunk.duration for chunk in composed.plan("x")])
    corners = [(1, 0), (0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]
    np.testing.assert_allclose(composed.generate("x").values[ends], corners, atol=0.06)


def test_a_gap_between_two_primitives_is_bridged_no_faster_than_was_taught(model):
    east, far, _, _ = names(model, "square")
    path = ff_model.compose(model, "y", [east, east, far]).generate("y").values
    reached = 0
    for corner in [(1, 0), (0, 0), (1, 0), (1, 1)]:
        reached += int(np.flatnonzero(np.abs(path[reached:] - corner).max(axis=1) < 0.06)[0])
    taught = np.abs(np.diff(model.generate("square").values, axis=0)).max()
    assert np.abs(np.diff(path, axis=0)).max() < 1.2 * taught


def test_merging_and_splitting_keep_every_behaviour_and_program(quick, lessons, tmp_path):
    east, far, north, home = names(quick, "square")
    model = bind(quick, "tap", ProgramRef("tap.npz", {"a": 1.0, "b": 0.1}), 1.0)
    model = ff_model.remove(ff_model.compose(model, "x", [east, "tap", far]), ["zigzag"])
    merged = reloaded(ff_model.merge(model, [north, far]), tmp_path)
    assert names(merged, "square") == [east, north, north, home]
    assert names(merged, "x") == [east, "tap", north]
    assert list(merged.behaviours) == ["square", "there and back", "x"]
    assert np.isnan(merged.generate("x").values[:, 0]).sum() == 10

    divided = reloaded(ff_model.split(merged, north), tmp_path)
    assert len(set(names(divided, "square"))) == 4
    assert divided.behaviour("square").error < 0.0005
    shifted = replace(lessons[0], values=lessons[0].values + 0.01)
    assert [s.primitive for s in divided.segment(shifted)] == [p for p, _ in divided.plan("square")]


def test_a_program_that_needs_a_wider_code_changes_no_behaviour(model, tmp_path):
    wide = model
    while wide.primitives.codes.shape[1] == 4:
        wide = bind(wide, f"tap{len(wide.programs)}", ProgramRef("tap.npz", {"a": 0.0}), 1.0)
    wide = reloaded(wide, tmp_path)
    np.testing.assert_allclose(wide.generate("zigzag").values, model.generate("zigzag").values)


def test_a_pause_is_not_recognised_as_a_motor_program(model, lessons):
    east, far = names(model, "square")[:2]
    tapping = bind(model, "tap", ProgramRef("tap.npz", {"a": 1.0, "b": 0.0}), 3.0)
    tapping = ff_model.compose(tapping, "x", [east, "tap", far])
    reach = lessons[0].values[: model.plan("square")[0].duration + 1]
    paused = replace(lessons[0], values=np.pad(reach, [(0, 20), (0, 0)], "edge"))
    assert "tap" not in {primitive for _, primitive, _ in ff_model.recognize(tapping, paused)}


def stored_rows(model):
    arrays = to_arrays(model)
    return {row.tobytes() for name in ("lesson_values", "take_values") for row in arrays[name]}


def test_a_removed_behaviour_takes_its_lesson_takes_and_primitives_along(visit, tmp_path):
    routes = [("out", "east home"), ("up", "north far north home"), ("up", "north far north home")]
    takes = [visit(name, route, seed)[0] for seed, (name, route) in enumerate(routes)]
    model = ff_model.train(takes[::-1], ff_model.Settings(lower_updates=2000))
    model = bind(model, "tap", ProgramRef("tap.npz", {"a": 1.0}, b"taps"), 1.0)
    left = reloaded(ff_model.remove(model, ["up"]), tmp_path)
    assert stored_rows(left) == {row.tobytes() for row in model.lesson_of("out").values}
    assert left.primitives.names == (*names(model, "out"), "tap")
    assert [(i, program.content) for i, program in left.programs.items()] == [(2, b"taps")]
    np.testing.assert_array_equal(left.generate("out").values, model.generate("out").values)
    assert ff_model.learn(left, takes[1:]).behaviour("up").error < 0.005


def test_only_the_parts_that_a_composed_behaviour_is_made_of_stay(model, tmp_path):
    east, far, north, _ = names(model, "square")
    model = bind(model, "tap", ProgramRef("tap.npz", {"a": 1.0, "b": 0.0}, b"taps"), 1.0)
    model = ff_model.compose(model, "x", [east, "tap", far])
    model = ff_model.compose(model, "y", [far, north])
    left = reloaded(ff_model.remove(model, ["square", "there and back", "zigzag"]), tmp_path)
    assert set(left.primitives.names) == {east, far, north, "tap"}
    assert sum(len(lesson.segments) for lesson in left.lessons) <= 4
    for name in "xy":
        np.testing.assert_array_equal(left.generate(name).values, model.generate(name).values)
    with pytest.raises(InputError, match="tap is a step of x"):
        ff_model.remove(left, ["tap"])
    last = reloaded(ff_model.remove(left, ["tap", "x"]), tmp_path)
    assert set(last.primitives.names) == {far, north}
    assert sum(len(lesson.segments) for lesson in last.lessons) == 2


def test_a_model_of_format_1_keeps_the_takes_that_it_learned_from():
    model = model_file.load(Path(__file__).with_name("models") / "format1.npz")
    first = names(model, "corner")[0]
    model = ff_model.compose(ff_model.compose(model, "x", [first]), "y", [first])
    assert stored_rows(ff_model.remove(model, ["x"])) == stored_rows(model)
    (excerpt,) = ff_model.remove(model, ["corner"]).lessons
    assert len(excerpt.segments) == 1


def test_a_repr_is_short_and_says_what_the_object_is(model, lessons):
    assert repr(model).startswith("Model(behaviours=('square', 'there and back', 'zigzag'), ")
    assert repr(ff_model.Policy(model)).startswith("Policy(behaviours=('square', ")
    tapping = bind(model, "tap", ProgramRef("tap.npz", {"a": 0.0}, bytes(8000)), 1.0)
    parts = [*(getattr(tapping, each.name) for each in fields(model)), tapping.programs]
    worked_out = [model.body, model.expectations, model.skill("square"), model.schedule("square")]
    for each in (tapping, lessons[0], *parts, *worked_out):
        assert len(repr(each)) < 1000 or isinstance(each, np.ndarray)


def test_a_renamed_behaviour_keeps_its_lessons(model):
    renamed = ff_model.rename(ff_model.rename(model, "square", "box"), "p1", "go east")
    assert (names(renamed, "box")[0], renamed.lessons[0].name) == ("go east", "box")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda m: ff_model.rename(m, "p1", "p2"), "already has a primitive"),
        (lambda m: ff_model.rename(m, "square", " "), "cannot name"),
        (lambda m: ff_model.rename(m, "nothing", "x"), "Its behaviours are: square"),
        (lambda m: ff_model.remove(m, list(m.behaviours)), "at least one"),
        (lambda m: ff_model.remove(m, ["p1"]), "no behaviour 'p1'"),
        (lambda m: ff_model.merge(m, ["p1", "p1"]), "two different"),
        (lambda m: ff_model.split(m, "p1", 30), "cannot be split"),
        (lambda m: ff_model.compose(m, "x", ["p99"]), "It has: p1"),
        (lambda m: ff_model.learn(m, [m.generate("square")]), "already has a behaviour"),
        (lambda m: ff_model.learn(m, [m.unscaled("x", np.zeros((9, 2)))]), "Nothing moves"),
        (lambda m: bind(m, "tap", ProgramRef("tap.npz", {"z": 0.0}), 1.0), "another arm"),
    ],
)
def test_a_bad_change_is_refused_with_its_cause(model, change, cause):
    with pytest.raises(InputError, match=cause):
        change(model)
