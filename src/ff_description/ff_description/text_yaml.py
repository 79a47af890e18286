"""Reading YAML that people type, without YAML's guesses about types."""

from typing import Any

import yaml


class _Loader(yaml.BaseLoader):
    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        keys = [str(key.value).strip().lower() for key, _ in node.value]
        if twice := [key for key in keys if keys.count(key) > 1]:
            raise ValueError(f"{twice[0]} is given twice, near line {node.start_mark.line + 1}")
        return super().construct_mapping(node, deep)


def load_as_text(content: bytes | str) -> Any:
    """Every value stays text, so that `no` or `007` may be a name, and `5e-3` a number.

    Raises ValueError if a key is given twice, in any case, and YAMLError if it is not YAML.
    """
    return yaml.load(content, _Loader)
