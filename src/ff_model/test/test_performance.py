"""Both levels on-line, on an arm that does exactly what it is told."""

from dataclasses import replace

import numpy as np
import pytest

import ff_model
from ff_model.control.controller import Controller
from ff_model.errors import InputError
from ff_model.planning.held_bias import HeldBias
from ff_model.planning.working_memory import WorkingMemory


def run(model, memory, steps=3000, world=lambda step, told: told, start=None):
    """The joints after each step."""
    controller = Controller(model)
    path = [model.generate(memory.behaviour or "square").values[0] if start is None else start]
    while len(path) < steps and not memory.finished:
        evidence, motion = controller.step(path[-1], memory.plan())
        memory.update(evidence)
        path.append(world(len(path), motion.targets[1]))
    return np.array(path)


def goal(model, *behaviours, **options):
    return WorkingMemory(model, behaviours, **options)


@pytest.mark.parametrize("speed", [0.5, 1.0, 2.0])
def test_speed_changes_the_time_and_not_the_path(model, speed):
    taught = model.generate("square").values
    path = run(model, goal(model, "square", speed=speed))
    fine = np.arange(len(path)) * speed
    expected = np.transpose([np.interp(fine, np.arange(len(taught)), a) for a in taught.T])
    np.testing.assert_allclose(path[1:], expected[1:], atol=1e-4)


def test_a_hundred_laps_do_not_drift(model):
    lap = len(model.schedule("there and back"))
    path = run(model, goal(model, "there and back", repeat=100), steps=10**4)
    np.testing.assert_allclose(path[99 * lap : 100 * lap], path[:lap], atol=0.02)


def test_a_behaviour_that_ends_elsewhere_glides_back_before_it_repeats(model):
    one_way = ff_model.compose(model, "east", ["p1"])
    path = run(one_way, goal(one_way, "east", repeat=2))
    assert np.sum(np.diff((path[:, 0] > 0.5).astype(int)) == 1) == 2
    assert np.diff(path[:, 0]).min() > -0.045


def test_an_arm_that_starts_elsewhere_is_led_to_the_start_gently(model):
    path = run(model, goal(model, "square"), start=np.array([-0.8, 1.0]))
    arrival = np.linalg.norm(path, axis=1).argmin()
    assert np.abs(np.diff(path[:20], axis=0)).max() < 0.041
    assert np.linalg.norm(path[[arrival, -1]], axis=1).max() < 0.05
    assert np.linalg.norm(path - 1, axis=1).min() < 0.05


def test_a_behaviour_slows_down_to_the_speed_limits(model):
    memory = goal(model, "square")
    memory.respect({"a": 0.5, "b": 0.5})
    assert np.abs(np.diff(run(model, memory), axis=0)[1:]).max() == pytest.approx(0.05, rel=0.02)


def test_an_arm_that_is_held_for_good_ends_the_goal(model):
    with pytest.raises(InputError, match="held the arm back"):
        run(model, goal(model, "square"), world=lambda step, told: np.zeros(2))


def test_a_held_bias_runs_its_motion_and_a_change_starts_another(model):
    east, far = (model.primitives.codes[chunk.primitive] for chunk in model.plan("square")[:2])
    memory = HeldBias(model, east)

    def turn_later(step, told):
        if step == 40:
            memory.hold(far)
        return told

    path = run(model, memory, 90, turn_later)
    np.testing.assert_allclose(path[[30, 40, -1]], [(1, 0), (1, 0), (1, 1)], atol=0.08)
    with pytest.raises(InputError, match="4 values"):
        memory.hold([2, 0, 0, 0])


def test_a_new_take_is_recognised_from_the_past_alone(model, visit):
    take, _ = visit("new", "north home east far north home", 5)
    named = ff_model.recognize(model, take)
    hindsight = [p for start, end, p in model.segment(take) for _ in range(start, end)]
    hits = [model.primitives.names[p] == step[1] for p, step in zip(hindsight, named, strict=False)]
    assert np.mean(hits) > 0.85
    assert named[-1][0] == "zigzag"
    assert ff_model.recognize(model, replace(take, values=take.values[:40])) == named[:40]
    strange = ff_model.recognize(model, replace(take, values=0.5 + 0.1 * take.values))
    assert min(step[2] for step in strange) > 3 * np.median([step[2] for step in named])
