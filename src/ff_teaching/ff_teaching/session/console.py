"""Talking with a person whose hands are on the arm: single keys in, and a status line out."""

import os
import select
import shutil
import sys
import termios
import time
import tty
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Protocol

_LOG_SECONDS = 2.0


class Panel(Protocol):
    """A window that repeats the console."""

    def show_text(self, message: str, status: str) -> None:
        """Show the last message and the status."""

    def take_keys(self) -> list[str]:
        """The keys that were pressed in it since the last call."""


class Console:
    """In a terminal the status is one line that changes. In a log it is a line now and then."""

    def __init__(self, panel: Panel | None = None) -> None:
        self._panel, self._keys = panel, deque[str]()
        self._typed = sys.stdin.isatty()
        self._open = True
        self._message = self._status = ""
        self._logged = 0.0

    @property
    def attended(self) -> bool:
        """Whether a person, and not a script, gives the keys."""
        return self._typed or self._panel is not None

    def say(self, message: str) -> None:
        """Print a line that stays."""
        self.status("")
        self._message, self._logged = message, time.monotonic()
        self._write(f"{message}\n")
        if self._panel is not None:
            self._panel.show_text(message, "")

    def status(self, status: str) -> None:
        """Show a line that the next one replaces."""
        if status == self._status:
            return
        self._status = status
        if self._panel is not None:
            self._panel.show_text(self._message, status)
        if sys.stderr.isatty():
            self._write(f"\r\033[K{status[: shutil.get_terminal_size().columns - 1]}")
        elif status and time.monotonic() - self._logged > _LOG_SECONDS:
            self._logged = time.monotonic()
            self._write(f"{status}\n")

    def key(self) -> str:
        """The next key in lower case, or "". From a script, a line is a key."""
        if self._panel is not None:
            self._keys += self._panel.take_keys()
        if self._open and select.select([sys.stdin], [], [], 0)[0]:
            text = os.read(sys.stdin.fileno(), 1024).decode(errors="replace")
            # The end of the input is not a key, or it would end a scripted take at once.
            self._open = bool(text)
            # An arrow or a pedal sends several characters for one key.
            lines = [text] if self._typed else text.splitlines(keepends=True)
            self._keys += [line[0] for line in lines if line]
        return self._keys.popleft().lower() if self._keys else ""

    def forget_keys(self) -> None:
        """Drop what a person pressed too early or twice. A script's keys wait their turn."""
        while self.attended and self.key():
            pass

    def _write(self, text: str) -> None:
        # After a hang-up there is no terminal, and the torque must return all the same.
        with suppress(OSError):
            print(text, end="", file=sys.stderr, flush=True)


@contextmanager
def single_keys() -> Iterator[None]:
    """Have a terminal pass on each key without waiting for Enter."""
    if not sys.stdin.isatty():
        yield
        return
    usual = termios.tcgetattr(sys.stdin)
    try:
        tty.setcbreak(sys.stdin)
        yield
    finally:
        with suppress(termios.error):
            termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, usual)
