from pathlib import Path

import pytest
from std_msgs.msg import String

from ff_bringup.choices import Choices
from ff_bringup.graph import describe
from ff_description.resources import urdf_path
from ff_interfaces.msg import ArmDescription
from ff_model.errors import InputError
from ff_ros.network import qos
from ff_ros.topics.description import read_description, read_scene
from harness import JOINTS, up
from stand_in import Bringup


def parameters(**chosen):
    graph = describe(Choices(**chosen))
    return [file.stem for file in graph.files], {p.name: p.parameters for p in graph.processes}


def described(client):
    heard = []
    client.node.create_subscription(ArmDescription, "arm/description", heard.append, qos.LATCHED)
    client.wait_for(lambda: heard, "the description")
    return read_description(heard[0]), read_scene(heard[0])


def test_the_robot_and_its_scene_reach_each_node_that_needs_them():
    files, given = parameters(arm="gazebo", robot="so101", gripper_joint="gripper", headless=True)
    assert files == ["so101"]
    assert given["gazebo"] == {"urdf": "so101", "gripper_joint": "gripper", "scene": "bowl"}
    assert given["arm_driver"] == {"arm": "gazebo", **given["gazebo"]}
    assert given["vision_tracker"] == {"scene": "bowl"}
    assert parameters(params_file="so101")[1]["vision_tracker"] == {"scene": "bowl"}
    assert parameters(robot="so101", scene="cubes")[1]["arm_driver"]["scene"] == "cubes"


def test_a_makers_arm_inherits_no_other_arms_parameters():
    path = str(urdf_path("open_manipulator_x"))
    files, given = parameters(arm="ros2_control", robot=path)
    assert (files, given["arm_driver"]) == ([], {"arm": "ros2_control", "urdf": path})


def test_a_missing_mesh_stops_a_simulator_before_it_starts_but_not_a_real_arm():
    text = urdf_path("arm").read_text()
    Path("arm.urdf").write_text(text.replace('box size="0.06 0.006 0.02"', 'mesh filename="a.stl"'))
    with pytest.raises(InputError, match=r"arm.urdf cannot be simulated: the mesh a.stl is not"):
        parameters(robot="arm.urdf")
    assert parameters(arm="dynamixel", robot="arm.urdf")[1]["arm_driver"]["urdf"] == "arm.urdf"


@pytest.mark.slow
def test_a_real_arm_describes_itself_on_its_topic():
    names, made = [*JOINTS, "gripper_left_joint"], []

    def prepare(client):
        made.append(
            Bringup(client.node, dict(zip(names, [0.2, -0.3, 0.2, 0.4, 0], strict=True)), names)
        )
        text = urdf_path("open_manipulator_x").read_text()
        client.node.create_publisher(String, "robot_description", qos.LATCHED).publish(
            String(data=text)
        )

    words = "--arm", "ros2_control", "--robot", "robot_description", "--only", "arm_driver"
    with up(*words, prepare=prepare) as graph:
        chain, scene = described(graph.client)
        assert (chain.gripper.name, chain.gripper.lower, scene) == (names[-1], -0.011, None)
        assert graph.client.arm_state().joint_names == names
        assert graph.run("park").code == 0
        assert chain.hand(made[0].pose[:4])[2] < 0.06
        assert "and the gripper gripper_left_joint" in graph.command.err
    assert made[0].rejected == []
