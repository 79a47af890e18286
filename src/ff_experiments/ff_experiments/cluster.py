"""Running trials on the workers of a Dask scheduler, through joblib's backend for it."""

import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from joblib import parallel_config

from ff_model.errors import InputError

try:
    import distributed
    from joblib._dask import DaskDistributedBackend
except ImportError as error:
    raise InputError("A cluster needs Dask: pip install distributed") from error

_CONNECTING_SECONDS = 10
_FIRST_WORKER_SECONDS = 60
_PACKAGES_OF_TRIALS = ("ff_model", "cpg_controller", "ff_experiments")


@contextmanager
def on_cluster(address: str) -> Iterator[None]:
    """Within this, joblib and so `run_trials` use the scheduler at HOST:PORT.

    A trial whose worker dies runs again on another. Raises InputError if the cluster cannot be
    used, or is lost.
    """
    with _connect(address) as client:
        _check_workers(client, address)
        try:
            with parallel_config(backend=_Backend(client=client)):
                yield
        except distributed.KilledWorker as error:
            raise InputError(
                f"One trial has ended several workers of {address}. They may lack memory."
            ) from error
        except CancelledError as error:
            raise InputError(f"The Dask scheduler at {address} was lost.") from error


class _Backend(DaskDistributedBackend):
    """Mends two things in joblib's backend."""

    def effective_n_jobs(self, n_jobs: int) -> int:
        """With a count of one, joblib would run everything here."""
        return max(2, super().effective_n_jobs(n_jobs))

    def submit(self, func: Any, callback: Callable[[Any], None]) -> "Future[Any]":
        """joblib is not told of a task that Dask gave up, and would wait for ever."""

        def pass_on_failure(done: "Future[Any]") -> None:
            if (error := done.exception()) is not None:
                callback(error)

        future = super().submit(func, callback)
        future.add_done_callback(pass_on_failure)
        return future

    def retrieve_result_callback(self, out: Any) -> Any:
        if isinstance(out, BaseException):
            raise out
        return super().retrieve_result_callback(out)


def _connect(address: str) -> Any:
    # Given no address, Dask would start a cluster of its own.
    if not address.rpartition(":")[2].isdecimal():
        raise InputError(f"Give the cluster as HOST:PORT, not {address!r}.")
    try:
        return distributed.Client(address, timeout=_CONNECTING_SECONDS, set_as_default=False)
    except (OSError, ValueError, OverflowError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from error


def _check_workers(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, _FIRST_WORKER_SECONDS)
    except TimeoutError as error:
        raise InputError(f"The Dask scheduler at {address} has no worker.") from error
    ours = _code_digest()
    for worker, theirs in client.run(_code_digest, on_error="return").items():
        # A worker that cannot be reached is the scheduler's concern.
        if theirs != ours and not isinstance(theirs, OSError):
            raise InputError(f"The worker {worker} needs the same version of ffmodel as this.")


def _code_digest() -> int:
    """Other code would give other results for the same seed."""
    folders = (Path(import_module(name).__path__[0]) for name in _PACKAGES_OF_TRIALS)
    files = (file for folder in folders for file in sorted(folder.rglob("*.py")))
    return zlib.crc32(b"".join(file.read_bytes() for file in files))
