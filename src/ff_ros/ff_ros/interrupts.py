"""Ctrl-C in a command: one KeyboardInterrupt, at a moment at which it can be handled."""

import math
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

_TIDYING_SECONDS = 5.0
_RETRY_SECONDS = 0.05

_last = -math.inf
_holding = _due = False


def install() -> None:
    """Raise KeyboardInterrupt on Ctrl-C, and on the other signals that ask a command to end.

    One that follows another at once is ignored: it would cut short the torque's return.
    """
    sys.unraisablehook = _on_unraisable
    for number in SIGNALS:
        # nohup ignores SIGHUP on purpose, but a shell ignores SIGINT in any background job.
        if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupt)


def ignore() -> None:
    """For the end of a process. Python gives up its handlers, and a signal would spoil the code."""
    for number in SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def happened() -> bool:
    """Whether there was an interrupt, which a library may have turned into an error of its own."""
    return _last > -math.inf


@contextmanager
def held_back() -> Iterator[None]:
    """An interrupt waits for the end of this block."""
    global _holding, _due
    if _holding or threading.current_thread() is not threading.main_thread():
        yield
        return
    _holding = True
    try:
        yield
    finally:
        _holding = False
        if _due:
            _due = False
            raise KeyboardInterrupt


def _interrupt(*_: object) -> None:
    global _last, _due
    if time.monotonic() - _last > _TIDYING_SECONDS:
        _last, _due = time.monotonic(), _holding
        if not _holding:
            raise KeyboardInterrupt


def _on_unraisable(lost: Any) -> None:
    """Python drops an interrupt that lands in a finaliser, or in a callback from numba's LLVM."""
    global _last
    if lost.exc_type is not KeyboardInterrupt:
        sys.__unraisablehook__(lost)
        return
    _last -= _TIDYING_SECONDS
    main = threading.main_thread().ident
    threading.Timer(_RETRY_SECONDS, signal.pthread_kill, (main, signal.SIGINT)).start()
