import json
import random

import pytest
from tokenizers import Tokenizer

from driving import prepared, round_trip, trained, write_corpus
from toksweep.training.family import Trainer
from toksweep.training.names import Family

TEXT = {"units.kind": "text"}
RNG = random.Random(0)
WORDS = ["".join(RNG.choices("abcdefgh", k=RNG.randint(2, 6))) for _ in range(200)]
PHRASES = [" ".join(RNG.choices(WORDS, k=3)) for _ in range(40)]
LINES = [" ".join(RNG.choices(PHRASES, k=4)) for _ in range(400)]


def test_the_first_entries_are_those_of_byte_level_bpe_and_the_last_span_spaces():
    superword, plain = (
        trained(f"{strategy}-bpe-tokenizers-460", LINES[:300], **TEXT)
        for strategy in ("superword", "bytelevel")
    )
    learned = [superword.id_to_token(n) for n in range(260, 460)]
    assert learned[:190] == [plain.id_to_token(n) for n in range(260, 450)]
    assert any("Ġ" in entry[1:] for entry in learned[-10:])
    held_out = " ".join(LINES[300:])
    assert len(superword.encode(held_out)) < 0.95 * len(plain.encode(held_out))
    assert round_trip(superword, held_out) == held_out


@pytest.mark.parametrize("library", ["tokenizers", "sentencepiece"])
def test_each_size_is_full_and_the_same_whatever_was_built_before_it(tmp_path, library):
    config, layout = prepared(tmp_path, write_corpus(tmp_path / "c.txt", LINES), **TEXT)
    corpus, family = layout.corpus, Family("superword", "bpe", library)

    def trainer():
        return Trainer(family, config, corpus.inventory, corpus.training_lines())

    shared = trainer()
    for size in (300, 650, 260, 400):
        saved = shared.build(size).json
        assert saved == trainer().build(size).json
        assert Tokenizer.from_str(saved).get_vocab_size() == size


def test_no_entry_is_longer_than_the_limit():
    settings = TEXT | {"sweep.max_token_units": 10}
    saved = trained("superword-bpe-tokenizers-900", LINES, **settings).to_str()
    spaces_for_each_unit = len("".join(LINES)) / len("".join(LINES).replace(" ", ""))
    assert max(map(len, json.loads(saved)["model"]["vocab"])) == round(10 * spaces_for_each_unit)
