"""Take from a chat message the text that a model would be trained on.

The layouts of OpenAI, Anthropic, Gemini, Bedrock and ShareGPT differ mainly in the names of their
keys, so one function reads them all.
"""

from collections.abc import Iterator
from typing import Any

from toksweep.errors import excerpt
from toksweep.reading.json_text import Number, written
from toksweep.reading.log import ReadingLog

# Keys that hold text or further parts, in the order in which a model writes them.
_REASONING = ("reasoning_content", "reasoning", "thinking", "thought")
_SAID = ("content", "parts", "value", "refusal")
_CALLS = ("tool_calls", "function_call")
_IN_PARTS = (
    *("text", "summary", "code", "executableCode", "codeExecutionResult"),
    *("reasoningContent", "reasoningText", "toolUse", "toolResult"),
    *("function", "functionCall", "functionResponse", "function_response", "output"),
)
_TEXT_KEYS = (*_REASONING, *_SAID, *_IN_PARTS, *_CALLS)
# What a tool is given or gives back: text, or any JSON value.
_TOOL_DATA = ("arguments", "args", "parameters", "input", "response", "json")
_TOOL_ROLES = ("tool", "function", "ipython")
# Keys that only label a message or a part. Any other key that is not read is counted.
_LABELS = (
    *("role", "from", "author", "name", "type", "content_type", "index", "weight"),
    *("id", "call_id", "tool_call_id", "tool_use_id", "toolUseId"),
)
_KNOWN_KEYS = frozenset((*_TEXT_KEYS, *_TOOL_DATA, *_LABELS))
_MOST_KINDS_COUNTED = 20


def is_message(value: object) -> bool:
    """Whether this is an object with a speaker and something that the speaker says or does."""
    if not isinstance(value, dict):
        return False
    author = value.get("author")
    if "role" in value or (isinstance(author, dict) and "role" in author):
        return any(key in value for key in ("text", *_SAID, *_REASONING, *_CALLS))
    return "from" in value and ("value" in value or "tool_calls" in value)


def is_tool_definition(value: object) -> bool:
    """Whether this describes a tool. Chat templates show such a description to a model as JSON."""
    if not isinstance(value, dict):
        return False
    if isinstance(value.get("function"), dict):
        return "name" in value["function"]
    return "name" in value and ("parameters" in value or "input_schema" in value)


def message_texts(message: Any, log: ReadingLog) -> Iterator[Any]:
    """The texts in a chat message or a part of one. Skipped fields are counted in the log."""
    if isinstance(message, list):
        for part in message:
            yield from message_texts(part, log)
    elif isinstance(message, dict):
        yield from _texts_of_fields(message, log)
    elif not isinstance(message, bool | None):  # Gemini flags a part with `"thought": true`.
        yield message


def _texts_of_fields(part: dict[str, Any], log: ReadingLog) -> Iterator[Any]:
    fields = {key: value for key, value in part.items() if value not in (None, "", [])}
    answer = "content" if fields.get("role") in _TOOL_ROLES else "output"
    if answer in fields and _is_data(fields[answer]):
        fields[answer] = written(fields[answer])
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
    """Whether a tool's answer is arbitrary JSON, and not message parts like `{"type": "text"}`."""
    if isinstance(content, list):
        return any(_is_data(part) or isinstance(part, Number | int | float) for part in content)
    return isinstance(content, dict) and content.keys().isdisjoint(("type", "content_type"))


def _count(what: str, log: ReadingLog) -> None:
    """Count a skipped field of a message. Once the log lists 20 kinds, new kinds share a count."""
    has_room = what in log.passed_over or len(log.passed_over) < _MOST_KINDS_COUNTED
    log.count(what if has_room else "field of another kind in a message")
