"""A whole lesson, for one person whose hands are on the arm."""

import math
import os
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from std_srvs.srv import SetBool

from arm_driver.arms.registry import SIMULATORS
from ff_model.arrays import Floats
from ff_model.errors import InputError
from ff_ros.client.graph_client import GraphClient, GraphError
from ff_teaching.motion.arm_watch import ArmWatch
from ff_teaching.motion.travel import RefusedError, travel
from ff_teaching.recorder.take_names import discard, next_take
from ff_teaching.session.console import Console
from ff_teaching.session.take import POLL_SECONDS, TakeOptions, TakeRunner
from ff_teaching.sim_object import put_back, true_poses

_KEEP, _NEXT, _REDO, _DISCARD = "k", "n", "r", "d"
# How long a person, or a script, has to choose before a take is kept.
_PERSON_SECONDS, _SCRIPT_SECONDS = 15.0, 0.5
_LETTING_GO_SECONDS = 3
_AT_START_RADIANS = 0.03


class TeachingSession:
    """Takes of one behaviour, each from the pose in which the lesson found the arm."""

    def __init__(self, client: GraphClient, console: Console, options: TakeOptions) -> None:
        if not options.name.strip():
            raise InputError("A lesson needs a name.")
        _require_writable(options.out)
        self._client, self._console, self._options = client, console, options
        state = client.arm_state()
        if state.owner:
            raise InputError(f"{state.owner} owns the arm.")
        self._simulated = state.arm in SIMULATORS
        self._led = not (options.limp or self._simulated) and _has_leader(client)
        self._falls = state.falls_when_limp and not self._led
        if self._falls and not (options.held or console.attended):
            raise InputError("This arm falls without torque. Hold it, and confirm with --held.")
        self._arm = ArmWatch(client)
        # A take only starts after `_confirm_held`.
        options = replace(options, held=True, limp=not self._led)
        self._takes = TakeRunner(client, self._arm, console, options)

    def run(self) -> None:
        """Make takes until the last is kept. Ctrl-C keeps the present one, and moves nothing."""
        start, held = self._arm.pose, self._options.held
        while held or not self._falls or self._confirm_held():
            self._announce()
            bag = next_take(self._options.out, self._options.name)
            things = true_poses(self._client)
            try:
                self._takes.make(bag)
                choice = self._choose()
            except KeyboardInterrupt:
                if bag.exists():
                    return
                raise
            if choice in (_REDO, _DISCARD):
                self._console.say(f"Moved it to {discard(bag)}.")
            if not self._options.stay:
                self._return_to(start)
            if choice in (_KEEP, _DISCARD):
                return
            if not self._options.stay:
                put_back(self._client, things)
            held = held and not self._console.attended

    def guide_once(self) -> bool:
        """Make one take, and leave the arm where it ends. False if nobody will hold it."""
        if self._falls and not (self._options.held or self._confirm_held()):
            return False
        self._announce()
        self._takes.make(next_take(self._options.out, self._options.name))
        if not self._simulated:
            self._count_down("Let go. The arm goes on in", _LETTING_GO_SECONDS)
        return True

    def _announce(self) -> None:
        limp = "Hold the arm. It goes limp in" if self._falls else "The take begins in"
        led = "Hold the leader in the arm's pose. The arm follows it in"
        self._count_down(led if self._led else limp, self._options.countdown)

    def _confirm_held(self) -> bool:
        self._console.forget_keys()
        self._console.say("The arm will go limp. Are you holding it? [y/n]")
        return self._wait_for_key("yn", math.inf) == "y"

    def _choose(self) -> str:
        self._console.forget_keys()
        if self._console.attended:
            self._console.say("Enter: keep | n: keep, and do the next take | r: redo | d: discard")
        seconds = _PERSON_SECONDS if self._console.attended else _SCRIPT_SECONDS
        key = self._wait_for_key(f"\n {_KEEP}{_NEXT}{_REDO}{_DISCARD}", seconds)
        return key.strip() or _KEEP

    def _wait_for_key(self, keys: str, seconds: float) -> str:
        deadline = time.monotonic() + seconds
        while not ((key := self._console.key()) and key in keys):
            if (left := deadline - time.monotonic()) < 0:
                return ""
            self._console.status(f"keeping it in {left:.0f} s" if left < math.inf else "")
            self._client.spin_for(POLL_SECONDS)
        return key

    def _count_down(self, words: str, seconds: int) -> None:
        for left in range(seconds, 0, -1):
            self._console.say(f"{words} {left}.")
            self._console.status(self._takes.senses())
            self._client.spin_for(1.0)

    def _return_to(self, start: Floats) -> None:
        if np.abs(self._arm.pose - start).max() < _AT_START_RADIANS:
            return
        if not (self._simulated or self._falls or self._led):
            # Its torque never went, so something else, such as a leader arm, still commands it.
            self._console.say("Guide the arm back to its start yourself.")
            return
        if self._falls:
            self._count_down("Let go. The arm returns to its start in", _LETTING_GO_SECONDS)
        self._console.say("Returning to the start pose.")
        try:
            travel(self._client, self._arm, start)
        except RefusedError as refusal:
            self._console.say(str(refusal))


def _has_leader(client: GraphClient) -> bool:
    """Only an arm that has a leader can be told not to follow it."""
    try:
        client.call(SetBool, "arm/lead", data=False)
    except GraphError:
        return False
    return True


def _require_writable(folder: Path) -> None:
    """Checked before the arm goes limp, so that no take is made in vain."""
    existing = next(path for path in (folder, *folder.resolve().parents) if path.exists())
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        raise InputError(f"Cannot record to {folder}: {existing} is not a writable folder.")
