"""Moving the arm along given joint positions, through the driver's safety layer."""

from collections.abc import Callable

import numpy as np
from rclpy.publisher import Publisher
from sensor_msgs.msg import JointState

from ff_interfaces.msg import ArmCommand
from ff_model.arrays import Floats, interpolate
from ff_model.data.recording import Recording, bridge_gaps
from ff_ros.client.graph_client import GraphClient
from ff_ros.joint_limits import MotionExtent
from ff_ros.lease import Lease, leased
from ff_ros.network import qos
from ff_ros.topics.channels import joint_channels
from ff_ros.topics.messages import header_at, stamp_or_now

RATE = 50.0
"""Poses a second, as many as the driver sends by default."""

_SEND_SECONDS = 0.03
# The times that each command covers, in seconds from now.
_AHEAD = np.linspace(0, 0.5, 26)
# The last pose is held this long, so that the servos reach it.
_SETTLE_SECONDS = 0.3


class MotionError(RuntimeError):
    """The driver ended a motion before it was done."""


def play(
    client: GraphClient,
    recording: Recording,
    asked: int,
    speed: float = 1.0,
    say: Callable[[str], None] = lambda _: None,
    approach: Floats | None = None,
) -> None:
    """Follow an approach and then the recording, each slower if it passes a speed limit.

    Raises InputError, before anything moves, if it does not fit the arm, and MotionError if the
    driver ends the motion.

    Args:
        client: Of the graph.
        recording: Each of its channels has a number somewhere.
        asked: When the motion was asked for, in `time.time_ns`. A later stop refuses it.
        speed: Scales the recording's pace.
        say: Takes messages for the user.
        approach: (steps, joints) poses at RATE, which lead the chain to the first of the recording.
    """
    client.watch(JointState, "joint_states", qos.SENSOR, in_order=True)
    commands = client.publisher(ArmCommand, "arm/command")
    client.wait_for(lambda: "joint_states" in client.latest, "joint states")
    client.wait_for(commands.get_subscription_count, "the driver to listen")
    extent = MotionExtent.of(recording.channels, [bridge_gaps(recording.values)], recording.rate)
    with leased(client, without_camera=True, asked_ns=asked, **extent.claim_fields()) as lease:
        positions = bridge_gaps(recording.select(lease.joint_names).values)
        allowed = _allowed_speed(positions, recording.rate, lease)
        if allowed < speed:
            say(f"Playing at speed {allowed:.2g}, to stay within the arm's speed limits.")
        times = recording.times / min(speed, allowed)
        if approach is not None:
            # The grippers stay as they are until the arm has arrived.
            now = joint_channels(client.latest["joint_states"])
            lead_in = np.tile([*map(now.get, lease.joint_names, positions[0])], (len(approach), 1))
            lead_in[:, : approach.shape[1]] = approach
            before = np.arange(len(lead_in)) / RATE / min(1, _allowed_speed(lead_in, RATE, lease))
            gripping = (np.abs(positions[0] - lead_in[-1]) / lease.max_speeds).max()
            times = np.append(before, before[-1] + gripping + 1 / RATE + times)
            positions = np.vstack([lead_in, positions])
        _stream(client, commands, lease, times, positions)


def _allowed_speed(positions: Floats, rate: float, lease: Lease) -> float:
    """The factor on the pace of (steps, joints) positions at which a joint reaches its limit."""
    fastest = MotionExtent.of(lease.joint_names, [positions], rate).select(lease.joint_names)[2]
    return 1 / max(float((fastest / lease.max_speeds).max()), 1e-6)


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
        targets = interpolate(ahead, times, positions)
        command.header, command.positions = header_at(now), targets.ravel().tolist()
        commands.publish(command)
        client.spin_for(_SEND_SECONDS)
    raise MotionError(reason)
