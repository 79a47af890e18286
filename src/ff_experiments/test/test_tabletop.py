"""The policy on everyday tasks, in physics, from a sloppy teacher."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import ff_model
from ff_experiments.tabletop.catalogue import TASKS
from ff_experiments.tabletop.teacher import Teacher
from ff_experiments.tabletop.trials import Setup, attempt, disturbance, new_world, teach
from ff_experiments.tabletop.world import CUBE, OPEN, Sensing, target_of
from ff_model.following.follower import Follower
from ff_model.learning.verdict import held_out_miss, verdict
from ff_model.rnn.regression import Rule
from ff_model.takes.gathering import gather

LIMP = Setup(limp=True, lag=0.15, sensing=Sensing(hides=True))


@cache
def taught(task, setup=LIMP, count=1):
    takes = teach(task, setup, count, np.random.default_rng(500))
    return ff_model.train(takes), takes


def trial(task, setup=LIMP, seed=0, disturb="", model=None):
    rng = np.random.default_rng(seed)
    world, policy = new_world(task, setup, rng), ff_model.Policy(model or taught(task, setup)[0])
    disturb = disturb(world) if callable(disturb) else disturbance(disturb, world, rng)
    return attempt(policy, task, world, disturb)


@pytest.mark.parametrize("task", TASKS)
def test_one_take_of_a_limp_arm_serves_among_turned_and_idle_things(task):
    assert [trial(task, seed=seed)[:2] for seed in (1, 2)] == [(True, "succeeded")] * 2
    assert not {"mug", "eraser"} & set(verdict(taught(task)[0], task).replace(",", " ").split())


@pytest.mark.parametrize(
    ("task", "kind"), [("stack", "moved"), ("push", "moved"), ("stack", "dropped")]
)
def test_it_follows_what_is_moved_and_goes_back_for_what_is_dropped(task, kind):
    result = trial(task, Setup(), 3, kind)
    assert result[:2] == (True, "succeeded")
    assert kind == "moved" or "at try 2" in result.reason


def test_a_drawer_that_slips_from_a_hand_that_hides_it_keeps_its_goal():
    assert trial("drawer", LIMP, 3, "dropped")[:2] == (True, "succeeded")


def test_a_drop_in_the_only_take_is_not_repeated():
    rng = np.random.default_rng(7)
    teacher = Teacher(new_world("bowl", Setup(), rng), rng)
    teacher.wait(1, 1)
    teacher.grasp("cube")
    teacher.rise()
    teacher.grip(OPEN)
    teacher.put("cube", "bowl", CUBE)
    model, lifted = ff_model.train([teacher.recording("bowl", limp=False)]), []
    assert len(model.skill("bowl").task.outcomes) == 2

    def watch(world):
        return lambda target: lifted.append(world.place("cube")[2] > 0.08) or target

    assert trial("bowl", Setup(), 1, watch, model)[:2] == (True, "succeeded")
    assert np.sum(np.diff(np.array(lifted, int)) == 1) == 1


@pytest.mark.parametrize("widths", [(0.3, 0.3, 0.06), (0.3, 0.06, 0.06)])
def test_fingers_may_close_in_stages_and_open_only_a_little(widths):
    take = taught("bowl")[1][0]
    (handling,) = (each.handling for each in taught("bowl")[0].skill("bowl").task.outcomes)
    values, column = take.values.copy(), take.channels.index("gripper")
    steps = [0, 5, handling.grasp.end, handling.release + 1]
    for step, width in zip(steps, (*widths[:2], CUBE, widths[2]), strict=True):
        values[step:, column] = width
    skill = ff_model.train([replace(take, values=values)]).skill("bowl")
    (found,) = (each.handling for each in skill.task.outcomes)
    assert found.carried
    assert abs(found.grasp.end - handling.grasp.end) <= 2
    assert abs(found.release - handling.release) <= 2
    assert skill.squeeze[found.release - 3] < 0 == skill.squeeze[found.release + 3]


def test_a_take_that_stalls_does_not_set_the_pace():
    quick = taught("lift")[1][0]
    stalled = replace(quick, values=np.insert(quick.values, [40] * 400, quick.values[40], axis=0))
    merged = gather(taught("lift")[0].body, [stalled, stalled, quick])[0]
    assert len(merged.recording.values) == len(quick.values)


def test_a_gripper_that_never_closes_fails_after_a_few_tries_and_says_why():
    result = trial("bowl", disturb=lambda world: lambda target: np.append(target[:4], OPEN))
    assert result[:2] == (False, "failed")
    assert "after 5 tries: cube is not in the gripper" in result.reason


def test_a_carry_stops_as_soon_as_the_fingers_give_way():
    ways = []

    def open_in_mid_carry(world):
        start = world.place("cube")

        def disturb(target):
            if ways or np.linalg.norm((world.place("cube") - start)[:2]) > 0.04:
                ways.append(target[:2])
            return np.append(target[:4], OPEN) if 0 < len(ways) < 8 else target

        return disturb

    assert trial("bowl", Setup(), 3, open_in_mid_carry)[:2] == (True, "succeeded")
    strides = np.linalg.norm(np.diff(ways[:6], axis=0), axis=1)
    assert strides[-1] < strides[0] / 4


def test_a_thing_that_sticks_to_the_hand_is_not_chased():
    heights = []

    def never_let_go(world):
        def disturb(target):
            if heights or world.place("cube")[2] > 0.06:
                heights.append(world.hand[2])
            return np.append(target[:4], 0) if heights else target

        return disturb

    model, (take,) = taught("stack", Setup())
    assert trial("stack", Setup(), 1, never_let_go, model).status == "failed"
    assert max(heights) < take.select(["hand_z"]).values.max() + 0.15


def test_a_hidden_thing_leaves_no_jolt_where_two_primitives_meet():
    rng = np.random.default_rng([23, list(TASKS).index("drawer")])
    model = ff_model.train(teach("drawer", Setup.drawn(rng), 1, rng))
    made, lesson = model.expectations.rollout("drawer"), model.lesson_of("drawer").values
    assert np.abs(made - lesson)[:, :3].max() < 0.02


def test_what_is_undone_behind_its_back_is_done_again_and_the_rest_is_not():
    lifts = []

    def empty_the_bowl(world):
        start = world.place("cube")

        def disturb(target):
            lifts.append(world.place("die")[2] > 0.09)
            if sum(lifts) == 1 and lifts[-1]:
                world.shift("cube", (start - world.place("cube"))[:2])
            return target

        return disturb

    assert trial("two", seed=1, disturb=empty_the_bowl)[:2] == (True, "succeeded")
    assert np.sum(np.diff(np.array(lifts, int)) == 1) == 1


@pytest.mark.parametrize("rule", [None, Rule(0.1, 0.0, 0.0, 1.0, 0.0, 0.0)])
def test_a_thing_that_is_not_seen_is_waited_for_and_the_arm_does_not_move(rule):
    world, policy = (
        new_world("bowl", LIMP, np.random.default_rng(0)),
        ff_model.Policy(taught("bowl")[0]),
    )
    seen = {name: value for name, value in world.observe().items() if not name.startswith("cube")}
    policy.reset("bowl", rule=rule)
    targets = [target_of(policy.step(seen)) for _ in range(30)]
    assert (policy.status, policy.reason) == ("failed", "Stopped: cube has not been seen.")
    np.testing.assert_allclose(targets, [world.hand] * 30, atol=1e-6)


def test_the_papers_rule_goes_on_when_a_thing_lies_elsewhere_so_that_it_can_switch():
    model = taught("bowl")[0]
    follower = Follower(replace(model.skill("bowl"), follows_things=False), False, {})
    seen = new_world("bowl", LIMP, np.random.default_rng(0)).observe()
    assert follower.await_things(np.array([seen[name] for name in model.channels]), 0) is None
    assert not follower.conditions.waiting
    assert "from where it was taught" in follower.conditions.needs(0).reason


@pytest.mark.parametrize("setup", [LIMP, Setup()])
def test_from_a_far_start_no_command_is_faster_than_the_take(setup):
    model, (take,) = taught("stack", setup)
    names = [f"{'' if setup.limp else 'command_'}hand_{axis}" for axis in "xyz"]
    fastest = np.linalg.norm(np.diff(take.select(names).values, axis=0), axis=1).max()
    world = new_world("stack", setup, np.random.default_rng(4))
    for _ in range(20):
        world.step(np.array([0.1, 0.35, 0.03, 0.8, 0.0]))
    targets = [world.hand]
    result = attempt(ff_model.Policy(model), "stack", world, lambda t: targets.append(t) or t)
    assert result[:2] == (True, "succeeded")
    assert np.linalg.norm(np.diff(targets, axis=0)[:, :3], axis=1).max() < 1.15 * fastest


def test_every_take_counts_but_one_that_shows_something_else(tmp_path):
    takes = taught("stack", count=4)[1]
    swapped = [
        n.replace("cube", "#").replace("eraser", "cube").replace("#", "eraser")
        for n in takes[0].channels
    ]
    ff_model.save(
        ff_model.train([replace(takes[0], channels=tuple(swapped)), *takes]), tmp_path / "m.npz"
    )
    model = ff_model.load(tmp_path / "m.npz")
    assert [bool(take.aside) for take in model.takes] == [True, False, False, False, False]
    assert "take 1 was set aside: it moves eraser, and the others cube" in verdict(model, "stack")
    assert held_out_miss(model, "stack")[0] < 1
    orders = {tuple(p for _, _, p in model.segment(take)) for take in takes}
    assert all(set(order) <= set(model.lessons[0].order) for order in orders)
    assert trial("stack", seed=5, model=model)[:2] == (True, "succeeded")


def test_takes_overrule_a_frame_that_one_take_suggests():
    """The bowl lay still, but a mug happened to be reported nearer to it in the first take."""
    takes = [replace(take, values=take.values.copy()) for take in taught("bowl", count=3)[1]]
    channels = takes[0].channels
    cube, mug = ([channels.index(f"{name}_{axis}") for axis in "xyz"] for name in ("cube", "mug"))
    takes[0].values[:, mug] = takes[0].values[-1, cube]
    assert "carries cube to mug" in verdict(ff_model.train(takes[:1]), "bowl")
    assert "carries cube to bowl" in verdict(ff_model.train(takes), "bowl")


def test_the_units_of_length_and_of_the_gripper_do_not_matter():
    take = taught("stack")[1][0]
    gains = {
        n: 1000 if n[-2:] in ("_x", "_y", "_z") else -1250 if n == "gripper" else 1
        for n in take.channels
    }
    policy = ff_model.Policy(
        ff_model.train([replace(take, values=take.values * list(gains.values()))])
    )
    world = new_world("stack", LIMP, np.random.default_rng(6))
    policy.reset("stack")
    while policy.status == "running":
        command = policy.step(
            {name: gains[name] * value for name, value in world.observe().items()}
        )
        world.step(target_of({name: value / gains[name] for name, value in command.items()}))
    assert (TASKS["stack"].done(world), policy.status) == (True, "succeeded")


def test_a_task_that_is_learned_later_works_and_spoils_nothing():
    first, (second,) = taught("stack")[0], teach("stack", LIMP, 1, np.random.default_rng(501))
    swapped = [
        n.replace("cube", "#").replace("block", "cube").replace("#", "block")
        for n in second.channels
    ]
    model = ff_model.learn(first, [replace(second, name="other", channels=tuple(swapped))])
    assert trial("stack", seed=1, model=model)[:2] == (True, "succeeded")
    world, policy = new_world("stack", LIMP, np.random.default_rng(2)), ff_model.Policy(model)
    policy.reset("other")
    while policy.status == "running":
        world.step(target_of(policy.step(world.observe())))
    assert world.place("block") - world.place("cube") == pytest.approx([0, 0, 0.04], abs=0.015)
