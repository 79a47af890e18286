"""Offering jobs of some microseconds to a second thread, from inside a kernel.

An update takes about 0.3 ms, and numba has no lock or queue within a kernel, so the threads spin on
atomic exchanges. That makes training about 1.5 times faster when a second core is free. A job that
the assistant has not taken in time is taken back, so a busy machine loses about 5%.
"""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ff_model.arrays import Integers
from ff_model.rnn.compiled import helper

DISMISSED = -2

_EMPTY = -1
# The two slots lie in different cache lines.
_JOB, _DONE = 0, 16


@intrinsic
def _yield_core(_: Any) -> Any:
    def generate(_: Any, builder: Any, *__: Any) -> Any:
        kind = ir.FunctionType(ir.IntType(32), [])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, "sched_yield"), [])

    return types.int32(), generate


@intrinsic
def _exchange(_: Any, board: Any, slot: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        return builder.atomic_rmw(
            "xchg", builder.gep(data, [arguments[1]]), arguments[2], "seq_cst"
        )

    return types.int64(board, types.intp, types.int64), generate


@contextmanager
def assisted(assist: Callable[[Integers], object], two_cores: bool) -> Iterator[Integers]:
    """Run `assist` in a second thread if `two_cores` are wanted and available.

    Yields the board: the shared array through which jobs are offered to that thread.
    """
    board = np.full(_DONE + 1, _EMPTY, np.int64)
    assistant = threading.Thread(target=assist, args=(board,), daemon=True)
    try:
        if two_cores and len(os.sched_getaffinity(0)) > 1:
            assistant.start()
        yield board
    finally:
        board[_JOB] = DISMISSED
        if assistant.is_alive():
            assistant.join()


@helper
def offer(board: Integers, job: int) -> None:
    """Post a job's number, from 0 up."""
    _exchange(board, _JOB, job)


@helper
def take_back(board: Integers) -> bool:
    """Whether the job is still to do. If the assistant took it, this waits until it is done."""
    if _exchange(board, _JOB, _EMPTY) != _EMPTY:
        return True
    while _exchange(board, _DONE, _EMPTY) == _EMPTY:
        pass
    return False


@helper
def next_job(board: Integers) -> int:
    """Wait, in the assistant, for a job's number or for DISMISSED."""
    while True:
        job = _exchange(board, _JOB, _EMPTY)
        if job != _EMPTY:
            return job
        _yield_core()


@helper
def hand_in(board: Integers) -> None:
    """Report, from the assistant, that its job is done."""
    _exchange(board, _DONE, 0)
