"""Find the fixed text in a tokenizer's chat templates, so that pruning keeps its tokens."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

import jinja2

from toksweep.store.choice import TOKENIZER_CONFIG
from toksweep.training.extension.auto_tokenizer import settings_in
from toksweep.training.extension.base import Base

_ROLES = ("system", "user", "assistant", "tool")


def chat_texts(templates: Iterable[str]) -> Iterator[str]:
    """Yield the role names and the literal text of these Jinja chat templates.

    A chat model was trained on exactly these tokens, so they must stay even if the corpus lacks
    them.
    """
    for template in templates:
        # Role names usually come from the messages, so they may not appear in the template.
        yield from (f"{role}\n" for role in _ROLES)
        # The template is only split into Jinja tokens, and is never executed.
        with suppress(jinja2.TemplateSyntaxError, UnicodeDecodeError):
            for _, kind, text in jinja2.Environment().lex(template):
                if kind == "data":
                    yield text
                elif kind == "string":
                    yield text[1:-1].encode("ascii", "backslashreplace").decode("unicode-escape")


def templates_of(base: Base, source: object) -> Iterator[str]:
    """Yield the chat templates in the tokenizer's files, and in a transformers object `source`."""
    yield from _listed(getattr(source, "chat_template", None))
    for name, file in base.files.items():
        if name.endswith(".jinja"):
            yield file.read_text("utf-8-sig", errors="replace")
        elif name in (TOKENIZER_CONFIG, "chat_template.json"):
            yield from _listed(settings_in(file).get("chat_template"))


def _listed(setting: object) -> list[str]:
    """The templates in a `chat_template` setting, which holds one, or several with names."""
    if isinstance(setting, dict):
        setting = list(setting.values())
    if isinstance(setting, list):
        return [template for each in setting for template in _listed(each)]
    return [setting] if isinstance(setting, str) else []
