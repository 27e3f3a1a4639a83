"""Where `AutoTokenizer` treats an export otherwise than its base.

It needs only transformers, so it also runs beside an older version:
`python tests/differences.py BASE EXPORT` prints the names of the differences.
"""

import sys

TEXTS = [
    "The quick brown fox, it's in 1984.",
    " a leading space and  two spaces ",
    "Steps:\n\n1. First\n\tindented\n    2  3",
    "cafe\u0301 [sic] paid $35 = 20% , didn't he ?",
    "",
]
_SETTINGS = (
    *("padding_side", "truncation_side", "model_max_length", "model_input_names"),
    *("clean_up_tokenization_spaces", "split_special_tokens", "chat_template"),
    *("special_tokens_map", "all_special_tokens", "all_special_ids"),
)
_CHAT = [{"role": "user", "content": "Hi there"}, {"role": "assistant", "content": "A fox."}]


def behaviour(tokenizer):
    """All that a user can see of a tokenizer on English, by name."""
    added = list(tokenizer.get_added_vocab())
    among_text = [f"a{t}b {t} c" for t in sorted(added)[:4] + sorted(added)[-4:]]
    texts = [*TEXTS, *among_text]
    calls = {
        "texts": lambda: dict(tokenizer(texts, return_special_tokens_mask=True)),
        "offsets": lambda: tokenizer(texts, return_offsets_mapping=True).offset_mapping,
        "no template": lambda: tokenizer(texts, add_special_tokens=False).input_ids,
        "pairs": lambda: dict(tokenizer(texts[:2], texts[1:3], return_token_type_ids=True)),
        "padding": lambda: dict(tokenizer(texts, padding=True)),
        "truncation": lambda: dict(tokenizer(texts, truncation=True, max_length=5)),
        "words": lambda: dict(tokenizer(["The", "old", "fox"], is_split_into_words=True)),
        "decoded": lambda: tokenizer.batch_decode(tokenizer(texts).input_ids),
        "decoded plainly": lambda: tokenizer.batch_decode(tokenizer(texts).input_ids, True),
        "chat": lambda: tokenizer.apply_chat_template(_CHAT, return_dict=False),
        "added tokens": lambda: {n: repr(t) for n, t in tokenizer.added_tokens_decoder.items()},
    }
    seen = {name: getattr(tokenizer, name) for name in _SETTINGS}
    for name, call in calls.items():
        try:
            seen[name] = call()
        except (ValueError, AssertionError) as error:  # such as padding with no token for it
            seen[name] = type(error)
    return seen


def differences(base, export, **options):
    """Each difference, with what the base and the export give. `options` are for loading."""
    from transformers import AutoTokenizer

    old, new = (AutoTokenizer.from_pretrained(folder, **options) for folder in (base, export))
    before, after = behaviour(old), behaviour(new)
    found = {name: (before[name], after[name]) for name in before if before[name] != after[name]}
    if moved := old.get_vocab().items() - new.get_vocab().items():
        found["ids"] = sorted(moved)[:5]
    return found


if __name__ == "__main__":
    print(sorted(differences(*sys.argv[1:])))
