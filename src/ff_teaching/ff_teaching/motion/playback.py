"""Moving the arm along given joint positions, through the driver's safety layer."""

import math
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from rclpy.publisher import Publisher
from sensor_msgs.msg import JointState

from ff_description.chain import Chain
from ff_interfaces.msg import ArmCommand
from ff_model.arrays import Floats
from ff_model.data.recording import Recording, bridge_gaps
from ff_model.errors import InputError
from ff_ros.client.graph_client import GraphClient
from ff_ros.joint_limits import MotionExtent
from ff_ros.lease import Lease, leased
from ff_ros.network import qos
from ff_ros.topics.messages import header_at, stamp_or_now

_SEND_SECONDS = 0.03
# The times that each command covers, in seconds from now.
_AHEAD = np.linspace(0, 0.5, 26)
# The last pose is held this long, so that the servos reach it.
_SETTLE_SECONDS = 0.3


class MotionError(RuntimeError):
    """The driver ended a motion before it was done."""


def park(client: GraphClient) -> None:
    """Bring the arm to the rest pose in its parameters."""
    state = client.arm_state()
    if not state.park_pose:
        raise InputError("The driver has no park_pose for this arm. Set one, with a value a joint.")
    joints = tuple(state.joint_names[: len(state.park_pose)])
    play(client, Recording("park", 1.0, joints, np.array([state.park_pose])))


def play(
    client: GraphClient,
    recording: Recording,
    speed: float = 1.0,
    say: Callable[[str], None] = lambda _: None,
) -> None:
    """Approach the recording's first pose, then follow it, slower if it passes a speed limit.

    `speed` scales its pace, and `say` takes messages for the user. Raises InputError, before
    anything moves, if it does not fit the arm, and MotionError if the driver ends the motion.
    """
    asked = time.time_ns()
    client.arm_state()
    client.watch(JointState, "joint_states", qos.SENSOR, in_order=True)
    commands = client.publisher(ArmCommand, "arm/command")
    client.wait_for(lambda: "joint_states" in client.latest, "joint states")
    client.wait_for(commands.get_subscription_count, "the driver to listen")
    known = np.array(recording.channels)[np.isfinite(recording.values).any(axis=0)].tolist()
    recording = _unwrapped(recording.select(known), client.chain())
    extent = MotionExtent.of(known, [bridge_gaps(recording.values)], recording.rate)
    with leased(client, without_camera=True, asked_ns=asked, **extent.claim_fields()) as lease:
        positions = bridge_gaps(recording.select(lease.joint_names).values)
        fastest = extent.select(lease.joint_names)[2]
        allowed = 1 / max(float((fastest / lease.max_speeds).max()), 1e-6)
        if allowed < speed:
            say(f"Playing at speed {allowed:.2g}, to stay within the arm's speed limits.")
        _stream(client, commands, lease, recording.times / min(speed, allowed), positions)


def _stream(
    client: GraphClient, commands: Publisher, lease: Lease, times: Floats, positions: Floats
) -> None:
    """Send the first of (steps, joints) `positions` until the arm is there, and then the rest."""
    command = ArmCommand(sender=client.node.get_name(), lease=lease.id)
    command.joint_names, command.times = lease.joint_names, _AHEAD.tolist()
    full_scale, played, last = client.arm_state().speed_scale or 1.0, 0.0, None
    while not (reason := lease.why_lost(state := client.arm_state())):
        now = stamp_or_now(client.node, client.latest["joint_states"].header.stamp)
        # If the arm's own controls slow it down, the clock slows too, and the path is kept.
        pace = min(1, state.speed_scale / full_scale)
        if last is not None:
            played, last = played + pace * (now - last), now
        elif lease.caught_up(state):
            last = now
        if lease.caught_up(state) and played > times[-1] + _SETTLE_SECONDS:
            return
        ahead = played + (last is not None) * pace * _AHEAD
        targets = np.column_stack([np.interp(ahead, times, joint) for joint in positions.T])
        command.header, command.positions = header_at(now), targets.ravel().tolist()
        commands.publish(command)
        client.spin_for(_SEND_SECONDS)
    raise MotionError(reason)


def _unwrapped(recording: Recording, chain: Chain) -> Recording:
    """Unwrap each continuous joint whose values all lie within one turn."""
    values = recording.values.copy()
    continuous = np.array(chain.names)[chain.continuous]
    for column in np.flatnonzero(np.isin(recording.channels, continuous)):
        known = np.isfinite(values[:, column])
        if np.ptp(values[known, column]) <= math.tau:
            values[known, column] = np.unwrap(values[known, column])
    return replace(recording, values=values)
