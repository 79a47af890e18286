import json
import math
from itertools import combinations

import numpy as np
import pytest
import trimesh

from ff_description.errors import DescriptionError
from ff_description.home import home_pose
from ff_description.robot import load_robot
from ff_description.scene import Scene
from ff_description.scene.things import overlap


@pytest.fixture
def load(tmp_path):
    def scene(text):
        (tmp_path / "table.yaml").write_text(text, "utf-8")
        return Scene.load(tmp_path / "table.yaml")

    return scene


def test_names_alone_give_a_scene_with_room_colours_and_a_view_of_all(load):
    scene = load("things:\n  cube:\n  red_bowl:\n  cylinder2:\n")
    things = list(scene.things.values())
    assert [thing.shape for thing in things] == ["box", "bowl", "cylinder"]
    assert [thing.symmetry for thing in things] == [4, 0, 0]
    assert things[1].colour == (0.85, 0.1, 0.1)
    for first, second in combinations(things, 2):
        assert first.colour != second.colour
        assert math.dist(first.start, second.start) > first.radius + second.radius + 0.03
    pixels = scene.camera.project(np.vstack([p for t in things for p in t.pieces_at(t.pose)]))
    assert ((pixels > 0) & (pixels < scene.camera.size)).all()


def test_units_and_spellings_give_the_same_scene(load):
    plain = "things: {a: {size: 0.04, at: [0.2, -0.1], yaw: 0.5, mass: 0.02, colour: [1, 0, 0]}}"
    typed = """Things:
      a: {Size: 4cm, at: [200 mm, −1e-1], yaw: 28.64789°, mass: 20 G, color: "#FF0000", on: }"""
    first, second = load(plain).thing(), load(typed).thing()
    for key in ("size", "pose", "mass", "colour"):
        assert getattr(second, key) == pytest.approx(getattr(first, key))


def test_things_rest_on_and_in_each_other_and_a_stack_is_not_scattered(load):
    scene = load(
        """
        things: {top: {on: cube}, cube: {on: shelf}, die: {on: bowl}, bowl: {at: [0.2, 0.1]}}
        obstacles: {shelf: {size: [0.1, 0.1, 0.05], at: [0.2, -0.1]}}"""
    )
    heights = [thing.place[2] for thing in scene.things.values()]
    assert heights == pytest.approx([0.095, 0.065, 0.019, 0.015], abs=5e-4)
    for name, pose in scene.scatter(np.random.default_rng(0)).items():
        assert (pose == scene.poses[name]).all()


def test_a_mesh_keeps_its_hollow_and_survives_plain_data(load, tmp_path):
    outline = [[0, 0], [36, 0], [40, 60], [36, 60], [33, 5], [0, 5]]
    trimesh.creation.revolve(outline, sections=16).export(tmp_path / "cup.stl")
    scene = load("things: {cup: {mesh: cup.stl, size: 8 cm}, die: {size: 2 cm, on: cup}}")
    assert scene.thing("cup").size == pytest.approx([0.08, 0.08, 0.06])
    assert scene.thing("die").place[2] == pytest.approx(0.005 + 0.01, abs=0.003)
    copy = Scene.from_fields(json.loads(json.dumps(scene.fields())))
    assert copy.fields() == scene.fields()
    assert np.vstack(copy.thing().pieces) == pytest.approx(np.vstack(scene.thing().pieces))
    with pytest.raises(DescriptionError, match="in cup, the mesh is 80 m long"):
        load("things: {cup: {mesh: cup.stl}}")


@pytest.mark.parametrize("name", ["bowl", "cubes"])
def test_scattered_things_are_in_reach_in_view_and_apart(name):
    scene, rng = Scene.load(name), np.random.default_rng(0)
    for poses in (scene.scatter(rng) for _ in range(50)):
        pieces = [scene.thing(name).pieces_at(pose) for name, pose in poses.items()]
        assert not any(overlap(*pair) for pair in combinations(pieces, 2))
        assert all(0.2 <= math.hypot(*pose[:2, 3]) <= 0.28 for pose in poses.values())
        pixels = scene.camera.project(np.vstack([np.vstack(each) for each in pieces]))
        assert ((pixels > 0) & (pixels < scene.camera.size)).all()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "it is empty"),
        ("thing: {}", "Did you mean things"),
        ("things: [cube]", "a line for each"),
        ("things: {a: {sise: 1}}", "in a, 'sise' is not one of shape"),
        ("things: {a: {size: 30}}", r"from 0\.002 to 0\.6 m, not 30.*`30 mm`"),
        ("things: {a: {yaw: 45}}", "`45 deg`"),
        ("things: {a: {size: nan}}", "size must be"),
        ("things: {a: {size: [1, 2]}}", "1 or 3 numbers"),
        ("things:\n  a:\n    size: 0,03", "decimal point"),
        ("things: {a: {at: [0.2, 0, 0]}}", "it is in the table"),
        ("things: {a: {at: [0.2, 0]}, b: {at: [0.22, 0.01]}}", "a and b overlap"),
        ("things: {a: {at: [0.2, 0]}}\nobstacles: {b: {at: [0.2, 0]}}", "b and a overlap"),
        ("things: {a: {on: b}, b: {on: a}}", "`on` is b"),
        ("things: {a: , a: }", "a is given twice"),
        ("things: {hand: }", "cannot be a name"),
        ("things: {a: {mesh: no.stl}}", "no.stl: No such file"),
        ("things: {a: {colour: teal}}", "not one of red"),
        ("camera: {at: [0, 0, -1]}", "above the table"),
        ("things: {a: [", "line 1"),
        ("#" * 200_000, "more than 100 kB"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_file_is_refused_with_its_cause(load, text, cause):
    with pytest.raises(DescriptionError, match=f"table.yaml: .*{cause}"):
        load(text)


def test_an_unknown_name_lists_the_shipped_scenes():
    with pytest.raises(DescriptionError, match="bowl, cubes, far_bowl, puck"):
        Scene.load("bowls")


def test_home_leaves_an_overhead_cameras_view_and_a_tall_obstacle(load):
    chain, cube = load_robot("so101").chain, "things: {cube: {at: [0.22, 0]}}\n"
    assert chain.hand(home_pose(chain, load(cube)))[1] == pytest.approx(0, abs=0.002)
    overhead = load(cube + "camera: {at: [0.22, 0, 0.6]}")
    assert abs(chain.hand(home_pose(chain, overhead))[1]) > 0.1
    post = "obstacles: {post: {size: [0.04, 0.04, 0.3], at: [0.2, 0]}}\nhome: [0.2, 0]"
    assert math.dist(chain.hand(home_pose(chain, load(post)))[:2], (0.2, 0)) > 0.04
    with pytest.raises(DescriptionError, match="runs into crate"):
        home_pose(chain, load("obstacles: {crate: {size: 1, at: [0, 0]}}"))
