"""Programs that the higher level calls, as one step of a behaviour."""

import math
from dataclasses import dataclass

from cpg_controller.ros.activities import Playing, called_program
from cpg_controller.ros.senses import Senses
from ff_interfaces.msg import ProgramCall
from ff_model.errors import InputError

# Stamps are rounded to nanoseconds, and a caller's steps are not.
_SAME_TIME = 1e-4


@dataclass
class Called:
    """A call, and its program, which is loaded as soon as it is announced."""

    call: ProgramCall
    playing: Playing


class Calls:
    """The program that was called, and one that is announced to follow it."""

    def __init__(self, senses: Senses) -> None:
        self._senses = senses
        self._queue: list[Called] = []
        self._refused, self._last = (0, ""), ProgramCall(end=math.inf)

    @property
    def ran_out(self) -> bool:
        """Whether the last call that had the arm ended by its time, and its lease lives on."""
        senses, call = self._senses, self._last
        return bool(senses.now + _SAME_TIME >= call.end and senses.arm.lease == call.lease)

    def hear(self, call: ProgramCall) -> None:
        """Take the latest call. Raises InputError, once, if its program cannot be played."""
        lease, chain = call.lease, self._senses.chain
        self._queue = [c for c in self._queue if call.path and c.call.lease == lease]
        if not (call.path and lease) or (lease, call.path) == self._refused or chain is None:
            return
        earlier = [c for c in self._queue if c.call.end < call.start + _SAME_TIME]
        later, program = self._queue[len(earlier) :], (call.path, call.content)
        same = [c for c in later if (c.call.path, c.call.content) == program]
        self._queue = earlier[-1:]
        try:
            if not 0 < call.end - call.start < math.inf:
                raise InputError(f"The call of {call.path} does not end after it starts.")
            playing = same[0].playing if same else called_program(call, chain, self._senses)
        except InputError:
            self._refused = lease, call.path
            raise
        playing.called = True
        self._queue.append(Called(call, playing))

    def see(self) -> None:
        """A program that follows a mark does so before it starts, too."""
        for called in self._queue:
            called.playing.see()

    def due(self) -> Called | None:
        """The call that has the arm now, with its program stretched to the time that it has."""
        now = self._senses.now + _SAME_TIME
        for called in self._queue:
            call = called.call
            if call.start <= now < call.end and call.lease != self._senses.arm.ended_lease:
                called.playing.player.stretch(call.start, call.end)
                self._last = call
                return called
        return None
