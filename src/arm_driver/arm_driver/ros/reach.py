"""The service arm/reach, by which a command plans small moves of the hand."""

from typing import Any

import numpy as np

from ff_description.chain import Chain
from ff_description.kinematics import InverseKinematics
from ff_model.errors import InputError

_REACHED_METRES = 0.003


def answer_reach(chain: Chain, request: Any, response: Any) -> None:
    """Fill in a response of ReachFrom. Raises InputError if the shift is out of reach."""
    positions, shift = np.array(request.positions)[: len(chain.names)], np.array(request.shift)
    if len(positions) < len(chain.names) or not np.isfinite([*positions, *shift]).all():
        raise InputError(f"That needs {len(chain.names)} positions, and only finite numbers.")
    hand = chain.frames(positions)[-1]
    if shift.any():
        positions = InverseKinematics(chain).reach(hand[:3, 3] + shift, positions, up=hand[2, :3])
        if np.linalg.norm(chain.hand(positions) - hand[:3, 3] - shift) > _REACHED_METRES:
            raise InputError("The hand cannot reach that place with its present tilt.")
    response.hand, response.shifted = hand[:3, 3].tolist(), positions.tolist()
