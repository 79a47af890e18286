"""Lock step: simulated time passes one camera frame at a time, once everyone has answered."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.task import Future

from arm_driver.arms.base import SimulatedArm
from arm_driver.safety.layer import SafetyLayer, Silence
from arm_driver.safety.settings import TIMEOUTS
from ff_interfaces.srv import StepSimulation
from ff_ros.topics.messages import stamp_at

Tick = Callable[[Silence, Callable[[], None]], None]


class LockStep:
    """Serves `sim/step`. A late node delays the frame, where in real time the arm would brake."""

    def __init__(self, arm: SimulatedArm, safety: SafetyLayer, tick: Tick) -> None:
        self._safety, self._tick, self._period = safety, tick, arm.period
        self._ticks_per_frame = round(1 / arm.scene.camera.rate / arm.period)
        self._waiting: Future[None] | None = None
        self._asked = 0.0
        own_group = MutuallyExclusiveCallbackGroup()
        arm.node.create_service(StepSimulation, "sim/step", self._step, callback_group=own_group)

    def poll(self) -> None:
        """Run the frame that was asked for, if the arm's owner is ready for it."""
        if self._waiting is None:
            return
        now, owner = time.monotonic(), self._safety.owner
        # A command answers a frame, so it is due only once the next frame has been asked for.
        # An owner's first command may take several frames, and is due from its claim.
        commanded = owner is not None and owner.targets is not None
        answered = owner is None or owner.stamp > self._safety.reading.stamp - self._period / 2
        due = now if owner is None or answered else self._asked if commanded else owner.heard
        silence = self._safety.longest_silence(now, due)
        late = not answered or silence.seconds > TIMEOUTS.stale
        if commanded and late and silence.seconds <= TIMEOUTS.lost:
            return
        finished, self._waiting = self._waiting, None
        self._run(self._ticks_per_frame, silence, finished)

    def _run(self, ticks: int, silence: Silence, finished: "Future[None]") -> None:
        if ticks == 0:
            finished.set_result(None)
        else:
            self._tick(silence, lambda: self._run(ticks - 1, silence, finished))

    async def _step(self, _: Any, response: Any) -> Any:
        finished = self._waiting = Future()
        self._asked = time.monotonic()
        self.poll()
        await finished
        response.success, response.frame = True, stamp_at(self._safety.reading.stamp)
        return response
