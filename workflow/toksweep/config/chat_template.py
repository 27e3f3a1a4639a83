"""Read the template in `model.chat_template`, find its markers, and check that it works.

A chat *marker* is a string such as `<|im_start|>` that a template writes around a message. Each
marker must be a special token. Otherwise its ids would depend on the text beside it.
"""

import json
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import NoReturn

from toksweep.config.schema import Config
from toksweep.errors import InputError, excerpt
from toksweep.units import split_special_tokens
from toksweep.units.roles import around_text, roles

CHATML = "chatml"
_CHATML_TEMPLATE = (
    "{% for message in messages %}"
    "{{ '<|im_start|>' + message['role'] + '\\n' }}"
    "{% if message['role'] == 'assistant' %}"
    "{% generation %}{{ message['content'] + '<|im_end|>' }}{% endgeneration %}"
    "{% else %}{{ message['content'] + '<|im_end|>' }}{% endif %}"
    "{{ '\\n' }}"
    "{% endfor %}"
    "{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}"
)
_CHATML_TOKENS = ("<|im_start|>", "<|im_end|>")
_DEFAULT_TOKENS = ("<pad>", "<|endoftext|>")  # These come before the template's markers.
_MOST_BYTES = 1_000_000

_MARKER = re.compile(r"<<[^\s<>]+>>|<[^\s<>]+>|\[/?[A-Z_]+\]")
_MARKER_IN_SOURCE = re.compile(r"<\|\w+\|>")  # Unlike `<name>`, this is never ordinary text.
# transformers adds this tag to Jinja. It marks the text that the assistant's mask covers.
_GENERATION_TAG = re.compile(r"(\{%[-+]?\s*)(end)?generation(\s*[-+]?%\})")

_QUESTION, _ANSWER, _FOLLOW_UP = "First question", "First answer", "Second question"
_CONVERSATION = [("user", _QUESTION), ("assistant", _ANSWER), ("user", _FOLLOW_UP)]


def names_a_file(setting: str) -> bool:
    """Whether a value of `model.chat_template` is a path, and not `chatml` or Jinja text.

    Loading a config replaces the path by the file's text, so a stored sweep does not need the file.
    """
    return setting != CHATML and "{{" not in setting and "{%" not in setting


def with_defaults_of_chat(config: Config, *, lists_tokens: bool) -> Config:
    """Load the config's chat template, and add the special tokens that the template needs.

    `lists_tokens` says whether the user set `special_tokens`. If the user did, and a custom
    template writes a token such as `<|end|>` that is not in that list, an error is raised.
    """
    if config.model.chat_template is None:
        return config
    is_default = not lists_tokens and not config.extend.base
    return with_chat_template(config, may_add_markers=not lists_tokens, from_scratch=is_default)


def with_chat_template(
    config: Config, *, may_add_markers: bool, from_scratch: bool = False
) -> Config:
    """Load the chat template into the config, and add the special tokens that it needs.

    A custom template may write markers, such as `<|end|>`, that are not special tokens yet. They
    are added if `may_add_markers` is true, and are an error otherwise. If `from_scratch` is true,
    the config's special tokens are first replaced by the defaults for a chat model.
    """
    if (setting := config.model.chat_template) is None:
        return config
    try:
        template = _read(Path(setting)) if names_a_file(setting) else setting
        config = replace(config, model=replace(config.model, chat_template=template))
        if from_scratch:
            start = ["<s>"] if "bos_token" in template else []
            config = replace(config, special_tokens=[*_DEFAULT_TOKENS, *start])
        return _with_markers(config, may_add=may_add_markers)
    except InputError as error:
        place = f"{setting}: " if names_a_file(setting) else ""
        raise InputError(f"model.chat_template: {place}{error}") from None


def template_text(config: Config) -> str | None:
    """The chat template's Jinja text, as it is saved with the exported tokenizer."""
    if config.model.chat_template != CHATML:
        return config.model.chat_template
    # `apply_chat_template` adds no start token by itself, so the template must write the one that
    # all other text starts with.
    before, _ = around_text(config.syntax.special_tokens, config.model.task)
    has_start = before and config.model.task == "causal" and not config.extend.base
    return "{{ bos_token }}" + _CHATML_TEMPLATE if has_start else _CHATML_TEMPLATE


def has_assistant_mask(config: Config) -> bool:
    """Whether the template marks the assistant's text with `{% generation %}` tags."""
    return bool(_GENERATION_TAG.search(template_text(config) or ""))


def end_of_turn(config: Config) -> str | None:
    """The token that ends the assistant's turn, unless the template leaves that to `eos_token`."""
    template = template_text(config)
    if template is None or "eos_token" in template:
        return None
    chat = _rendered(config, _CONVERSATION)
    return _tokens_between(chat, _ANSWER, _FOLLOW_UP, config.syntax.special_tokens)[0]


def _read(file: Path) -> str:
    if not file.is_file():
        raise InputError(f"no such file. Give the path of a Jinja file, or {CHATML}.")
    if file.suffix == ".json" or file.stat().st_size > _MOST_BYTES:
        raise InputError(
            "this is not a Jinja file. Save the template alone, as chat_template.jinja."
        )
    try:
        template = file.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("it is not valid UTF-8. Save it as UTF-8.") from None
    if names_a_file(template) or template == CHATML:
        raise InputError("it holds no Jinja tag. Give a template that writes each of `messages`.")
    return template


def _with_markers(config: Config, *, may_add: bool) -> Config:
    if config.model.chat_template == CHATML:
        missing = [token for token in _CHATML_TOKENS if token not in config.special_tokens]
        return replace(config, special_tokens=[*config.special_tokens, *missing])

    missing = _unlisted_markers(config)
    config = replace(config, special_tokens=[*config.special_tokens, *missing])
    if missing and not may_add:
        complete = json.dumps(config.special_tokens, ensure_ascii=False)
        raise InputError(
            f"it writes markers that are not special tokens: {', '.join(missing)}. List them: "
            f"--set {shlex.quote(f'special_tokens={complete}')}"
        )
    chat, tokens = _rendered(config, _CONVERSATION), _special_tokens(config)
    for role, first, second in (("user", _QUESTION, _ANSWER), ("assistant", _ANSWER, _FOLLOW_UP)):
        if not _tokens_between(chat, first, second, tokens):
            raise InputError(
                f"after the {role}'s message it writes {excerpt(_between(chat, first, second))}, "
                "which holds no special token, so a model cannot tell where a turn ends. Use a "
                "marker such as <|end|>, or list your marker in special_tokens."
            )
    return config


def _unlisted_markers(config: Config) -> list[str]:
    """The template's markers that are not special tokens yet.

    Some sample chats are rendered, because a template may build a marker from parts, as in `'<|' +
    role + '|>'`.
    """
    chats = [
        _rendered(config, _CONVERSATION, add_generation_prompt=True),
        _rendered(config, _CONVERSATION[:2]),
    ]
    with suppress(InputError):  # Some templates refuse a system message.
        chats.append(_rendered(config, [("system", "Be brief"), *_CONVERSATION]))
    tokens = _special_tokens(config)
    text = " ".join(split_special_tokens(" ".join(chats), tokens)[::2])
    found = [*_MARKER.findall(text), *_MARKER_IN_SOURCE.findall(str(config.model.chat_template))]
    return [marker for marker in dict.fromkeys(found) if marker not in tokens]


def _special_tokens(config: Config) -> Sequence[str]:
    """The special tokens with which to render a sample chat.

    When a pretrained tokenizer is being extended, its start and end tokens are not known yet, so
    two placeholders stand for them.
    """
    if config.extend.base:
        return ["<_bos_>", "<_eos_>", *config.special_tokens]
    return config.syntax.special_tokens


def _between(chat: str, first: str, second: str) -> str:
    if first not in chat or second not in chat.partition(first)[2]:
        raise InputError(
            "it does not write every message of a chat in order. It must loop over `messages`, "
            "and write the `content` of each."
        )
    return chat.partition(first)[2].partition(second)[0]


def _tokens_between(chat: str, first: str, second: str, tokens: Sequence[str]) -> list[str]:
    return split_special_tokens(_between(chat, first, second), tokens)[1::2]


def _rendered(config: Config, chat: Sequence[tuple[str, str]], **variables: object) -> str:
    """Render a chat as `apply_chat_template` would, without needing transformers."""
    from jinja2 import TemplateSyntaxError
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    def raise_exception(message: str) -> NoReturn:
        raise ValueError(message)

    environment = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    source = _GENERATION_TAG.sub(
        lambda tag: tag[1] + ("endif" if tag[2] else "if true") + tag[3],
        template_text(config) or "",
    )
    token_of = roles(_special_tokens(config), config.model.task)
    try:
        return environment.from_string(source).render(
            {f"{role}_token": token for role, token in token_of.items()},
            messages=[{"role": role, "content": content} for role, content in chat],
            tools=None,
            raise_exception=raise_exception,
            strftime_now=datetime.now().strftime,
            **variables,
        )
    except TemplateSyntaxError as error:
        raise InputError(f"line {error.lineno} is not valid Jinja: {error.message}") from None
    except Exception as error:  # An expression in a template can raise anything.
        raise InputError(
            f"it does not render a chat of a user and an assistant: {excerpt(str(error), 120)}. "
            "It may use messages, add_generation_prompt, and names such as bos_token for the "
            "tokens that special_tokens lists."
        ) from None
