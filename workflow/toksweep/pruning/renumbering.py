"""Write a pruned tokenizer.json, and update every id in it to the new numbering."""

import json
from collections.abc import Callable, Container
from typing import Any

from toksweep.errors import InputError
from toksweep.pruning.models import PrunableModel
from toksweep.training.extension.base import Base
from toksweep.units.components import Component


def saved_with_only(base: Base, model: PrunableModel, kept: Container[str]) -> str:
    """The text of the tokenizer.json with only the `kept` entries, numbered without gaps.

    Entries keep their order, so a model that expects `<pad>` at id 1 still finds it there.
    """
    entries = [entry for entry in base.ids if entry in kept]
    # Added tokens outside the model's vocabulary go last, where `tokenizers` puts them on loading.
    entries.sort(key=lambda entry: entry not in model.vocab)
    ids = {entry: n for n, entry in enumerate(entries)}
    new_ids = {base.ids[entry]: n for entry, n in ids.items()}
    file = _renumbered(base.file, new_ids.__getitem__)
    return json.dumps(file | {"model": model.with_only(ids)}, ensure_ascii=False)


def named_entries(base: Base) -> list[str]:
    """The entries that a tokenizer.json uses as added tokens, for padding or in its template."""
    named, entries = [], base.entries_by_id()

    def note(token_id: int) -> int:
        if (entry := entries.get(token_id)) is None:
            raise InputError(
                f"{base.name} has no entry {token_id:,}, although its template or its padding uses "
                "that id. Correct the id in its tokenizer.json."
            )
        named.append(entry)
        return token_id

    _renumbered(base.file, note)
    return named


def _renumbered(file: Component, new_id: Callable[[int], int]) -> Component:
    padding = file["padding"]
    return file | {
        "added_tokens": [token | {"id": new_id(token["id"])} for token in file["added_tokens"]],
        "padding": padding and padding | {"pad_id": new_id(padding["pad_id"])},
        "post_processor": _renumbered_template(file["post_processor"], new_id),
    }


def _renumbered_template(step: Any, new_id: Callable[[int], int]) -> Any:
    match step:
        case {"type": "Sequence", "processors": steps}:
            return step | {"processors": [_renumbered_template(each, new_id) for each in steps]}
        case {"type": "TemplateProcessing", "special_tokens": tokens}:
            renumbered = {
                name: token | {"ids": list(map(new_id, token["ids"]))}
                for name, token in tokens.items()
            }
            return step | {"special_tokens": renumbered}
        case {"cls": [cls, cls_id], "sep": [sep, sep_id]}:  # BertProcessing and RobertaProcessing
            return step | {"cls": [cls, new_id(cls_id)], "sep": [sep, new_id(sep_id)]}
    return step
