"""Expanding a xacro file, also where its packages are only checked out and not installed."""

import re
from pathlib import Path
from unittest.mock import patch

import xacro

from ff_description.errors import DescriptionError
from ff_description.robot.files import package_folder

_MISSING = "missing-package/"


def expand(path: Path, arguments: dict[str, str]) -> str:
    """The URDF's text. An argument that is not given has its default."""

    def find(package: str) -> str:
        # A package that is missing does no harm if only a controller's settings are in it.
        return str(package_folder(package, path) or f"/{_MISSING}{package}")

    try:
        # xacro has no setting for where packages are.
        with patch("xacro.substitution_args._eval_find", find):
            return xacro.process_file(str(path), mappings=dict(arguments)).toxml()
    except Exception as error:
        # A macro's expressions are Python, and may raise anything.
        cause = " ".join(str(error).split()).rstrip(".")
        if missing := re.search(rf"{_MISSING}([\w-]+)", cause):
            cause = f"it needs the package {missing[1]}. Source the workspace that has it"
        elif "substitution argument" in cause:
            cause += ". Give it after the path, as NAME:=VALUE"
        raise DescriptionError(f"Cannot expand {path} with xacro: {cause}.") from error
