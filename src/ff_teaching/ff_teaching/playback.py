"""Moving the arm along given joint positions, through the driver's safety layer."""

import time
from collections.abc import Callable, Iterator

import numpy as np
from sensor_msgs.msg import JointState

from ff_interfaces.msg import ArmCommand, ArmState
from ff_interfaces.srv import ClaimArm, ReleaseArm
from ff_model.arrays import Floats
from ff_model.data.recording import Recording, bridge_gaps
from ff_model.errors import InputError
from ff_ros import qos
from ff_ros.client import Client
from ff_ros.messages import header_at, stamp_or_now

_SEND_SECONDS = 0.03
_HORIZON = np.linspace(0, 0.5, 26)
_SETTLE_SECONDS = 0.3
_SILENCE_SECONDS = 3.0
_SPEED_WINDOW_SECONDS = 0.1


class MotionError(RuntimeError):
    """The driver ended a motion before it was done."""


def park(client: Client) -> None:
    """Bring the arm to the rest pose in its parameters."""
    state = client.arm_state()
    if not state.park_pose:
        raise InputError("The driver has no park_pose for this arm. Set one, with a value a joint.")
    joints = tuple(state.joint_names[: len(state.park_pose)])
    play(client, Recording("park", 1.0, joints, np.array([state.park_pose])))


def play(
    client: Client,
    recording: Recording,
    speed: float = 1.0,
    say: Callable[[str], None] = lambda _: None,
) -> None:
    """Approach the recording's first pose, then follow it, slower if it passes a speed limit."""
    client.arm_state()
    client.watch(JointState, "joint_states", qos.SENSOR, in_order=True)
    commands = client.publisher(ArmCommand, "arm/command")
    client.wait_for(lambda: "joint_states" in client.latest, "joint states")
    client.wait_for(commands.get_subscription_count, "the driver to listen")
    known = np.array(recording.channels)[np.isfinite(recording.values).any(axis=0)].tolist()
    claim = client.call(
        ClaimArm, "arm/claim", sender=client.node.get_name(), channels=known, without_camera=True
    )
    try:
        positions = bridge_gaps(recording.select(claim.joint_names).values)
        allowed = _fastest(positions, recording.rate, np.array(claim.max_speeds))
        if allowed < speed:
            say(f"Playing at speed {allowed:.2g}, to stay within the arm's speed limits.")
        times = recording.times / min(speed, allowed)
        command = ArmCommand(sender=client.node.get_name(), lease=claim.lease)
        command.joint_names, command.times = claim.joint_names, _HORIZON.tolist()
        began = None
        for now, steady in _beats(client, claim.lease):
            began = now if began is None and steady else began
            if began is not None and steady and now - began > times[-1] + _SETTLE_SECONDS:
                return
            ahead = 0 * _HORIZON if began is None else now - began + _HORIZON
            targets = np.column_stack([np.interp(ahead, times, joint) for joint in positions.T])
            command.header, command.positions = header_at(now), targets.ravel().tolist()
            commands.publish(command)
    finally:
        client.tell(ReleaseArm, "arm/release", lease=claim.lease)


def _beats(client: Client, lease: int) -> Iterator[tuple[float, bool]]:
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


def _fastest(positions: Floats, rate: float, limits: Floats) -> float:
    """The highest speed of playing at which no joint passes its limit for long."""
    lag = max(1, round(_SPEED_WINDOW_SECONDS * rate))
    demand = np.abs(positions[lag:] - positions[:-lag]) * rate / lag / limits
    return 1 / max(float(demand.max(initial=0)), 1e-6)
