"""Moving the arm along given joint positions, through the driver's safety layer."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from sensor_msgs.msg import JointState

from ff_description.chain import Chain
from ff_interfaces.msg import ArmCommand, ArmState
from ff_interfaces.srv import ClaimArm, ReleaseArm
from ff_model.data.recording import Recording, bridge_gaps
from ff_model.errors import InputError
from ff_ros.client.graph_client import GraphClient
from ff_ros.joint_limits import MotionExtent
from ff_ros.network import qos
from ff_ros.topics.messages import header_at, stamp_or_now

_SEND_SECONDS = 0.03
_HORIZON = np.linspace(0, 0.5, 26)
_SETTLE_SECONDS = 0.3
_SILENCE_SECONDS = 3.0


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

    Raises InputError, before anything moves, if it does not fit the arm.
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
    who = {"sender": client.node.get_name(), "caller": client.caller.identity, "asked_ns": asked}
    claim = client.call(ClaimArm, "arm/claim", without_camera=True, **who, **extent.claim_fields())
    try:
        positions = bridge_gaps(recording.select(claim.joint_names).values)
        fastest = extent.select(claim.joint_names)[2]
        allowed = 1 / max(float((fastest / claim.max_speeds).max()), 1e-6)
        if allowed < speed:
            say(f"Playing at speed {allowed:.2g}, to stay within the arm's speed limits.")
        times = recording.times / min(speed, allowed)
        command = ArmCommand(sender=client.node.get_name(), lease=claim.lease)
        command.joint_names, command.times = claim.joint_names, _HORIZON.tolist()
        full_scale, played, last = client.arm_state().speed_scale or 1.0, 0.0, None
        for now, steady in _beats(client, claim.lease):
            # If the arm's own controls slow it down, the clock slows too, and the path is kept.
            pace = min(1, client.arm_state().speed_scale / full_scale)
            if last is not None or steady:
                played, last = played + pace * (now - (now if last is None else last)), now
            if steady and played > times[-1] + _SETTLE_SECONDS:
                return
            ahead = played + (last is not None) * pace * _HORIZON
            targets = np.column_stack([np.interp(ahead, times, joint) for joint in positions.T])
            command.header, command.positions = header_at(now), targets.ravel().tolist()
            commands.publish(command)
    finally:
        client.try_call(ReleaseArm, "arm/release", lease=claim.lease)


def _beats(client: GraphClient, lease: int) -> Iterator[tuple[float, bool]]:
    """Whenever a command is due: the arm's time, and whether it has reached the last one."""
    last, heard = None, 0.0
    while (state := client.arm_state()).ended_lease != lease:
        if state is not last:
            last, heard = state, time.monotonic()
        elif time.monotonic() - heard > _SILENCE_SECONDS:
            raise MotionError("arm_driver stopped answering.")
        steady = state.lease == lease and state.mode == ArmState.FOLLOWING and not state.lagging
        yield stamp_or_now(client.node, client.latest["joint_states"].header.stamp), steady
        client.spin_for(_SEND_SECONDS)
    raise MotionError(f"The arm holds: {state.reason}.")


def _unwrapped(recording: Recording, chain: Chain) -> Recording:
    """Continuous joints go on across the seam, if all of their values lie in one turn."""
    values = recording.values.copy()
    for column in np.flatnonzero(
        np.isin(recording.channels, np.array(chain.names)[chain.continuous])
    ):
        known = np.isfinite(values[:, column])
        if np.ptp(values[known, column]) <= math.tau:
            values[known, column] = np.unwrap(values[known, column])
    return replace(recording, values=values)
