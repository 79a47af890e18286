"""Writing a file so that a failure leaves the old one whole."""

import os
import secrets
from pathlib import Path

from ff_model.errors import InputError


def write_atomically(path: Path, content: bytes) -> None:
    """Replace `path` in one step, once all of the content is on the disk."""
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        if draft.exists():
            draft.unlink()
