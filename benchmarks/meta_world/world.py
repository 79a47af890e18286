"""Meta-World (Yu and others; Farama Foundation, MIT) as a position-servoed arm, with its experts.

A tick is two of its steps. A state is the hand's place, the gripper's opening, and the places of
the object and the goal. A command is the servo's target and the gripper's effort.
"""

from collections.abc import Callable, Generator
from functools import cache
from itertools import islice
from typing import NamedTuple

import mujoco
import numpy as np
from metaworld.env_dict import ALL_V3_ENVIRONMENTS
from metaworld.policies import ENV_POLICY_MAP

from ff_model.arrays import Floats

ALL = [name.removesuffix("-v3") for name in ALL_V3_ENVIRONMENTS]
GRASPS = ["pick-place", "peg-insert-side", "assembly", "bin-picking", "shelf-place"]
ELEVEN = ["reach", "push", "drawer-open", "door-open", "button-press", "window-open", *GRASPS]
HAND, GRIP, OBJECT, GOAL = slice(0, 3), 3, slice(4, 7), slice(7, 10)

Controller = Callable[[Floats], Generator[Floats, Floats, str | None]]
"""From the first state, a generator that is sent states, yields commands, and may judge itself."""

_FIXTURES = {
    "drawer-open": "drawer",
    "door-open": "door",
    "button-press": "box",
    "window-open": "window",
}
# Meta-World's own limit of 500 steps, the ticks of a take after its success, and of catching up.
_TICKS, _TAIL, _CATCHING_UP = 250, 5, 10


class Take(NamedTuple):
    """`commands[t]` led to `states[t]`."""

    states: Floats
    commands: Floats


class World:
    """One task. A trial is plain, or its things lie `outside` the takes' range, or it has a `shove`
    of 5 cm in mid-reach, or a `drop` in mid-carry.
    """

    def __init__(self, task: str) -> None:
        self._task, self._env = task, ALL_V3_ENVIRONMENTS[f"{task}-v3"]()
        env, self._expert = self._env, ENV_POLICY_MAP[f"{task}-v3"]()
        env._partially_observable, env._set_task_called, env.max_path_length = False, True, 10**6
        env.__dict__.pop("sawyer_observation_space", None)
        # Only the rewards need these two, and they are slow.
        mujoco.mj_forward(env.model, env.data)
        quaternions = env._get_quat_objects()
        env._get_quat_objects, env._gripper_caging_reward = (
            lambda: quaternions,
            lambda *_, **__: 0.5,
        )
        self._observation = np.zeros(39)

    def demonstrate(self, seed: int, trial: str = "plain") -> Take | None:
        """The expert's take, unless it fails."""
        rows = [(self._reset(seed, trial), np.append(self._env.data.mocap_pos[0], 0))]
        while not self._success and len(rows) <= _TICKS:
            rows.append(self._tick(None))
        if not self._success:
            return None
        states, commands = map(
            np.array, zip(*rows, *(self._tick(None) for _ in range(_TAIL)), strict=True)
        )
        commands[0, GRIP] = commands[1, GRIP]
        return Take(states, commands)

    def attempt(self, controller: Controller, seed: int, trial: str) -> str:
        """How it ends: in success, a false claim, failure or a timeout."""
        run, end = controller(self._reset(seed, trial)), "timeout"
        command: Floats = np.append(self._env.data.mocap_pos[0], 0)
        try:
            command = next(run)
            for _ in range(_TICKS):
                state, _ = self._tick(command)
                if self._success:
                    return "success"
                command = run.send(state)
        except StopIteration as stop:
            end = "false claim" if stop.value == "succeeded" else "failure"
        for _ in range(_CATCHING_UP):
            self._tick(command)
        return "success" if self._success else end

    def _reset(self, seed: int, trial: str) -> Floats:
        env, rng = self._env, np.random.default_rng(seed)
        low, high = env._random_reset_space.low, env._random_reset_space.high

        def place() -> Floats:
            at = rng.uniform(low, high)
            for x in range(0, len(at), 3) if trial == "outside" else ():
                by = rng.uniform(0.03, 0.08)
                at[x] = high[x] + by if rng.random() < 0.5 else low[x] - by
            return at

        env._get_state_rand_vec = place
        env.reset()
        mujoco.mj_forward(
            env.model, env.data
        )  # The reset's own observation is stale in some tasks.
        self._rng, self._trial, self._slack, self._success = rng, trial, 0, False
        self._first = self._state()
        return self._first

    def _state(self) -> Floats:
        """As Meta-World's observation, but not clipped to the usual range."""
        env, seen = self._env, self._observation
        hand, right, left = (env.data.body(name).xpos for name in ("hand", "rightclaw", "leftclaw"))
        seen[:3], seen[GRIP], seen[-3:] = (
            hand,
            min(1, np.linalg.norm(right - left) / 0.1),
            env._target_pos,
        )
        things = env._get_pos_objects()
        seen[OBJECT], seen[11 : 8 + len(things)] = things[:3], things[3:]
        return np.concatenate([seen[:7], seen[-3:]])

    def _tick(self, command: Floats | None) -> tuple[Floats, Floats]:
        """Follow a command, or else the expert. Returns the state, and the command carried out."""
        env, target = self._env, self._env.data.mocap_pos[0]
        for left in (2, 1):
            if command is None:
                action = self._expert.get_action(env._get_obs()).clip(-1, 1)
            else:
                action = np.append((command[HAND] - target) * (100 / left), command[GRIP]).clip(
                    -1, 1
                )
            action[GRIP] = -1 if self._slack else action[GRIP]
            if command is None:
                self._success |= bool(env.step(action)[4]["success"])
            else:  # The same physics, without the costly observation.
                target[:] = (target + 0.01 * action[HAND]).clip(env.mocap_low, env.mocap_high)
                env.data.ctrl[:] = action[GRIP], -action[GRIP]
                mujoco.mj_step(env.model, env.data, env.frame_skip)
        for site in env._target_site_config:
            env._set_pos_site(*site)
        mujoco.mj_forward(env.model, env.data)
        state = self._state()
        self._success |= bool(env.evaluate_state(self._observation, action)[1]["success"])
        self._slack = max(0, self._slack - 1)
        return self._disturbed(state), np.append(target, action[GRIP])

    def _disturbed(self, state: Floats) -> Floats:
        env, first, thing = self._env, self._first, GOAL if self._task == "reach" else OBJECT
        if self._trial == "drop" and np.linalg.norm(state[OBJECT] - first[OBJECT]) > 0.06:
            self._trial, self._slack = "", 12
        gap, first_gap = (np.linalg.norm(each[HAND] - each[thing]) for each in (state, first))
        if self._trial != "shove" or gap > 0.6 * first_gap:
            return state
        self._trial, angle = "", self._rng.uniform(0, 2 * np.pi)
        by = 0.05 * np.array([np.cos(angle), np.sin(angle), 0])
        if self._task in _FIXTURES:
            env.model.body(_FIXTURES[self._task]).pos += by
        if self._task in _FIXTURES or self._task == "reach":
            env._target_pos = env._target_pos + by
        else:
            env.data.qpos[9:12] += by
        mujoco.mj_forward(env.model, env.data)
        return self._state()


world = cache(World)


@cache
def takes(task: str, draw: int, count: int) -> list[Take]:
    """Takes in which the expert succeeded."""
    return list(
        islice(filter(None, (world(task).demonstrate(1000 * draw + i) for i in range(40))), count)
    )


@cache
def placements(task: str, draw: int, trial: str, count: int) -> list[int]:
    """Fresh seeds. Those of `outside` and `shove` are ones that the expert can do."""
    seeds = range(100_000 + 1000 * draw, 100_040 + 1000 * draw)
    return list(
        islice(
            (s for s in seeds if trial in ("plain", "drop") or world(task).demonstrate(s, trial)),
            count,
        )
    )
