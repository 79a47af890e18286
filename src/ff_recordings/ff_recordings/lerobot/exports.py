"""Episodes that were saved from a dataset into a table, which has lost the joints' names."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ff_description.robot.calibration import read_calibration
from ff_model.data.channels import COMMAND, Roles
from ff_model.errors import InputError, listing
from ff_recordings.lerobot.channels import POSITION
from ff_recordings.lerobot.units import conversion
from ff_recordings.options import ReadOptions
from ff_recordings.raw import RawRecording


def in_radians(raws: Sequence[RawRecording], options: ReadOptions) -> list[RawRecording]:
    """The episodes of one file, converted as `calibration` and `joint_unit` ask."""
    if not raws:
        return []
    channels = raws[0].channels
    roles = Roles.of(channels, raws[0].joints)
    joints = [channels[column] for column in sorted(roles.joints + roles.grippers)]
    if any(raws[0].units.get(joint) for joint in joints):
        return list(raws)  # The file states its own unit.
    parts = [
        stream.values[:, [stream.names.index(joint) for joint in joints]]
        for raw in raws
        for stream in raw.streams
        if set(joints) <= set(stream.names)
    ]
    if not joints or not parts:
        raise InputError(f"{raws[0].path} has no joints to convert. It has: {listing(channels)}.")
    names, faults = [joint.removesuffix(POSITION) for joint in joints], []
    motors = list(read_calibration(options.calibration)) if options.calibration else []
    if len(motors) == len(names) and set(motors).isdisjoint(names):
        names = motors
        faults.append(f"{listing(joints)} are taken to be {listing(names)}.")
    episodes = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    change = conversion(names, np.vstack(parts), episodes, options, so_arm=False)
    changed = {
        prefix + joint: (prefix + name, *own)
        for joint, name, *own in zip(joints, names, *change[:3], strict=True)
        for prefix in ("", COMMAND)
    }

    def converted(raw: RawRecording) -> RawRecording:
        streams, units = [], dict(raw.units)
        for stream in raw.streams:
            own = (changed.get(name, (name, 1, 0, "")) for name in stream.names)
            renamed, gain, offset, now = zip(*own, strict=True)
            streams.append(replace(stream, names=renamed, values=stream.values * gain + offset))
            units |= {name: unit for name, unit in zip(renamed, now, strict=True) if unit}
        told = (*raw.faults, *faults, *change.faults)
        return replace(raw, streams=streams, joints=tuple(names), units=units, faults=told)

    return [converted(raw) for raw in raws]
