import json
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from xml.etree import ElementTree

import mujoco
import numpy as np
import pytest
import trimesh

from ff_description.chain import Chain
from ff_description.errors import DescriptionError
from ff_description.kinematics import InverseKinematics
from ff_description.resources import urdf_path
from ff_description.robot import load_robot, robot_from_text


def makers(name):
    try:
        files = distribution("example-robot-data").files
    except PackageNotFoundError:
        pytest.skip("example-robot-data is not installed")
    return next(Path(file.locate()) for file in files if file.name == name)


def posed(robot, joints, gripper):
    model = robot.spec().compile()
    data = mujoco.MjData(model)
    data.qpos[: len(joints) + 1] = [*joints, gripper]
    for name, (multiplier, offset) in robot.followers.items():
        data.joint(name).qpos = multiplier * gripper + offset
    mujoco.mj_forward(model, data)
    return model, data


def gap(robot, position):
    """From the held thing's middle to each pad, by MuJoCo's rays."""
    chain = robot.chain
    joints = (chain.lower + chain.upper) / 2
    model, data = posed(robot, joints, position)
    hand = chain.frames(joints)[-1]
    assert data.site("hand").xpos == pytest.approx(hand[:3, 3])
    middle = hand[:3, 3] + hand[:3, 1] * chain.gripper.centre(chain.gripper.width(position))
    model.geom_group[:], solid = model.geom_contype, np.eye(6, dtype=np.uint8)[1]
    rays = (way * hand[:3, 1] for way in (1, -1))
    return [mujoco.mj_ray(model, data, middle, ray, solid, 1, -1, None) for ray in rays]


@pytest.mark.parametrize(
    ("file", "joints", "gripper", "tool", "within"),
    [
        ("so101.urdf", 5, "gripper", "gripper_frame_link", 0.022),
        ("panda.urdf", 7, "panda_finger_joint1", "panda_hand_tcp", 0.002),
        ("ur5_robot.urdf", 6, None, "tool0", 1e-9),
        ("xarm7.urdf", 7, None, "link_eef", 1e-9),
        pytest.param("so100.urdf", 5, "gripper", "jaw", 0.1, marks=pytest.mark.slow),
        pytest.param("kinova.urdf", 6, None, "j2s6s200_end_effector", 1e-9, marks=pytest.mark.slow),
        pytest.param("z1.urdf", 6, "jointGripper", "gripperMover", 0.1, marks=pytest.mark.slow),
    ],
)
def test_a_makers_arm_is_found_and_points_down(file, joints, gripper, tool, within):
    robot = load_robot(makers(file)).facing_the_table()
    chain = robot.chain
    assert (len(chain.names), chain.gripper and chain.gripper.name) == (joints, gripper)
    assert (gripper or "no gripper") in robot.summary
    if gripper:
        assert gap(robot, chain.gripper.position(0.03)) == pytest.approx([0.015] * 2, abs=0.002)
    palm = list(robot.tree.walk())[joints]
    marked = palm.frames[tool] if tool in palm.frames else palm.children[0].origin
    assert np.linalg.norm(marked[:3, 3] - chain.origins[-1, :3, 3]) < within

    place = np.array([0.2, 0.08, 0.03]) * (1 if joints < 6 else 2)
    posture = InverseKinematics(chain).top_down(place, yaw=0.4)
    frames = chain.frames(posture.joints)
    assert frames[-1, :3, 3] == pytest.approx(place, abs=1e-4)
    assert frames[-1, :3, :3] @ chain.up == pytest.approx([0, 0, 1], abs=1e-2)
    assert abs(frames[-1, :2, 1] @ [-np.sin(0.4), np.cos(0.4)]) > 0.999
    placed = zip(chain.shapes, chain.shape_points(posture.joints), strict=True)
    assert all(points[:, 2].min() > 0 for shape, points in placed if shape.joints)


def test_an_arm_that_is_drawn_sideways_is_turned_to_the_table():
    text = urdf_path("open_manipulator_x").read_text().replace("3.14159", "2")
    ahead, joints = robot_from_text(text, "ahead"), np.array([0.1, 0.2, 0.3, 0.4])
    assert ahead.facing_the_table() is ahead
    mount = '<child link="link1"/>'
    robot = robot_from_text(text.replace(mount, f'{mount}<origin rpy="0 0 -1.5707963"/>'), "aside")
    turned = robot.facing_the_table()
    assert turned.chain.frames(joints) == pytest.approx(ahead.chain.frames(joints), abs=1e-6)
    assert gap(turned, turned.chain.gripper.position(0.03)) == pytest.approx([0.015] * 2, abs=1e-4)


def test_an_arm_tilts_no_more_than_it_must():
    chain, place = load_robot("open_manipulator_x").chain, np.array([0.3, 0, 0.03])
    posture = InverseKinematics(chain).top_down(place, yaw=1.0)
    # The upper arm and the forearm are in line, and the hand closes the triangle.
    arm, hand = np.hypot(0.024, 0.128) + 0.124, chain.origins[-1, 0, 3]
    ahead, down = 0.3 - 0.012, 0.0595 - 0.03
    span = np.hypot(ahead, down)
    least = np.arctan2(ahead, down) - np.arccos((span**2 + hand**2 - arm**2) / (2 * span * hand))
    assert posture.miss < 1e-3
    assert posture.tilt == pytest.approx(least, abs=0.02)


@pytest.mark.parametrize("name", ["so101", "open_manipulator_x"])
def test_a_shipped_gripper_is_the_same_in_a_message_and_in_its_urdf(name, tmp_path):
    robot = load_robot(name)
    chain, position = robot.chain, robot.chain.gripper.position(0.028)
    assert gap(robot, position) == pytest.approx([0.014] * 2, abs=0.001)
    sent = Chain.from_fields(json.loads(json.dumps(chain.fields())))
    written = robot_from_text(ElementTree.tostring(robot.urdf(tmp_path), "unicode"), "copy").chain
    joints = np.linspace(0.1, 0.9, len(chain.names))
    model, data = posed(robot, joints, position)
    for copy in (sent, written):
        middles = [points.mean(axis=0) for points in copy.shape_points(joints, position)]
        assert middles == pytest.approx(data.geom_xpos[: model.ngeom], abs=1e-4)
        assert copy.gripper.width(position) == pytest.approx(0.028, abs=1e-4)


def test_a_chain_of_the_first_release_loads():
    fields = load_robot("so101", hand_link="hand").chain.fields()
    del fields["gripper"], fields["shapes"]
    chain = Chain.from_fields(fields)
    assert (chain.gripper, chain.shapes) == (None, ())
    assert chain.origins[-1, :3, 3] == pytest.approx([-0.0079, 0, -0.0981])


def test_the_hand_and_the_gripper_can_be_told():
    assert load_robot("so101", gripper="none").chain.names[-1] == "wrist_roll"
    assert load_robot("so101", gripper="none").chain.gripper is None
    assert load_robot("so101", hand_link="wrist").chain.names[-1] == "wrist_flex"
    told = load_robot("open_manipulator_x", gripper="gripper_right_joint").chain
    assert told.gripper.name == "gripper_left_joint"
    with pytest.raises(DescriptionError, match=r"no link 'paw' for a hand.*upper_arm"):
        load_robot("so101", hand_link="paw")
    with pytest.raises(DescriptionError, match=r"no joint 'claw' for a gripper.*wrist_roll"):
        load_robot("so101", gripper="claw")
    with pytest.raises(DescriptionError, match=r"no robot 'so102'.*so101"):
        load_robot("so102")
    with pytest.raises(DescriptionError, match=r"several limbs.*right_wrist, left_wrist"):
        load_robot(makers("baxter.urdf"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_that_ros_would_read_is_read(encoding, tmp_path):
    text = "\n" + urdf_path("so101").read_text().replace("boxes", "boîtes")
    text = text.replace('name="so101">', 'xmlns="urn:maker" name="so101"><drake:note/>')
    (tmp_path / "arm").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert load_robot(tmp_path / "arm").chain.fields() == load_robot("so101").chain.fields()


def test_a_jaw_is_known_by_its_shape():
    text = urdf_path("so101").read_text().replace('joint name="gripper"', 'joint name="6"')
    assert robot_from_text(text.replace('"hand"', '"tcp"'), "plain").chain.gripper.name == "6"


def test_fingers_that_nothing_couples_close_together():
    text = urdf_path("open_manipulator_x").read_text()
    text = text.replace('<mimic joint="gripper_left_joint"/>', "")
    before, _, after = text.partition('<axis xyz="0 -1 0"/>')
    after = after.replace('lower="-0.011" upper="0.02"', 'lower="-0.02" upper="0.011"')
    robot = robot_from_text(f'{before}<axis xyz="0 1 0"/>{after}', "uncoupled")
    assert robot.followers == {"gripper_right_joint": pytest.approx((-1, 0))}


def test_absurd_inertias_are_estimated_and_said():
    text = urdf_path("so101").read_text().replace('<mass value="0.103"/>', '<mass value="0"/>')
    robot = robot_from_text(text.replace('ixx="2.9e-05"', 'ixx="1"'), "absurd")
    assert "estimated for upper_arm, lower_arm." in robot.summary
    model = robot.spec().compile()
    assert 0.05 < model.body("upper_arm").mass[0] < 0.5
    assert model.body("lower_arm").inertia.max() < 1e-3


@pytest.mark.parametrize("address", ["package://maker/meshes/", "../meshes/", "package://meshes/"])
def test_meshes_are_found_from_the_files_folders_and_collada_has_its_unit(address, tmp_path):
    for folder in ("urdf", "meshes"):
        (tmp_path / "maker-main" / folder).mkdir(parents=True)
    file, mesh = tmp_path / "maker-main/urdf/arm.urdf", tmp_path / "maker-main/meshes/pad 1.dae"
    text = urdf_path("arm").read_text()
    file.write_text(
        text.replace('box size="0.06 0.006 0.02"', f'mesh filename="{address}{mesh.name}"')
    )
    robot = load_robot(file)
    assert "not guarded" in robot.summary
    with pytest.raises(DescriptionError, match=r"cannot be simulated.*pad 1.dae is not found"):
        robot.spec()
    mesh.write_text("<COLLADA>")
    with pytest.raises(DescriptionError, match=r"pad 1.dae (cannot be read|is empty)"):
        load_robot(file).spec()

    collada = trimesh.creation.box([60, 6, 20]).export(file_type="dae")
    mesh.write_bytes(collada.replace(b"<up_axis>", b'<unit name="mm" meter="0.001"/><up_axis>'))
    robot = load_robot(file)
    paddle = robot.chain.shapes[-1].points
    assert np.linalg.norm(paddle - paddle.mean(axis=0), axis=1) == pytest.approx(0.031765, abs=1e-5)
    assert mesh.as_uri() in robot.description.urdf


MJCF = """<mujoco>
  <default><geom type="capsule" size="0.01"/><joint range="-100 100"/></default>
  <worldbody>
    <geom type="plane" size="1 1 1"/>
    <body name="toy" pos="0.3 0 1"><freejoint/><geom type="sphere"/></body>
    <body name="base" pos="0 0 0.8" euler="0 0 30">
      <body name="upper" pos="0 0 0.1">
        <joint name="pan" axis="0 0 1" limited="false"/>
        <joint name="lift" axis="0 1 0" pos="0.01 0 0.02" ref="20"/>
        <geom fromto="0 0 0 0.2 0 0"/>
        <body name="fore" pos="0.2 0 0"><joint name="elbow" axis="0 1 0"/>
          <geom fromto="0 0 0 0.2 0 0"/>
          <body name="hand" pos="0.2 0 0"><joint name="wrist" axis="0 1 0"/>
            <geom type="box" size="0.01 0.04 0.01"/><site name="tcp" pos="0.05 0 0"/>
            <body name="left" pos="0.035 0.005 0">
              <joint name="a" type="slide" axis="0 1 0" range="0 0.03"/>
              <geom type="box" size="0.025 0.005 0.01"/></body>
            <body name="right" pos="0.035 -0.005 0">
              <joint name="b" type="slide" axis="0 1 0" range="-0.04 0.04"/>
              <geom type="box" size="0.025 0.005 0.01"/></body>
          </body></body></body></body>
  </worldbody>
  <tendon><fixed name="belt"><joint joint="a" coef="1"/><joint joint="b" coef="1"/></fixed></tendon>
  <equality><tendon tendon1="belt"/></equality>
  <actuator><position joint="elbow" forcerange="-7 7"/><position joint="a"/></actuator>
</mujoco>"""


def test_an_mjcf_scene_gives_only_its_arm(tmp_path):
    (tmp_path / "scene.mjcf").write_text(MJCF)
    robot, joints = load_robot(tmp_path / "scene.mjcf"), np.array([0.3, -0.4, 0.5, 0.6])
    chain, own = robot.chain, mujoco.MjModel.from_xml_string(MJCF)
    assert chain.names == ("pan", "lift", "elbow", "wrist")
    assert chain.continuous.tolist() == [True, False, False, False]
    data = mujoco.MjData(own)
    data.qpos[7:11] = joints
    mujoco.mj_forward(own, data)
    assert chain.hand(joints) == pytest.approx(data.site("tcp").xpos - [0, 0, 0.8], abs=1e-4)
    assert robot.followers == {"b": pytest.approx((-1, 0), abs=0.01)}
    assert chain.gripper.width(chain.gripper.open) == pytest.approx(0.06, abs=1e-3)
    model = robot.spec().compile()
    assert (model.nq, model.nu, model.ngeom) == (6, 0, 5)
    assert model.jnt_actfrcrange[2].tolist() == [-7, 7]
    (tmp_path / "scene.mjcf").write_text(MJCF.replace('type="sphere"', 'type="ball"'))
    with pytest.raises(DescriptionError, match="invalid keyword: 'ball'"):
        load_robot(tmp_path / "scene.mjcf")
