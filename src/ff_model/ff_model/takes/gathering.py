"""From the takes of each name to the one lesson that the networks learn."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ff_model.arrays import Floats, Integers
from ff_model.data import rotations
from ff_model.data.recording import Recording
from ff_model.data.scaling import Scaling
from ff_model.levels.demonstration import Demonstration, Take
from ff_model.takes.consensus import Consensus, consensus
from ff_model.task.body import Body


class MergedTakes(NamedTuple):
    """The takes of one name, and what they agree on."""

    takes: list[Recording]
    agreed: Consensus

    @property
    def recording(self) -> Recording:
        """The lesson, in the recordings' units."""
        return replace(self.takes[0], values=self.agreed.values)

    def kept(self, lesson: Demonstration, steps: Integers, scaling: Scaling) -> list[Take]:
        """The takes as a model keeps them. The lesson has these `steps` of the consensus."""
        cuts = steps[[0, *(segment.end for segment in lesson.segments)]]
        takes: list[Take] = []
        for take, time_map, aside in zip(
            self.takes, self.agreed.time_maps, self.agreed.aside, strict=True
        ):
            own = () if time_map is None else tuple(np.rint(time_map[cuts]).astype(int).tolist())
            values = scaling.scale(take.values).astype(np.float32)
            takes.append(Take(take.name, _label(take, len(takes)), values, own, aside))
        return takes


def gather(
    body: Body, recordings: Sequence[Recording], like: Floats | None = None
) -> list[MergedTakes]:
    """Merge the takes of each name.

    Quaternions get the signs that they have in `like`, a (channels,) row, or else in the first
    take.
    """
    by_name: dict[str, list[Recording]] = {}
    for recording in recordings:
        values = recording.values.copy()
        for columns in (pose.quaternion for pose in body.roles.poses if len(pose.quaternion)):
            known = recordings[0].values[:, columns] if like is None else like[None, columns]
            first = np.vstack([known[np.isfinite(known).all(axis=1)], [0, 0, 0, 1]])[0]
            values[:, columns] = rotations.continuous(values[:, columns], first)
        by_name.setdefault(recording.name, []).append(replace(recording, values=values))
    return [
        MergedTakes(takes, consensus(body, [take.values for take in takes], takes[0].rate))
        for takes in by_name.values()
    ]


def _label(take: Recording, index: int) -> str:
    """A model is shared, so it keeps a file's name and not its folder."""
    source = take.source.rstrip("/").rpartition("/")[2]
    return f"take {index + 1} ({source})" if source else f"take {index + 1}"
