"""YAML to plain data in which every scalar but null is still text."""

import re
from itertools import count
from typing import Any

import yaml

from toksweep.config import limits
from toksweep.errors import InputError, excerpt

_NULL = "tag:yaml.org,2002:null"


def parse_yaml(text: str, place: str) -> Any:
    too_deep = InputError(f"{place}: nested more than {limits.CONFIG_DEPTH} deep. Flatten it.")
    seen = count()

    def data(node: yaml.Node, depth: int) -> Any:
        if depth > limits.CONFIG_DEPTH:
            raise too_deep
        if next(seen) > limits.CONFIG_VALUES:
            raise InputError(
                f"{place}: more than {limits.CONFIG_VALUES:,} values. "
                "Move a long inventory to a file, and use fewer aliases."
            )
        if isinstance(node, yaml.SequenceNode):
            return [data(item, depth + 1) for item in node.value]
        if not isinstance(node, yaml.MappingNode):
            return None if node.tag == _NULL else node.value
        mapping = {}
        for key, value in node.value:
            name = str(data(key, depth + 1))
            if name in mapping:
                line = key.start_mark.line + 1
                raise InputError(f"{place}, line {line}: {excerpt(name)} is set twice. Keep one.")
            mapping[name] = data(value, depth + 1)
        return mapping

    try:
        root = yaml.compose(_as_typed(text), Loader=yaml.SafeLoader)
    except RecursionError:
        raise too_deep from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(
            f"{place}{line}: not valid YAML ({error.problem}). Indent with spaces, and put "
            "patterns and Windows paths in 'single quotes'."
        ) from None
    except yaml.YAMLError as error:
        raise InputError(f"{place}: {str(error).splitlines()[0]}. Remove it.") from None
    return None if root is None else data(root, 0)


def _as_typed(text: str) -> str:
    """Forgive what editors and web pages add: tabs and no-break spaces around a line or a key."""
    text = re.sub(r"(?m)^([\t\xa0 ]*\w+:)[\t\xa0]", r"\1 ", text)
    text = re.sub(r"(?m)[\t\xa0 ]+$", "", text)
    return re.sub(r"(?m)^[\t\xa0 ]+", lambda m: m[0].replace("\xa0", " ").expandtabs(2), text)
