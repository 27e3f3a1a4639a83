"""Find faults in a tokenizer.json itself: settings that were left on, and inconsistent ids."""

from collections import Counter
from collections.abc import Iterator

from toksweep.errors import excerpt
from toksweep.measuring.tokens.encoders import Encoder, TokenizersEncoder
from toksweep.store.choice import Finding
from toksweep.units.components import steps_of
from toksweep.wording import counted, listed


def file_findings(encoder: Encoder) -> Iterator[Finding]:
    """The faults in a tokenizer.json, such as truncation left on or two entries with one id.

    A SentencePiece model cannot have these faults, so it is not checked.
    """
    if isinstance(encoder, TokenizersEncoder):
        yield from _settings_left_on(encoder)
        yield from _missing_ids(encoder)
        yield from _doubled_ids(encoder)
        yield from _wrong_template_ids(encoder)


def template_tokens(encoder: Encoder) -> list[tuple[str, int]]:
    """The tokens that the post-processor adds around a text, each with the id that it uses."""
    if not isinstance(encoder, TokenizersEncoder):
        return []
    found: list[tuple[str, int]] = []
    for step in steps_of(encoder.file.get("post_processor")):
        found += [(step[role][0], step[role][1]) for role in ("cls", "sep") if role in step]
        for special in step.get("special_tokens", {}).values():
            found += zip(special["tokens"], special["ids"], strict=False)
    return found


def _settings_left_on(encoder: TokenizersEncoder) -> Iterator[Finding]:
    if truncation := encoder.file.get("truncation"):
        yield Finding(
            "truncation",
            f"Truncation is left on: every text is cut to {truncation['max_length']:,} tokens, "
            "with no warning. The figures here are without it.",
            "tokenizer.truncation",
        )
    if padding := encoder.file.get("padding"):
        fixed = isinstance(padding["strategy"], dict) and padding["strategy"]["Fixed"]
        length = f"{fixed:,} tokens" if fixed else "the longest of its batch"
        yield Finding(
            "padding",
            f"Padding is left on: every text is padded to {length}, so a count of its ids is "
            "wrong. The figures here are without it.",
            "tokenizer.padding",
        )
    if dropout := encoder.file["model"].get("dropout"):
        yield Finding(
            "dropout",
            f"BPE dropout of {dropout:g} is left on, so one text gets different ids each time. "
            "The figures here are without it.",
            "tokenizer.model.dropout",
        )


def _missing_ids(encoder: TokenizersEncoder) -> Iterator[Finding]:
    blank = (token_id for token_id, entry in enumerate(encoder.entries) if not entry)
    if missing := [
        token_id for token_id in blank if encoder.tokenizer.id_to_token(token_id) is None
    ]:
        yield Finding(
            "missing_ids",
            f"No entry has the {'ids' if missing[1:] else 'id'} {listed([*map(str, missing)], 3)}. "
            f"An embedding table needs {len(encoder.entries):,} rows, which is more than "
            "get_vocab_size() says.",
            f"tokenizer.id_to_token({missing[0]})",
        )
    elif encoder.renumbered:
        token, saved = next(iter(encoder.renumbered.items()))
        yield Finding(
            "missing_ids",
            f"Loading changes the id of {counted(len(encoder.renumbered), 'added token')}, so a "
            f"model may read another row: {excerpt(token)} has the id {saved} in the file, and "
            f"gets {encoder.tokenizer.token_to_id(token)}.",
            f"tokenizer.token_to_id({token!r})",
        )


def _doubled_ids(encoder: TokenizersEncoder) -> Iterator[Finding]:
    saved = encoder.file["model"]["vocab"]
    if isinstance(saved, dict):
        # Loading may give an added token another id than the file does.
        added = encoder.tokenizer.get_added_tokens_decoder()
        saved = saved | {token.content: token_id for token_id, token in added.items()}
        if len(set(saved.values())) < len(saved):
            shared = [token_id for token_id, n in Counter(saved.values()).items() if n > 1]
            one, other, *_ = (entry for entry, token_id in saved.items() if token_id == shared[0])
            yield Finding(
                "doubled_ids",
                f"Entries share {counted(len(shared), 'id')}, so a model cannot tell them apart: "
                f"{excerpt(one)} and {excerpt(other)} both have the id {shared[0]}.",
                f"tokenizer.token_to_id({one!r}), tokenizer.token_to_id({other!r})",
            )
    elif len({piece for piece, _ in saved}) < len(saved):
        twice = [piece for piece, n in Counter(piece for piece, _ in saved).items() if n > 1]
        first, second, *_ = (n for n, (piece, _) in enumerate(saved) if piece == twice[0])
        yield Finding(
            "doubled_ids",
            f"The vocabulary has {counted(len(twice), 'piece')} twice: {excerpt(twice[0])} has "
            f"both the id {first} and the id {second}.",
            f"tokenizer.id_to_token({first}), tokenizer.id_to_token({second})",
        )


def _wrong_template_ids(encoder: TokenizersEncoder) -> Iterator[Finding]:
    for token, token_id in template_tokens(encoder):
        if (own := encoder.tokenizer.token_to_id(token)) != token_id:
            yield Finding(
                "template_ids",
                f"The template puts the id {token_id} around each text for {excerpt(token)}, "
                + ("which the vocabulary lacks." if own is None else f"whose id is {own}."),
                f"tokenizer.encode('').ids, tokenizer.token_to_id({token!r})",
            )
            return
