"""Take from a chat message the text that a model would be trained on.

The layouts of OpenAI, Anthropic, Gemini and ShareGPT differ mainly in the names of their keys, so
one walk reads them all.
"""

from collections.abc import Iterator
from typing import Any

from toksweep.errors import excerpt
from toksweep.reading.json_text import written
from toksweep.reading.log import ReadingLog

# Keys that hold text or further parts, in the order in which a model writes them.
_REASONING = ("reasoning_content", "reasoning", "thinking")
_SAID = ("content", "parts", "value", "refusal")
_CALLS = ("tool_calls", "function_call")
_IN_PARTS = (
    *("text", "summary", "output"),
    *("function", "functionCall", "functionResponse", "function_response"),
)
_TEXT_KEYS = (*_REASONING, *_SAID, *_IN_PARTS, *_CALLS)
# What a tool is given or gives back: text, or any JSON value.
_TOOL_DATA = ("arguments", "args", "input", "response")
_TOOL_ROLES = ("tool", "function", "ipython")
# Keys that only label a message or a part. Any other key that is not read is counted.
_LABELS = (
    *("role", "from", "author", "name", "type", "content_type", "index", "weight", "thought"),
    *("id", "call_id", "tool_call_id", "tool_use_id"),
)
_KNOWN_KEYS = frozenset((*_TEXT_KEYS, *_TOOL_DATA, *_LABELS))
_MOST_COUNTS = 20


def is_message(value: object) -> bool:
    if not isinstance(value, dict):
        return False
    author = value.get("author")
    if "role" in value or (isinstance(author, dict) and "role" in author):
        return any(key in value for key in (*_SAID, *_REASONING, *_CALLS))
    return "from" in value and ("value" in value or "tool_calls" in value)


def message_texts(message: Any, log: ReadingLog) -> Iterator[Any]:
    """The texts of a message or of one of its parts. What is left out is counted in the log."""
    if isinstance(message, list):
        for part in message:
            yield from message_texts(part, log)
    elif isinstance(message, dict):
        yield from _texts_of_fields(message, log)
    elif message is not None:
        yield message


def _texts_of_fields(part: dict[str, Any], log: ReadingLog) -> Iterator[Any]:
    fields = {key: value for key, value in part.items() if value not in (None, "", [])}
    if fields.get("role") in _TOOL_ROLES and _is_data(fields.get("content")):
        fields["content"] = written(fields["content"])
    text_keys = [key for key in _TEXT_KEYS if key in fields]
    for key in text_keys:
        yield from message_texts(fields[key], log)
    if data := [fields[key] for key in _TOOL_DATA if key in fields]:
        yield fields.get("name")
        yield from (value if isinstance(value, str) else written(value) for value in data)
    elif not text_keys and "name" in fields and "role" not in fields:  # a call with no arguments
        yield fields["name"]
    if not text_keys and not data and fields.get("type") not in (None, "text"):
        _count(f"part of type {excerpt(fields['type'], 30)} in a message", log)
        return
    for key in fields:
        if key not in _KNOWN_KEYS:
            _count(f"field {excerpt(key, 30)} of a message", log)


def _is_data(content: object) -> bool:
    """Whether a tool's answer is JSON of its own, and not parts such as `{"type": "text"}`."""
    parts = content if isinstance(content, list) else [content]
    return any(isinstance(p, dict) and p.keys().isdisjoint(("type", "content_type")) for p in parts)


def _count(what: str, log: ReadingLog) -> None:
    """The names come from the corpus, so there could be any number of them."""
    has_room = what in log.passed_over or len(log.passed_over) < _MOST_COUNTS
    log.count(what if has_room else "field of another kind in a message")
