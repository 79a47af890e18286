import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from ff_description.errors import DescriptionError
from ff_description.home import home_pose
from ff_description.kinematics import InverseKinematics
from ff_description.robot import load_robot
from ff_description.scene import Scene

SKEWED = """<robot name="r">
  <joint name="turn" type="revolute"><parent link="base"/><child link="a"/>
    <origin xyz="0 0 0.1" rpy="0.3 -0.2 0.5"/><axis xyz="0 3 4"/>
    <limit lower="-1" upper="1" velocity="2"/></joint>
  <joint name="slide" type="prismatic"><parent link="a"/><child link="b"/>
    <origin xyz="0.2 0 0"/><limit lower="0" upper="0.3" velocity="0.1"/></joint>
  <joint name="spin" type="continuous"><parent link="b"/><child link="c"/>
    <axis xyz="0 0 1"/></joint>
  <joint name="tip" type="fixed"><parent link="c"/><child link="hand"/>
    <origin xyz="0.1 0 0"/></joint>
</robot>"""


def chain_of(text, tmp_path):
    (tmp_path / "arm.urdf").write_text(text)
    return load_robot(tmp_path / "arm.urdf").chain


def test_the_shipped_arm_has_the_openmanipulator_x_kinematics():
    chain = load_robot("arm").chain
    assert chain.names == ("joint1", "joint2", "joint3", "joint4")
    assert chain.hand(np.zeros(4)) == pytest.approx([0.286, 0, 0.1875])
    assert chain.hand(np.array([np.pi / 2, 0, 0, np.pi / 2])) == pytest.approx(
        [0.012, 0.148, 0.0615]
    )


def test_frames_follow_the_urdfs_conventions(tmp_path):
    turn = Rotation.from_euler("xyz", [0.3, -0.2, 0.5]) * Rotation.from_rotvec([0, 0.42, 0.56])
    expected = np.array([0, 0, 0.1]) + turn.apply([0.25, 0.1, 0])
    assert chain_of(SKEWED, tmp_path).hand(np.array([0.7, 0.05, np.pi / 2])) == pytest.approx(
        expected
    )


@pytest.mark.parametrize("frame", [-1, -2, 1])
def test_the_jacobian_matches_finite_differences(tmp_path, frame):
    chain, pose = chain_of(SKEWED, tmp_path), np.array([0.4, 0.1, -0.8])
    frames = chain.frames(pose)
    slopes = [(chain.frames(pose + 1e-7 * e) - frames)[frame, :3, 3] / 1e-7 for e in np.eye(3)]
    assert chain.jacobian(frames, frame)[:3] == pytest.approx(np.transpose(slopes), abs=1e-6)


def test_the_home_pose_has_the_hand_at_home_and_upright():
    scene, chain = Scene.load(), load_robot("arm").chain
    hand = chain.frames(home_pose(chain, scene))[-1]
    assert hand[:3, 3] == pytest.approx([*scene.home, scene.hand_height], abs=1e-4)
    assert hand[:3, 2] == pytest.approx([0, 0, 1], abs=1e-3)


def test_reaching_for_a_place_that_is_too_far_keeps_the_joints_within_their_limits():
    chain, place = load_robot("arm").chain, np.array([-0.1, 0.05, -1])
    joints = InverseKinematics(chain).reach(place, np.zeros(4))
    room = np.minimum(joints - chain.lower, chain.upper - joints)
    assert -1e-6 < room.min() < 0.1
    assert chain.hand(joints)[2] < 0


XACRO = """<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:arg name="reach" default="0.25"/>
  <xacro:include filename="$(find parts)/joint.xacro"/>
  <xacro:swing name="turn" parent="base" child="a" x="0"/>
  <xacro:swing name="bend" parent="a" child="hand" x="$(arg reach)"/>
</robot>"""
MACRO = """<robot xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:macro name="swing" params="name parent child x">
    <joint name="${name}" type="revolute"><parent link="${parent}"/><child link="${child}"/>
      <origin xyz="${2 * x} 0 0"/><limit lower="${-pi}" upper="${pi}" velocity="1"/></joint>
  </xacro:macro>
</robot>"""


@pytest.fixture
def parts(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "package.xml").write_text("<package><name>parts</name></package>")
    (tmp_path / "parts" / "joint.xacro").write_text(MACRO)


@pytest.mark.usefixtures("parts")
def test_xacro_is_expanded_with_a_package_that_is_not_installed(tmp_path):
    chain = chain_of(XACRO, tmp_path)
    assert (chain.names, chain.upper[0]) == (("turn", "bend"), np.pi)
    assert chain.hand(np.zeros(2)) == pytest.approx([0.5, 0, 0])


@pytest.mark.usefixtures("parts")
@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("find parts", "find elsewhere", "xacro: it needs the package elsewhere"),
        ('name="reach"', 'name="other"', "Undefined substitution argument reach"),
        ("joint.xacro", "absent.xacro", "No such file.*absent.xacro"),
        ('x="0"', 'x="${1 / 0}"', "division by zero"),
    ],
)
def test_bad_xacro_is_refused_with_its_cause(tmp_path, old, new, cause):
    with pytest.raises(DescriptionError, match=cause):
        chain_of(XACRO.replace(old, new), tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("</robot>", "", "it is not XML"),
        ('upper="1"', 'upper="-1"', "turn needs a lower limit below"),
        ("0.2 0 0", "0,2 0 0", 'origin of slide has a bad xyz, "0,2 0 0"'),
        ('parent link="b"', 'parent link="d"', "hang from base and d"),
        ('parent link="a"', 'parent link="c"', "form a loop"),
        ('child link="c"', 'child link="a"', "spin needs a parent, and a child of its own"),
        ('name="spin"', 'name="turn"', "two joints called turn"),
        ('<axis xyz="0 0 1"/>', '<mimic joint="turn"/>', "spin mimics a joint"),
        ("0.2 0 0", "200 0 0", "b reaches 200 m"),
        ("robot", "sdf", "it is <sdf>"),
        ("0 3 4", "0 0 0", "axis of turn"),
        ("continuous", "floating", "spin is floating"),
    ],
)
def test_a_bad_urdf_is_refused_with_its_cause(tmp_path, old, new, cause):
    with pytest.raises(DescriptionError, match=cause):
        chain_of(SKEWED.replace(old, new), tmp_path)
