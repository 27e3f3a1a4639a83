"""The extra metrics for an extended tokenizer, and for the base that it extends."""

from collections import Counter
from dataclasses import replace
from functools import cached_property

from toksweep.config.schema import Config
from toksweep.measuring.audit.reach import unreachable
from toksweep.measuring.metrics.definitions import rounded
from toksweep.measuring.tokens.batch import Floats
from toksweep.measuring.tokens.encoders import Encoder, Ids, TokenizersEncoder
from toksweep.store.corpus import Prepared
from toksweep.store.files import read_record
from toksweep.store.variant import Measured, Sightings
from toksweep.training.extension.family import stored_base


class AgainstBase:
    """Compares an extended tokenizer with its pretrained base."""

    def __init__(self, config: Config, corpus: Prepared) -> None:
        self._base = stored_base(config, corpus)
        self._keep: list[str] = read_record(corpus.keep_file)["lines"] if config.extend.keep else []

    def added_to(self, measured: Measured, encoder: Encoder, counts: Floats) -> Measured:
        """Return `measured` plus metrics on the entries added to the pretrained tokenizer.

        `counts` says how often each id occurs in the training text.
        """
        assert isinstance(encoder, TokenizersEncoder)
        # The user asked for the new special tokens, so only the learned entries are judged.
        special = encoder.tokenizer.get_added_tokens_decoder()
        with_special = self._base.new_tokens(encoder.tokenizer)
        new_tokens = {new: old for new, old in with_special.items() if new not in special}
        unseen = [new for new in new_tokens if not counts[new]]
        figures: dict[str, float] = {
            "added": len(new_tokens),
            "unreachable": len(unreachable(encoder, unseen)) if unseen else 0,
            "lost_bytes_per_unit": rounded(measured.lost_bits_per_unit / 8),
        }
        if self._keep:
            pairs = zip(encoder.encode(self._keep), self._kept_ids, strict=True)
            figures["retention"] = rounded(sum(a == b for a, b in pairs) / len(self._keep))

        entries: Counter[int] = Counter()
        saved: Counter[int] = Counter()
        for new, old in new_tokens.items():
            # The base may encode a whole word as one unknown token. Count one token for each
            # character in that case, or the new entry would seem to save nothing.
            characters = self._base.model.bare(encoder.entries[new])
            count, replaced = int(counts[new]), characters if encoder.unknown_id in old else old
            entries[count] += 1
            saved[count] += count * (len(replaced) - 1)
        by_count = [(count, entries[count], saved[count]) for count in sorted(entries)]
        sightings = Sightings(int(counts.sum()), by_count)
        return replace(measured, figures={**measured.figures, **figures}, sightings=sightings)

    @cached_property
    def _kept_ids(self) -> list[Ids]:
        return TokenizersEncoder(self._base.tokenizer.to_str()).encode(self._keep)
