"""Writing a file so that nothing is lost to a mistyped name, a failure or another writer."""

import fcntl
import os
import secrets
import shutil
import stat
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from itertools import count
from pathlib import Path
from typing import NamedTuple

from ff_model.errors import InputError

# The locks that are held in this process, each with its thread.
_held: set[tuple[int, Path]] = set()


class Kind(NamedTuple):
    """What messages call a kind of file, such as "a model", and how its content shows it.

    For a file of another kind, `recognise` returns something false or raises an error.
    """

    name: str
    recognise: Callable[[Path], object]

    def matches(self, path: Path) -> bool:
        """Whether this is a regular file of the kind, or a link to one."""
        try:
            return path.is_file() and bool(self.recognise(path))
        except Exception:  # A reader fails in any way on a file that is not meant for it.
            return False


def write(
    path: Path, content: bytes, kind: Kind, keep: bool = False, mode: int = 0o666
) -> Path | None:
    """Replace the file in one step, once all of the content is on the disk.

    Only a file of the same kind is replaced, and its permissions carry over. A new one gets `mode`,
    less the umask. With `keep`, a file that differs stays beside it, under the name returned.
    """
    target = real(path)
    with locked(path), _writing(path):
        old = target if _require_kind(path, kind) else None
        with _draft(content, target, old, mode) as draft:
            worth_keeping = keep and old and old.read_bytes() not in (b"", content)
            kept = _keep(target) if worth_keeping else None
            draft.replace(target)
    return kept and (kept if path.is_symlink() else path.with_name(kept.name))


def require_room(path: Path, kind: Kind) -> None:
    """Raise InputError now, before long work, if `write` would refuse."""
    with _writing(path):
        _require_kind(path, kind)
        with _draft(b"probe", real(path)):
            pass


@contextmanager
def locked(path: Path, waiting: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Keep the file's other writers out. If one is at work, call `waiting` and wait for it.

    Readers need no lock, since a file is replaced in one step. The lock ends with its process.
    """
    # The file itself cannot carry the lock: it may not exist yet, and writing replaces it.
    lock = _hidden(real(path), "lock")
    if (holder := (threading.get_ident(), lock)) in _held:
        yield
        return
    with ExitStack() as held:
        with _writing(path):
            once = cache(waiting)
            while not _acquire(lock, held, once):
                held.close()
        held.callback(lock.unlink, missing_ok=True)
        _held.add(holder)
        held.callback(_held.discard, holder)
        yield


def real(path: Path) -> Path:
    """Where a path leads, through all links."""
    # Path.resolve raises a RuntimeError on a loop of links, where opening gives the usual OSError.
    return Path(os.path.realpath(path))


def _acquire(lock: Path, held: ExitStack, waiting: Callable[[], None]) -> bool:
    """False if the lock's last holder removed it meanwhile, so that it guards nothing."""
    # Another user's lock can only be read, which is enough except on NFS.
    foreign = not os.access(lock, os.W_OK) and lock.exists()
    descriptor = os.open(lock, os.O_CREAT | (os.O_RDONLY if foreign else os.O_WRONLY), 0o666)
    held.callback(os.close, descriptor)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        waiting()
        fcntl.flock(descriptor, fcntl.LOCK_EX)
    try:
        return os.path.samestat(os.fstat(descriptor), lock.stat())
    except FileNotFoundError:
        return False


def _require_kind(path: Path, kind: Kind) -> bool:
    """Whether there is a file to replace. An empty one holds nothing to lose."""
    try:
        found = path.stat()
    except FileNotFoundError:
        return False
    if stat.S_ISREG(found.st_mode) and (not found.st_size or kind.matches(path)):
        return True
    what = f"{path} leads to {real(path)}, which" if path.is_symlink() else f"{path} exists and"
    raise InputError(f"{what} is not {kind.name}, so it is left as it is. Choose another name.")


@contextmanager
def _draft(
    content: bytes, beside: Path, like: Path | None = None, mode: int = 0o666
) -> Iterator[Path]:
    """A hidden file that is whole on the disk. Unless it is renamed, it is gone afterwards."""
    draft = _hidden(beside, secrets.token_hex(4))
    descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if like else mode)
    try:
        with os.fdopen(descriptor, "wb") as file:
            if like:
                _copy_permissions(like, draft)
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def _copy_permissions(old: Path, new: Path) -> None:
    """Copy the owner and the mode, as far as the user and the file system allow."""
    found = old.stat()
    for owner in ((-1, found.st_gid), (found.st_uid, -1)):
        with suppress(OSError):
            os.chown(new, *owner)
    with suppress(PermissionError):
        shutil.copystat(old, new)


def _keep(target: Path) -> Path:
    """Give the file a second name, the first that is free."""
    names = (target.with_name(f"{target.stem}.old{n}{target.suffix}") for n in count(1))
    kept = next(name for name in names if not os.path.lexists(name))
    try:
        kept.hardlink_to(target)
    except OSError:  # Some file systems have no links.
        with _draft(target.read_bytes(), target, like=target) as copy:
            copy.replace(kept)
    return kept


def _hidden(target: Path, ending: str) -> Path:
    # Cut short, so that the longest names leave room for the ending.
    return target.parent / f".{target.name[:56]}.{ending}"


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        folder = real(path).parent
        absent = isinstance(error, FileNotFoundError) and not folder.is_dir()
        cause = f"there is no folder {folder}" if absent else error.strerror
        raise InputError(f"Cannot write {path}: {cause}.") from error
