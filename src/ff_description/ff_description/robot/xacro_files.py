"""Expanding a xacro file, also where its packages are only checked out and not installed."""

from functools import partial
from pathlib import Path
from unittest.mock import patch

import xacro

from ff_description.errors import DescriptionError
from ff_description.robot.files import package_folder


def expand(path: Path, arguments: dict[str, str]) -> str:
    """The URDF's text. An argument that is not given has its default."""
    try:
        # xacro has no setting for where packages are.
        with patch("xacro.substitution_args._eval_find", partial(_find, path)):
            return xacro.process_file(str(path), mappings=dict(arguments)).toxml()
    except Exception as error:
        # A macro's expressions are Python, and may raise anything.
        inner = getattr(error, "exc", None)
        cause = " ".join(str(inner if isinstance(inner, DescriptionError) else error).split())
        advice = " Give it after the path, as NAME:=VALUE." * ("substitution argument" in cause)
        raise DescriptionError(
            f"Cannot expand {path} with xacro: {cause.rstrip('.')}.{advice}"
        ) from error


def _find(file: Path, package: str) -> str:
    if folder := package_folder(package, file):
        return str(folder)
    raise DescriptionError(f"it needs the package {package}. Source the workspace that has it")
