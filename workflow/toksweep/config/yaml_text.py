"""Parse YAML into plain data, and leave every scalar except null as a string."""

import re
from collections.abc import Hashable
from typing import Any

import yaml

from toksweep.config import limits
from toksweep.errors import InputError, excerpt

_NULL = "tag:yaml.org,2002:null"


class _Loader(yaml.BaseLoader):
    """A loader that leaves scalars as strings, except for null, and refuses a repeated key."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        mapping: dict[Hashable, Any] = {}
        for key, value in node.value:
            if (name := key.value if isinstance(key, yaml.ScalarNode) else key.id) in mapping:
                line = key.start_mark.line + 1
                raise InputError(f"line {line}: {excerpt(name)} is set twice. Keep one.")
            mapping[name] = self.construct_object(value, deep)
        return mapping


_Loader.add_implicit_resolver(_NULL, re.compile(r"^(~|null|Null|NULL|)$"), None)
_Loader.add_constructor(_NULL, lambda loader, node: None)


def parse_yaml(text: str, place: str) -> Any:
    """Parse YAML text. `place` names the file or the option in error messages."""
    too_deep = InputError(f"{place}: nested more than {limits.CONFIG_DEPTH} deep. Flatten it.")
    try:
        data = yaml.load(_as_typed(text), _Loader)
    except InputError as error:
        raise InputError(f"{place}, {error}") from None
    # The second is for an alias that refers to itself.
    except (RecursionError, yaml.constructor.ConstructorError):
        raise too_deep from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(
            f"{place}{line}: not valid YAML ({error.problem}). Indent with spaces, and put "
            "patterns and Windows paths in 'single quotes'."
        ) from None
    except yaml.YAMLError as error:
        raise InputError(f"{place}: {str(error).splitlines()[0]}. Remove it.") from None
    # A few YAML aliases can expand to more values than fit in memory. So count the values level by
    # level, and stop at the limit.
    level, seen = [data], 0
    for _ in range(limits.CONFIG_DEPTH + 1):
        parents = [value for value in level if isinstance(value, list | dict)]
        if (seen := seen + sum(map(len, parents))) > limits.CONFIG_VALUES:
            raise InputError(
                f"{place}: more than {limits.CONFIG_VALUES:,} values. "
                "Move a long inventory to a file, and use fewer aliases."
            )
        level = [v for each in parents for v in (each.values() if isinstance(each, dict) else each)]
    if level:
        raise too_deep
    return data


def _as_typed(text: str) -> str:
    """Replace the tabs and no-break spaces that editors and web pages put around lines and keys."""
    text = re.sub(r"(?m)^([\t\xa0 ]*\w+:)[\t\xa0]", r"\1 ", text)
    text = re.sub(r"(?m)[\t\xa0 ]+$", "", text)
    return re.sub(r"(?m)^[\t\xa0 ]+", lambda m: m[0].replace("\xa0", " ").expandtabs(2), text)
