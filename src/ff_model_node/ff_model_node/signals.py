"""Between the two levels' signals and the messages that carry them."""

import numpy as np

from ff_interfaces.msg import Evidence, Plan
from ff_model.control.recognition import Recalled
from ff_model.control.signals import FASTEST, BottomUp, Setback, TopDown
from ff_model.levels.schedule import Schedule
from ff_model.model import Model
from ff_model.rnn.regression import Rule
from ff_model.task.frames import Frame

_FRAME_VALUES = 12


def write_plan(message: Plan, plan: TopDown) -> None:
    """Put a plan into a message."""
    message.run, message.join, message.first = plan.run, plan.join, plan.first
    message.speed, message.paused = float(plan.speed), plan.paused
    message.start, message.places = plan.start.tolist(), plan.places.tolist()
    message.behaviour, message.lap, message.rivals = plan.behaviour, plan.lap, plan.rivals.tolist()
    message.rule = [float(value) for value in plan.rule or ()]
    schedule = plan.schedule
    message.primitive, message.bias = schedule.primitive.tolist(), schedule.bias.ravel().tolist()
    message.phase, message.pace = schedule.phase.tolist(), schedule.pace.tolist()
    message.manner = schedule.manner.ravel().tolist()


def read_plan(message: Plan, model: Model) -> TopDown | None:
    """A message's plan, or None if it has none that fits the model."""
    start, places, rule = (np.array(a) for a in (message.start, message.places, message.rule))
    primitive, phase, pace = (np.array(a) for a in (message.primitive, message.phase, message.pace))
    bias, manner, steps = np.array(message.bias), np.array(message.manner), len(places)
    sizes = model.lower.sizes
    fits = (
        0 < steps == len(primitive) == len(phase) == len(pace)
        and len(bias) == steps * model.primitives.codes.shape[1]
        and len(manner) in (0, steps * sizes.context)
        and len(start) == sizes.state
        and len(rule) in (0, len(Rule._fields))
        and message.run > 0
        and 0 < message.speed <= FASTEST
        and places.max() < len(model.expectations.states)
        and all(0 <= each < len(model.behaviours) for each in (message.behaviour, *message.rivals))
        and message.join >= 0
        and np.isfinite(np.concatenate([start, bias, phase, pace, manner, rule])).all()
    )
    if not fits:
        return None
    schedule = Schedule(primitive, bias.reshape(steps, -1), phase, pace, manner.reshape(steps, -1))
    ahead = (message.first, schedule, places, message.speed, message.paused)
    constants = Rule._make(rule.tolist()) if len(rule) else None
    return TopDown(
        message.run,
        message.join,
        start,
        *ahead,
        constants,
        message.behaviour,
        message.lap,
        np.array(message.rivals, int),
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
    width, places = model.primitives.codes.shape[1], len(model.expectations.states)
    fits = (
        0 <= message.behaviour < len(model.behaviours)
        and 0 <= message.primitive < len(model.primitives.names)
        and message.cursor >= 0
        and max(message.entry, message.resume - 1) < places
        and len(biases) % width == len(frames) % _FRAME_VALUES == 0
        and np.isfinite([*biases, *frames, message.surprise]).all()
    )
    if not fits:
        return None
    recalled = Recalled(message.behaviour, message.primitive, message.surprise)
    status = (message.run, message.cursor, message.moving, message.held, message.settled)
    setback = Setback(message.reason, message.resume, message.miss) if message.setback else None
    found = [Frame(each[:9].reshape(3, 3), each[9:]) for each in frames.reshape(-1, _FRAME_VALUES)]
    return BottomUp(
        recalled,
        message.surprise,
        *status,
        setback,
        message.entry,
        biases.reshape(-1, width),
        found,
    )
