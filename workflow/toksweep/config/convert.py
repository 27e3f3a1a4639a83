"""Validate plain data with pydantic, and reword its errors to say what to fix and where.

Every YAML scalar arrives here as a string, and the field's type decides what it means. So `NO`,
`007` and `1:30` stay as they are in a text field.
"""

import re
from collections.abc import Callable, Collection
from dataclasses import asdict, dataclass, fields
from functools import cache
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Tag,
    TypeAdapter,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails, PydanticCustomError

from toksweep.errors import InputError, excerpt, nearest
from toksweep.wording import read_count

T = TypeVar("T")

_WANTED = {"string": "text", "int": "a whole number", "bool": "true or false"}
_WANTED |= dict.fromkeys(("float", "finite"), "a number")
_WANTED |= dict.fromkeys(("dict", "dataclass"), "settings as `key: value`")


def _as_list(value: Any) -> Any:
    return [] if value is None else value if isinstance(value, list | tuple) else [value]


# In a config, one value may stand for a list of one.
ListOf = Annotated[list[T], BeforeValidator(_as_list)]

# Tags for a setting that is either a single word, or a list or section. `word_or_other` decides
# which form was given before validation, so that pydantic reports errors for that form only.
Word = Annotated[T, Tag("[word]")]
Other = Annotated[T, Tag("[other]")]


def word_or_other(words: Collection[str] | None = None) -> Discriminator:
    """Tell pydantic whether a setting is one string, such as `auto`, or a list or section.

    If `words` is given, only those strings count as the first form.
    """

    def tag(value: Any) -> str:
        is_word = isinstance(value, str) and (words is None or value in words)
        return "[word]" if is_word else "[other]"

    return Discriminator(tag)


def count_if_abbreviated(value: Any) -> Any:
    """Read a value such as `1e9`, `7B` or `22,000` as an integer. Leave other values unchanged."""
    count = read_count(str(value)) if re.search("[a-zA-Z,]", str(value)) else None
    return value if count is None else count


def one_of(choices: Collection[str]) -> AfterValidator:
    """A validator that accepts only the `choices`, and suggests the nearest for a misspelling."""

    def check(value: str) -> str:
        if value not in choices:
            raise ValueError(f"{excerpt(value)} is unknown. {nearest(value, choices)}")
        return value

    return AfterValidator(check)


@dataclass(frozen=True)
class Section:
    """The base class of the config's sections.

    A key that is a Python keyword gets a trailing underscore as a field: `with` becomes `with_`.
    """

    __pydantic_config__ = ConfigDict(
        alias_generator=lambda name: name.rstrip("_"),
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        str_min_length=0,  # makes pydantic check each string, and refuse a lone surrogate
    )

    null_is_default: ClassVar[Collection[str]] = ()

    @model_validator(mode="before")
    @classmethod
    def _only_known_keys(cls, given: Any) -> Any:
        known = [field.name.rstrip("_") for field in fields(cls)]
        for name in given if isinstance(given, dict) else ():
            if name not in known:
                details = {"name": str(name), "advice": nearest(str(name), known)}
                raise PydanticCustomError("unknown_key", "unknown key", details)
        if not isinstance(given, dict):
            return {} if given is None else given
        return {k: v for k, v in given.items() if v is not None or k not in cls.null_is_default}


# Building a validator takes milliseconds, so each is built once.
adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def convert(kind: type[T], data: Any) -> T:
    """Build the dataclass `kind` from plain data, or raise an InputError for the first fault."""
    try:
        converted: T = adapter(kind).validate_python(data)
    except ValidationError as error:
        raise InputError(_worded(error.errors()[0])) from None
    return converted


def plain(record: Any) -> dict[str, Any]:
    """A dataclass as plain dicts and lists. This is the inverse of `convert`."""
    return asdict(record, dict_factory=lambda pairs: {k.rstrip("_"): v for k, v in pairs})


def _worded(error: ErrorDetails) -> str:
    path = [part for part in error["loc"] if isinstance(part, str) and not part.startswith("[")]
    key, value, details = ".".join(path) or "the top level", error["input"], error.get("ctx", {})
    match error["type"]:
        case "unknown_key":
            written = ".".join([*path, details["name"]])
            return f"unknown key {excerpt(written)}. {details['advice']}"
        case "missing":
            return f"{key} is missing. Add it."
        case "value_error":
            return f"{key}: {details['error']}"
        case "greater_than_equal":
            return f"{key}: {value} is out of range. It must be at least {details['ge']:,}."
        case "less_than_equal":
            return f"{key}: {value} is out of range. It must be at most {details['le']:,}."
    wanted = _WANTED.get(error["type"].partition("_")[0], "another kind of value")
    if value is None:
        return f"{key}: expected {wanted}, got nothing. Fill it in, or drop it."
    advice = " Put it in quotes." if wanted == "text" else ""
    if wanted == "a whole number" and "," in str(value):
        advice = " Write a list in brackets: [512, 1024]."
    return f"{key}: expected {wanted}, got {excerpt(value)}.{advice}"
