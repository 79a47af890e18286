"""Converting the plan and the evidence to and from the messages that carry them."""

from collections.abc import Sequence

import numpy as np

from ff_interfaces.msg import Evidence, Plan
from ff_interfaces.msg import Move as MoveMessage
from ff_model.control.recognition import Recalled
from ff_model.control.signals import FASTEST, BottomUp, TopDown
from ff_model.following.setback import Setback
from ff_model.levels.schedule import Schedule
from ff_model.model import Model
from ff_model.relations.repertoire import Move
from ff_model.rnn.regression import Rule
from ff_model.skills.library import SkillLibrary
from ff_model.task.frames import Frame

# A rotation matrix and a shift.
_FRAME_VALUES = 12


def move_messages(moves: Sequence[Move]) -> list[MoveMessage]:
    """The messages of some moves."""
    return [
        MoveMessage(
            number=move.operator,
            thing=move.thing,
            target=move.target,
            end=move.end.astype(float),
            way=move.way.astype(float).ravel(),
            seconds=float(move.seconds),
            touches=move.touches,
        )
        for move in moves
    ]


def read_move(message: MoveMessage) -> Move:
    """A message's move."""
    end, way, touches = (
        np.array(message.end),
        np.reshape(message.way, (2, 3)),
        tuple(message.touches),
    )
    return Move(message.number, message.thing, message.target, end, way, message.seconds, touches)


def write_plan(message: Plan, plan: TopDown, later: Sequence[Move] = ()) -> None:
    """Put a plan into a message, with the moves that are to follow its own."""
    message.moves = move_messages([plan.move, *later] if plan.move else [])
    message.run, message.join, message.first = plan.run, plan.join, plan.first
    message.speed, message.paused = float(plan.speed), plan.paused
    message.start, message.places = plan.start.tolist(), plan.indices.tolist()
    message.behaviour, message.lap, message.rivals = plan.behaviour, plan.lap, plan.rivals.tolist()
    message.rule = [float(value) for value in plan.rule or ()]
    schedule = plan.schedule
    message.primitive, message.bias = schedule.primitive.tolist(), schedule.bias.ravel().tolist()
    message.phase, message.pace = schedule.phase.tolist(), schedule.time_scale_factor.tolist()
    message.manner = schedule.initial_context.ravel().tolist()


def read_plan(message: Plan, model: SkillLibrary) -> TopDown | None:
    """A message's plan, or None if it has none that fits the model."""
    move = read_move(message.moves[0]) if message.moves else None
    if move:
        operators = model.moves.repertoire.operators if model.takes_goals else ()
        if not (0 <= move.operator < len(operators) and np.isfinite(move.end).all()):
            return None
        model = model.moves.skills
    start, indices, rule = map(np.array, (message.start, message.places, message.rule))
    primitive, phase, scale = map(np.array, (message.primitive, message.phase, message.pace))
    bias, context, steps = np.array(message.bias), np.array(message.manner), len(indices)
    sizes = model.lower.sizes
    fits = (
        0 < steps == len(primitive) == len(phase) == len(scale)
        and len(bias) == steps * model.primitives.codes.shape[1]
        and len(context) in (0, steps * sizes.context)
        and len(start) == sizes.state
        and len(rule) in (0, len(Rule._fields))
        and message.run > 0
        and 0 < message.speed <= FASTEST
        and indices.max() < len(model.expectations.states)
        and all(0 <= each < len(model.behaviours) for each in (message.behaviour, *message.rivals))
        and message.join >= 0
        and np.isfinite(np.concatenate([start, bias, phase, scale, context, rule])).all()
    )
    if not fits:
        return None
    return TopDown(
        run=message.run,
        join=message.join,
        start=start,
        first=message.first,
        schedule=Schedule(
            primitive, bias.reshape(steps, -1), phase, scale, context.reshape(steps, -1)
        ),
        indices=indices,
        speed=message.speed,
        paused=message.paused,
        rule=Rule._make(rule.tolist()) if len(rule) else None,
        behaviour=message.behaviour,
        lap=message.lap,
        rivals=np.array(message.rivals, int),
        move=move,
    )


def write_evidence(message: Evidence, evidence: BottomUp) -> None:
    """Put evidence into a message."""
    message.behaviour, message.primitive = evidence.recalled[:2]
    message.surprise, message.run, message.cursor = evidence.surprise, evidence.run, evidence.cursor
    message.moving, message.held, message.settled = evidence.moving, evidence.held, evidence.settled
    message.setback, message.entry = evidence.setback is not None, evidence.entry
    if evidence.setback is not None:
        reason, resume, miss = evidence.setback
        message.reason, message.resume, message.miss = reason, int(resume), float(miss)
    message.biases = evidence.biases.ravel().tolist()
    message.frames = [
        v for frame in evidence.frames for part in frame for v in part.ravel().tolist()
    ]


def read_evidence(message: Evidence, model: Model) -> BottomUp | None:
    """A message's evidence, or None if it does not fit the model."""
    biases, frames = np.array(message.biases), np.array(message.frames)
    width, expected_steps = model.primitives.codes.shape[1], len(model.expectations.states)
    moves_steps = len(model.trained_moves.skills.expectations.states) if model.trained_moves else 0
    fits = (
        0 <= message.behaviour < len(model.behaviours)
        and 0 <= message.primitive < len(model.primitives.names)
        and message.cursor >= 0
        and message.entry < expected_steps
        and message.resume <= max(expected_steps, moves_steps)
        and len(biases) % width == len(frames) % _FRAME_VALUES == 0
        and np.isfinite([*biases, *frames, message.surprise]).all()
    )
    if not fits:
        return None
    return BottomUp(
        recalled=Recalled(message.behaviour, message.primitive, message.surprise),
        surprise=message.surprise,
        run=message.run,
        cursor=message.cursor,
        moving=message.moving,
        held=message.held,
        settled=message.settled,
        setback=Setback(message.reason, message.resume, message.miss) if message.setback else None,
        entry=message.entry,
        biases=biases.reshape(-1, width),
        frames=[Frame(f[:9].reshape(3, 3), f[9:]) for f in frames.reshape(-1, _FRAME_VALUES)],
    )
