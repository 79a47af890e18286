"""Decorators that compile Python functions with numba."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they run without numba's reference counting.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "fastmath": {"reassoc", "contract"}}
_UNWRAPPED = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_SHARED_SOURCES = ("compiled.py", "vector.py", "kernels.py", "adam.py", "handoff.py")
_DIGEST = zlib.crc32(b"".join(Path(__file__).with_name(s).read_bytes() for s in _SHARED_SOURCES))


class _QuickCache(FunctionCache):
    """numba imports its whole compiler before it loads from its cache, which takes 0.4 s."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """With no room for the cache, the kernel is compiled again next time."""
        with suppress(OSError):
            super().save_overload(signature, compiled)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and cache it on disk."""
    # numba watches only the function's own file. The name keys the cache to the shared code too.
    function.__qualname__ += f"_{zlib.crc32(function.__module__.encode(), _DIGEST):08x}"
    compiled = numba.njit(nogil=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    compiled._cache = _QuickCache(function)
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """Compile a function into the kernels that call it."""
    return cast(Function, numba.njit(forceinline=True, **_UNWRAPPED, **_OPTIONS)(function))


def subroutine(function: Function) -> Function:
    """Compile a large function once, for kernels to call."""
    return cast(Function, numba.njit(**_UNWRAPPED, **_OPTIONS)(function))


def specialised(function: Any, arguments: tuple[Any, ...]) -> Callable[..., Any]:
    """A kernel's code for arguments of just these types. It skips the costly look at them."""
    return function.compile(tuple(map(numba.typeof, arguments)))
