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

_CLEAN_UP_SECONDS = 5.0
_RETRY_SECONDS = 0.05

_last_interrupt = -math.inf
_holding = _deferred = False


def install() -> None:
    """Raise KeyboardInterrupt on Ctrl-C, and on the other signals that ask a command to end.

    A second signal within 5 s is ignored: it would interrupt the clean-up that stiffens the arm.
    """
    sys.unraisablehook = _on_unraisable
    for number in SIGNALS:
        # nohup ignores SIGHUP on purpose, but a shell ignores SIGINT in any background job.
        if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupt)


def ignore() -> None:
    """Ignore the signals while the process exits, so that none can change its exit code."""
    for number in SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def happened() -> bool:
    """Whether there was an interrupt, which a library may have turned into an error of its own."""
    return _last_interrupt > -math.inf


@contextmanager
def held_back() -> Iterator[None]:
    """Defer any interrupt until the end of this block."""
    global _holding, _deferred
    if _holding or threading.current_thread() is not threading.main_thread():
        yield
        return
    _holding = True
    try:
        yield
    finally:
        _holding = False
        if _deferred:
            _deferred = False
            raise KeyboardInterrupt


def _interrupt(*_: object) -> None:
    global _last_interrupt, _deferred
    if time.monotonic() - _last_interrupt > _CLEAN_UP_SECONDS:
        _last_interrupt, _deferred = time.monotonic(), _holding
        if not _holding:
            raise KeyboardInterrupt


def _on_unraisable(lost: Any) -> None:
    """Resend an interrupt that Python dropped, in a finaliser or a callback from numba's LLVM."""
    global _last_interrupt
    if lost.exc_type is not KeyboardInterrupt:
        sys.__unraisablehook__(lost)
        return
    _last_interrupt -= _CLEAN_UP_SECONDS
    main = threading.main_thread().ident
    threading.Timer(_RETRY_SECONDS, signal.pthread_kill, (main, signal.SIGINT)).start()
