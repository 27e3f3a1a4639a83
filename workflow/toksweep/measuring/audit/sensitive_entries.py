"""Find the entries that look like an address or a key, which publishing the file would reveal."""

from collections.abc import Iterator

from toksweep.errors import excerpt
from toksweep.measuring.tokens.encoders import Encoder
from toksweep.store.choice import Finding
from toksweep.units.sensitive import sensitive_strings
from toksweep.wording import listed

SENSITIVE = "sensitive"
_SHORTEST = len("a@b.co")


def sensitive_findings(encoder: Encoder) -> Iterator[Finding]:
    texts = {
        token_id: spelled.decode(errors="ignore").strip()
        for token_id, spelled in enumerate(encoder.spelling.texts)
        if len(spelled) >= _SHORTEST and not spelled.strip().isalpha()
    }
    if found := {token_id: text for token_id, text in texts.items() if sensitive_strings(text)}:
        names = [f"{excerpt(text)} (id {token_id})" for token_id, text in found.items()]
        count = "1 entry looks" if len(found) == 1 else f"{len(found):,} entries look"
        yield Finding(
            SENSITIVE,
            f"{count} like an email address, an IP address or a key: {listed(names, 3)}. Anyone "
            "who has the tokenizer can read its entries. If these are private, remove them from "
            "the corpus and train again.",
            next(iter(found.values())),
        )
