"""Plain data to typed dataclasses and back, with errors that name the key.

The type decides what a scalar means, so `NO`, `007` and `1:30` stay text where text is wanted.
Every job restores its config through here, which is why it needs no validation library.
"""

import math
from collections.abc import Collection
from dataclasses import MISSING, dataclass, fields, is_dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from toksweep.errors import InputError, excerpt, nearest

_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_WANTED = {str: "text", int: "a whole number", float: "a number", bool: "true or false"}


@dataclass(frozen=True, eq=False)
class OneOf:
    choices: Collection[str]

    def check(self, value: str, key: str) -> None:
        if value not in self.choices:
            raise InputError(f"{key}: {excerpt(value)} is unknown. {nearest(value, self.choices)}")


@dataclass(frozen=True)
class Within:
    least: float
    most: float = math.inf

    def check(self, value: float, key: str) -> None:
        if not self.least <= value <= self.most:
            bound = f"at least {self.least:,}" if value < self.least else f"at most {self.most:,}"
            raise InputError(f"{key}: {value} is out of range. It must be {bound}.")


def convert(kind: Any, value: Any, key: str = "") -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Annotated:
        converted = convert(arguments[0], value, key)
        arguments[1].check(converted, key)
        return converted
    if origin in (Union, UnionType):
        if value is None and NoneType in arguments:
            return None
        return convert(_fitting_option(arguments, value), value, key)
    if origin is Literal:
        return value
    if origin is list:
        items = [] if value is None else value if isinstance(value, list | tuple) else [value]
        return [convert(arguments[0], item, key) for item in items]
    if origin is dict:
        return {
            convert(arguments[0], name, key): convert(arguments[1], item, f"{key}.{name}")
            for name, item in _mapping(value, key).items()
        }
    if is_dataclass(kind):
        return _section(kind, _mapping(value, key), key)
    return _scalar(kind, value, key)


def plain(value: Any) -> Any:
    """The inverse of `convert`."""
    if is_dataclass(value):
        return {f.name.rstrip("_"): plain(getattr(value, f.name)) for f in fields(value)}
    if isinstance(value, dict):
        return {name: plain(item) for name, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list) else value


def _shape(kind: Any) -> type | None:
    if get_origin(kind) is list:
        return list
    return dict if get_origin(kind) is dict or is_dataclass(kind) else None


def _fitting_option(options: tuple[Any, ...], value: Any) -> Any:
    shape = type(value) if isinstance(value, list | dict) else None
    usable = [
        option
        for option in options
        if option is not NoneType
        and (get_origin(option) is not Literal or value in get_args(option))
    ]
    return next((option for option in usable if _shape(option) is shape), usable[0])


def _mapping(value: Any, key: str) -> dict[Any, Any]:
    if value is not None and not isinstance(value, dict):
        raise InputError(
            f"{key or 'the top level'}: expected settings as `key: value`, got {excerpt(value)}."
        )
    return value or {}


def _section(kind: Any, given: dict[Any, Any], key: str) -> Any:
    prefix = f"{key}." if key else ""
    hints = get_type_hints(kind, include_extras=True)
    known = {f.name.rstrip("_"): f for f in fields(kind)}
    for name in given.keys() - known.keys():
        raise InputError(f"unknown key {excerpt(f'{prefix}{name}')}. {nearest(str(name), known)}")
    for name, field in known.items():
        if name not in given and field.default is MISSING and field.default_factory is MISSING:
            raise InputError(f"{prefix}{name} is missing. Add it.")
    names = {name: known[name].name for name in given}
    return kind(**{names[n]: convert(hints[names[n]], v, prefix + n) for n, v in given.items()})


def _scalar(kind: type, value: Any, key: str) -> Any:
    try:
        if isinstance(value, str | int | float):
            text = str(value)
            if kind is str and not isinstance(value, bool):
                return text.encode().decode()  # refuses lone surrogates
            if kind is bool:
                return _TRUTH[text.lower()]
            if kind in (int, float) and math.isfinite(number := kind(text)):
                return number
    except (ValueError, KeyError, OverflowError):
        pass
    if value is None:
        raise InputError(f"{key}: expected {_WANTED[kind]}, got nothing. Fill it in, or drop it.")
    advice = " Put it in quotes." if kind is str else ""
    if kind is int and "," in str(value):
        advice = " Write a list in brackets: [512, 1024]."
    raise InputError(f"{key}: expected {_WANTED[kind]}, got {excerpt(value)}.{advice}")
