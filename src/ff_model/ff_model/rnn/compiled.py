"""Decorators that compile Python functions with numba."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "fastmath": {"reassoc", "contract"}}
_SHARED_SOURCES = ("compiled.py", "vector.py", "kernels.py", "adam.py", "handoff.py")
_DIGEST = zlib.crc32(b"".join(Path(__file__).with_name(s).read_bytes() for s in _SHARED_SOURCES))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and cache it on disk if there is room."""
    # numba notices edits only in the function's own file. The cache is keyed by this name, so a
    # checksum in it makes an edit of the shared sources recompile the kernel too.
    function.__qualname__ += f"_{zlib.crc32(function.__module__.encode(), _DIGEST):08x}"
    compiled: Any = numba.njit(cache=True, nogil=True, **_OPTIONS)(function)
    compile_and_save = compiled.compile

    def compile_even_if_unsaved(signature: Any) -> Any:
        try:
            return compile_and_save(signature)
        except OSError:
            # The cache has no room. numba keeps the code before it saves it, so now it is found.
            return compile_and_save(signature)

    compiled.compile = compile_even_if_unsaved
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """Compile a function into the kernels that call it."""
    return cast(Function, numba.njit(forceinline=True, **_OPTIONS)(function))


def subroutine(function: Function) -> Function:
    """Compile a large function once, for kernels to call."""
    return cast(Function, numba.njit(**_OPTIONS)(function))


def specialised(function: Any, arguments: tuple[Any, ...]) -> Callable[..., Any]:
    """The compiled code of a kernel for these arguments' types.

    Calling it skips numba's dispatch on the types, which is slow for nested tuples.
    """
    return function.compile(tuple(map(numba.typeof, arguments)))
