"""Try made-up texts on a tokenizer, which may refuse some of them."""

from collections.abc import Sequence

from toksweep.errors import InputError, excerpt
from toksweep.measuring.tokens.encoders import Encoder, Ids

_SHOWN_TOKENS = 10


def probe(encoder: Encoder, texts: Sequence[str]) -> list[Ids]:
    """The ids of each text, or an empty list for a text that the tokenizer cannot encode."""
    try:
        return encoder.encode(texts)
    except InputError:
        return [probe(encoder, [text])[0] for text in texts] if len(texts) > 1 else [[]]


def shown_tokens(encoder: Encoder, text: str) -> str:
    """The tokens of a text, as the library would print them."""
    (ids,) = probe(encoder, [text])
    shown = [excerpt(encoder.entries[token_id], 24) for token_id in ids[:_SHOWN_TOKENS]]
    more = ", …" if len(ids) > _SHOWN_TOKENS else ""
    return f"[{', '.join(shown)}{more}]"
