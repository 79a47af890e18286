"""Goals and routines, in a world of blocks that the model knows nothing of."""

from dataclasses import replace

import numpy as np
import pytest

import ff_model
from blockworld import ARM, EDGE, BlockWorld, play, scattered
from ff_model.io.model_file import digest
from ff_model.learning.verdict import verdict
from ff_model.planning.request import Request
from ff_model.policy import imagine_moves

BLOCKS = ["a", "b", "c"]
TOWER = {"b": "a", "c": "b"}


@pytest.fixture(scope="module")
def played():
    return ff_model.train([play(BLOCKS, 0, seconds=90)])


def achieve(model, world, goal, each_step=lambda: None):
    policy = ff_model.Policy(model)
    policy.reset(goal=goal)
    world.run(policy, each_step)
    return policy


def moved(policy):
    return [(move.thing, move.target) for move in policy.memory.made]


def test_it_clears_what_is_on_top_and_builds_a_tower_that_was_never_shown(played):
    world = BlockWorld({"b": (100, 50), "c": (100, 50), "a": (100, 50)})
    policy = achieve(played, world, TOWER)
    assert policy.status == "succeeded"
    assert moved(policy) == [("a", ""), ("c", ""), ("b", "a"), ("c", "b")]
    assert all(world.rests_on(*pair) for pair in TOWER.items())
    assert world.crashes == 0


def test_a_block_that_no_lesson_had_is_moved_like_its_kind(played):
    world = BlockWorld({"a": (0, 100), "new": (0, 100), "b": (150, -100), "c": (-150, 0)})
    assert achieve(played, world, {"a": "new"}).status == "succeeded"
    assert world.rests_on("a", "new")


def test_a_place_is_cleared_first_and_one_in_the_air_means_on_top(played):
    world = BlockWorld({"a": (0, 100), "b": (150, -100), "c": (-150, 0)})
    policy = achieve(played, world, {"a": (-150, 0), "b": (-150, 0, 1.5 * EDGE)})
    assert moved(policy) == [("c", ""), ("a", ""), ("b", "a")]
    np.testing.assert_allclose(world.places["b"], [-150, 0, 1.5 * EDGE], atol=15)


@pytest.mark.parametrize("carrying", [False, True])
def test_it_plans_again_when_a_placed_block_is_taken_away(played, carrying):
    world, robbed = scattered(BLOCKS, 3), []

    def rob():
        high = world.places["c"][2] > 2 * EDGE
        due = high if carrying else np.linalg.norm(world.hand[:3] - world.places["b"]) > 3 * EDGE
        if not robbed and world.rests_on("b", "a") and due:
            robbed.append(world.drop("b", *world.free_spot()))

    policy = achieve(played, world, TOWER, rob)
    assert (policy.status, len(robbed), world.crashes) == ("succeeded", 1, 0)
    assert moved(policy) == [("b", "a"), *[("c", "")] * carrying, ("b", "a"), ("c", "b")]
    assert all(world.rests_on(*pair) for pair in TOWER.items())


def test_a_goal_that_holds_moves_nothing(played):
    world = BlockWorld({"a": (0, 100), "b": (0, 100), "c": (150, 0)})
    policy = achieve(played, world, {"b": "a"})
    assert (policy.status, moved(policy)) == ("succeeded", [])
    np.testing.assert_allclose(world.hand, [0, 0, 250, 1], atol=1e-6)


@pytest.mark.parametrize(
    ("goal", "reason"),
    [
        ({"a": "c", "b": "c"}, "no lesson shows such a thing holding two"),
        ({"a": "nothing"}, "nothing has not been seen"),
        ({"a": (0, 0, 400)}, "Nothing would bear a"),
        ({"a": (0, 0), "b": (0, 1)}, "both a and b at one place"),
        ({"a": "tray"}, "No lesson shows a thing like a put on or in one like tray"),
        ({"a": (5000, 0)}, "far beyond where the lessons went"),
        ({"tray": (0, 0)}, "no lesson shows how to move a thing like it"),
    ],
)
def test_a_goal_that_cannot_be_reached_is_refused_with_the_reason(played, goal, reason):
    world = BlockWorld({"a": (0, 100), "b": (150, -100), "c": (-150, 0), "tray": (200, 200)})
    policy = achieve(played, world, goal)
    assert (policy.status, reason in policy.reason) == ("failed", True)
    np.testing.assert_allclose(world.hand, [0, 0, 250, 1], atol=1e-6)


@pytest.mark.parametrize(
    "goal", [{"a": "b", "b": "a"}, {"a": "a"}, {}, {"a": (1,)}, {"a": (1, np.nan)}]
)
def test_a_malformed_goal_is_refused_at_once(played, goal):
    with pytest.raises(ff_model.InputError, match="goal"):
        ff_model.Policy(played).reset(goal=goal)


def test_a_dry_run_imagines_the_moves_that_are_then_made(played):
    world = BlockWorld({"b": (100, 50), "c": (100, 50), "a": (-100, 0)})
    start = np.array([world.observe()[name] for name in played.channels])
    rows, moves = imagine_moves(played, Request(goal=TOWER), start)
    assert [move[1:3] for move in moves] == moved(achieve(played, world, TOWER))
    last = dict(zip(played.channels, rows[-1], strict=True))
    np.testing.assert_allclose([last[f"c_{axis}"] for axis in "xyz"], world.places["c"], atol=15)


def test_one_lesson_of_one_move_takes_goals_too():
    teacher = BlockWorld({"a": (0, 100), "b": (150, -100)})
    teacher.carry("a", 150, -100)
    world = BlockWorld({"a": (-100, 0), "b": (-100, 0)})
    policy = achieve(ff_model.train([teacher.take("stack")]), world, {"a": "b"})
    assert (policy.status, moved(policy)) == ("succeeded", [("b", ""), ("a", "b")])
    assert world.rests_on("a", "b")


def test_a_model_that_moves_nothing_takes_no_goal():
    wave = ff_model.Recording.of("wave", np.sin(np.linspace(0, 6, 40)))
    with pytest.raises(ff_model.InputError, match="takes no goal"):
        ff_model.Policy(ff_model.train([wave], ff_model.Settings(lower_updates=50))).reset(
            goal=TOWER
        )


def shown(things, moves, seed):
    world = BlockWorld(things, seed)
    for name, place in moves:
        world.carry(name, *place)
    return world.take("chore")


def perform(model, things):
    world, policy = BlockWorld(things), ff_model.Policy(model)
    policy.reset("chore")
    assert world.run(policy) == "succeeded", policy.reason
    return world, moved(policy)


@pytest.fixture(scope="module")
def branching():
    """One take has a block on the spot. In the other it is never seen."""
    blocked = {"cube": (-150, 0), "spot": (100, 100), "block": (105, 95)}
    free = {"cube": (0, -150), "spot": (-100, 150)}
    return ff_model.train(
        [
            shown(blocked, [("block", (200, -150)), ("cube", (100, 100))], 1),
            shown(free, [("cube", (-100, 150))], 2),
        ]
    )


@pytest.mark.parametrize(
    ("block", "clears"),
    [
        ({}, False),
        *[({"block": at}, False) for at in ((-50, -200), (-25, 25))],
        ({"block": (140, -60)}, True),
    ],
)
def test_it_clears_the_block_only_when_that_is_in_the_way(branching, block, clears):
    world, moves = perform(branching, {"cube": (-200, 100), "spot": (150, -50), **block})
    assert moves == [*[("block", "")] * clears, ("cube", "spot")]
    np.testing.assert_allclose(world.places["cube"], [150, -50, EDGE / 2], atol=15)


def test_a_routine_is_told_of_stored_renamed_and_removed(branching, tmp_path):
    said = verdict(branching, "chore")
    assert ("clears block away" in said, "set aside" in said) == (True, False)
    ff_model.save(branching, tmp_path / "m.npz")
    loaded = ff_model.load(tmp_path / "m.npz")
    assert digest(loaded) == digest(branching)
    assert (
        len(perform(loaded, {"cube": (-200, 100), "spot": (150, -50), "block": (150, -50)})[1]) == 2
    )
    assert list(ff_model.rename(loaded, "chore", "other").routines) == ["other"]
    steps = np.linspace(0, 100, 30)[:, None] * np.isin(loaded.channels, ARM[:2])
    wave = ff_model.Recording.of(
        "wave", loaded.generate("chore").values[0] + steps, 10, loaded.channels
    )
    assert ff_model.remove(ff_model.learn(loaded, [wave]), ["chore"]).trained_moves is None


def test_shown_two_and_three_it_gathers_five_and_skips_one_that_is_done():
    def gather(places, seed):
        spots = [(170, 150), (120, 130), (150, 200)]
        return shown({"tray": (150, 160), **places}, list(zip(places, spots, strict=False)), seed)

    model = ff_model.train(
        [
            gather({"red": (-200, 0), "green": (0, -150)}, 1),
            gather({"blue": (-100, 150), "red": (150, -150), "green": (-150, -100)}, 2),
        ]
    )
    outside = {"red": (-200, -200), "green": (200, 0), "pink": (0, 200), "grey": (200, -200)}
    world, moves = perform(model, {"tray": (-100, 0), "blue": (-90, 10), **outside})
    assert sorted(moves) == sorted((name, "tray") for name in outside)
    assert all(np.hypot(*(p[:2] - (-100, 0))) < 70 for p in world.places.values())


def test_it_waits_while_a_person_slowly_carries_a_placed_block_off(played):
    world, gaps = BlockWorld({"a": (0, 100), "b": (0, 100), "c": (200, -200)}), []
    way = list(np.linspace([0, 100, 75], [-250, 100, 150], 80))

    def carry_off():
        if way and len(world.rows) > 10:
            world.places["b"] = way.pop(0)
            gaps.append(np.linalg.norm(world.hand[:3] - world.places["b"]))
            if not way:
                world.drop("b", -250, 100)

    assert achieve(played, world, TOWER, carry_off).status == "succeeded"
    assert all(world.rests_on(*pair) for pair in TOWER.items())
    assert min(gaps) > 2 * EDGE


def test_a_block_that_is_taken_as_it_is_let_go_and_hidden_for_a_while_is_put_back(played):
    world, taken = BlockWorld({"a": (0, 100), "b": (150, -100)}), []

    def hide():
        if not taken and world.rests_on("b", "a"):
            taken.append(len(world.rows))
            del world.places["b"]
        if taken and len(world.rows) == taken[0] + 60:
            world.drop("b", -150, 0)

    assert achieve(played, world, {"b": "a"}, hide).status == "succeeded"
    assert world.rests_on("b", "a")


def test_a_block_that_is_cleared_onto_a_tray_is_no_part_of_the_outcome():
    things = {"cube": (-150, 0), "spot": (100, 100), "tray": (200, -150)}
    moves = [("block", things["tray"]), ("cube", things["spot"])]
    takes = [shown({**things, "block": (100, 100)}, moves, seed) for seed in (1, 2)]
    model = ff_model.train([*takes, shown({**things, "block": (0, -150)}, moves[1:], 3)])
    assert perform(model, {**things, "block": (-50, -200)})[1] == [("cube", "spot")]


def test_it_clears_a_block_off_the_cube_though_the_takes_had_it_on_the_spot(branching):
    _, moves = perform(branching, {"cube": (-200, 100), "spot": (150, -50), "block": (-200, 100)})
    assert moves == [("block", ""), ("cube", "spot")]


@pytest.mark.parametrize("marks", [{}, {"tray": (150, 150), "spot": (-150, 150)}])
def test_two_steps_to_two_places_are_learned_from_a_take_that_began_half_done(marks):
    moves = [("a", (150, 150)), ("b", (-150, 150))]
    half = shown({**marks, "a": (160, 145), "b": (0, -150)}, moves[1:], 1)
    model = ff_model.train([half, shown({**marks, "a": (200, -100), "b": (-200, -50)}, moves, 2)])
    world, _ = perform(model, {**marks, "a": (50, -200), "b": (-100, -100)})
    for name, place in moves:
        np.testing.assert_allclose(world.places[name][:2], place, atol=15)
    assert len(perform(model, {**marks, "a": (50, -200), "b": (-145, 155)})[1]) == 1


@pytest.mark.parametrize(
    "unused", [[(700, 0), (700, 100)], [(220, 120), (90, 220)]], ids=["parked", "inside"]
)
def test_cubes_that_a_take_does_not_use_are_gathered_when_they_lie_about(unused):
    tray, spots = {"tray": (150, 160)}, [(200, 190), (110, 120), (150, 160)]
    about = {"cube1": (-200, 0), "cube2": (0, -150), "cube3": (200, -100), "cube4": (-100, 150)}

    def gather(count):
        names = list(about)
        places = about | dict(zip(names[: count - 1 : -1], unused, strict=False))
        return shown(tray | places, list(zip(names[:count], spots, strict=False)), count)

    model = ff_model.train([gather(2), gather(3)])
    assert sorted(perform(model, tray | about)[1]) == [(name, "tray") for name in about]
    assert len(perform(model, tray | about | {"cube4": unused[0]})[1]) == 3


def test_a_take_with_another_outcome_makes_no_routine():
    things = {"cube": (-150, 0), "mug": (0, -150), "spot": (100, 100)}
    takes = [
        shown(things, [(name, (100, 100))], seed)
        for seed, name in enumerate(["cube", "mug", "cube"])
    ]
    model = ff_model.train(takes)
    assert not model.routines
    assert "take 2 was set aside" in verdict(model, "chore")
    with pytest.raises(ff_model.InputError, match="channels differ"):
        ff_model.train(
            [takes[0], takes[2].select([c for c in takes[2].channels if "mug" not in c])]
        )


def test_it_finishes_the_behaviour_that_a_person_began_among_things_that_lie_elsewhere():
    things = {"a": (-150, 0), "b": (0, -150), "spot": (100, 100)}
    takes = [replace(shown(things, [(name, (100, 100))], 1), name=f"move_{name}") for name in "ab"]
    policy = ff_model.Policy(ff_model.train(takes))
    world = BlockWorld({"a": (150, -100), "b": (-100, 150), "spot": (-150, -150)})
    world.go([0, 0, 260], 1)
    with pytest.raises(ff_model.InputError, match="alike"):
        policy.finish(world.rows)
    for place, grip in (
        ([-100, 150, 220], 1),
        ([-100, 150, 25], 1),
        ([-100, 150, 25], 0),
        ([-100, 100, 200], 0),
    ):
        world.go(np.array(place), grip)
    policy.finish(world.rows)
    heights = []
    assert world.run(policy, lambda: heights.append(world.places["b"][2])) == "succeeded"
    assert (policy.memory.behaviour, min(heights[:8]) > 100) == ("move_b", True)
    np.testing.assert_allclose(world.places["b"], [-150, -150, EDGE / 2], atol=15)
