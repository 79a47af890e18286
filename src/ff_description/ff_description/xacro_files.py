"""Expanding a xacro file, also where its packages are only checked out and not installed."""

from functools import partial
from pathlib import Path
from unittest.mock import patch

import xacro

from ff_description.errors import DescriptionError
from ff_description.resources import shared_file


def expand(path: Path) -> str:
    """The URDF's text, with the default of every argument."""
    try:
        # xacro has no setting for where packages are.
        with patch("xacro.substitution_args._eval_find", partial(_package_folder, path)):
            return xacro.process_file(str(path)).toxml()
    except Exception as error:
        # A macro's expressions are Python, and may raise anything.
        inner = getattr(error, "exc", None)
        cause = " ".join(str(inner if isinstance(inner, DescriptionError) else error).split())
        raise DescriptionError(f"Cannot expand {path} with xacro: {cause.rstrip('.')}.") from error


def _package_folder(file: Path, package: str) -> str:
    """The package's folder: one that holds the file or lies beside it, or the installed one."""
    for folder in file.absolute().parents:
        for manifest in folder.glob("*/package.xml"):
            if f"<name>{package}</name>".encode() in manifest.read_bytes():
                return str(manifest.parent)
    try:
        return str(shared_file(package))
    except LookupError:
        raise DescriptionError(
            f"it needs the package {package}. Source the workspace that has it"
        ) from None
