"""Picking and placing on the live graph, through the services that a window calls."""

import importlib.util
import shutil
from pathlib import Path

import numpy as np
import pytest
from sensor_msgs.msg import CameraInfo, Image, JointState

from ff_description.scene import Scene
from ff_interfaces.msg import Tracks
from ff_interfaces.srv import GuideHand, PlaceObject, SetTeaching
from ff_model.errors import InputError
from ff_ros.topics.channels import joint_channels, track_poses
from ff_ros.topics.messages import seconds
from ff_teaching.sim_object import cleared_table, true_poses
from harness import catch_up, listen, up

SCENE = """
things:
  cube: {at: [0.24, 0]}
  bowl: {at: [0.22, 0.1]}
obstacles:
  table: {size: [0.05, 0.05, 0.02], at: [0.2, -0.18]}
camera: {size: [320, 240], depth: true}
"""
HAS_GAZEBO = shutil.which("gz") and importlib.util.find_spec("gz")
GAZEBO = [pytest.mark.gazebo, pytest.mark.skipif(not HAS_GAZEBO, reason="Gazebo is not installed")]


@pytest.mark.parametrize(
    ("arm", "robot"),
    [
        pytest.param("sim", "so101", marks=pytest.mark.slow),
        pytest.param("gazebo", "so101", marks=GAZEBO),
        pytest.param("gazebo", "open_manipulator_x", marks=GAZEBO),
    ],
)
def test_a_guided_hand_carries_a_cube_into_the_bowl_by_friction(arm, robot):
    Path("table.yaml").write_text(SCENE)
    words = ("--arm", arm, "--headless", "--robot", robot, "--scene", "table.yaml")
    with up(*words, "--without", "lower_rnn,higher_rnn,cpg_controller,recorder") as graph:
        client, things = graph.client, listen(graph.client, Tracks, "sim/things")
        chain, states = client.chain(), listen(client, JointState, "joint_states")

        def has_reached(place, opening):
            joints, gripper = joint_channels(states[-1]), chain.gripper
            hand, grip = chain.hand(np.array([*map(joints.get, chain.names)])), joints[gripper.name]
            ready = (
                gripper.opening(grip) > opening - 0.03 if opening else gripper.width(grip) < 0.036
            )
            return ready and np.abs(hand - place).max() < 0.005

        def wait(duration):
            graph.wait_for(lambda: things, "the things' poses")
            catch_up(client, things)
            until = seconds(things[-1].header.stamp) + duration
            graph.wait_for(lambda: seconds(things[-1].header.stamp) > until, "time to pass")
            return np.array(track_poses(things[-1])["cube"][:3])

        def guide(x, y, z, yaw, opening, duration):
            path = {"x": [x], "y": [y], "z": [z], "yaw": [yaw], "opening": [opening]}
            client.call(GuideHand, "sim/guide", times=[0.0], **path, max_speed=0.15)
            wait(duration)
            # Gazebo's clock runs on while a busy machine holds its commands back.
            graph.wait_for(lambda: has_reached([x, y, z], opening), "the hand and its fingers")
            return wait(0.3)

        wait(0.1)
        client.call(PlaceObject, "sim/place", name="cube", x=0.2, y=-0.18)
        assert wait(0.3) == pytest.approx([0.2, -0.18, 0.035], abs=1e-3)
        client.call(PlaceObject, "sim/place", name="cube", x=0.22, y=-0.07, yaw=-0.3)
        with pytest.raises(InputError, match="It has: cube, bowl"):
            client.call(PlaceObject, "sim/place", name="cup", x=0.2, y=0.0)
        with pytest.raises(InputError, match="finite number in z"):
            client.call(GuideHand, "sim/guide", times=[0.0], x=[0.2], y=[0.0], z=[0.1, 0.2])
        wait(0.5)
        assert graph.seen("cube") == pytest.approx([0.22, -0.07], abs=0.006)

        client.call(SetTeaching, "arm/teach", limp=True)
        guide(0.22, -0.07, 0.07, -0.3, 0.7, 1.2)
        guide(0.22, -0.07, 0.018, -0.3, 0.7, 0.8)
        guide(0.22, -0.07, 0.018, -0.3, 0.0, 1.2)
        held = guide(0.22, -0.07, 0.07, -0.3, 0.0, 0.9)
        assert held[2] > 0.06
        client.call(SetTeaching, "arm/teach", limp=False)
        assert wait(1.0) == pytest.approx(held, abs=0.002)
        client.call(SetTeaching, "arm/teach", limp=True)
        guide(0.22, 0.1, 0.07, 0.4, 0.0, 1.6)
        guide(0.22, 0.1, 0.026, 0.4, 0.0, 0.7)
        placed = guide(0.22, 0.1, 0.026, 0.4, 0.4, 0.8)
        # Straight up first, or the fingers would drag the cube up the bowl's side.
        guide(0.22, 0.1, 0.07, 0.4, 0.4, 0.3)
        assert guide(0.2, 0.0, 0.07, 0.0, 0.4, 0.6)[:2] == pytest.approx([0.22, 0.1], abs=0.012)
        assert placed[2] == pytest.approx(0.019, abs=0.002)

        before = true_poses(client)
        # Several times, since Gazebo's reports of the poses race with the placing.
        for _ in range(4):
            with cleared_table(client):
                assert wait(0.2)[0] < -1
            assert wait(0.3) == pytest.approx(before["cube"][:3], abs=0.001)

        infos = listen(client, CameraInfo, "camera/camera_info")
        depths = listen(client, Image, "camera/depth/image_raw")
        graph.wait_for(lambda: infos and depths, "the camera's info and depth")
        camera = Scene.load("table.yaml").camera
        assert infos[0].k == pytest.approx(camera.matrix.ravel())
        depth = np.frombuffer(depths[0].data, np.float32).reshape(240, 320)
        point = camera.position + depth[220, 40] * camera.rays(np.array([40, 220]))
        assert point[2] == pytest.approx(0, abs=0.003)
