"""A long string that the training text holds once is in no tokenizer."""

import random
import tracemalloc

import pytest
import regex

import toksweep
from driving import FAMILIES, motif_lines, real_corpus, trained
from secret_logs import ALPHABETS, fragments_in, log_with_keys, spelled_entries
from small_tokenizers import small
from toksweep.errors import InputError
from toksweep.store.corpus import Inventory
from toksweep.units import UnitSyntax, unit_counts
from toksweep.units.one_offs import occurring

ROOMY = 20_000  # Every trainer runs out of pieces before this size.


def test_occurrences_are_counted_as_a_regular_expression_counts_them():
    rng = random.Random(0)
    texts = ["".join(rng.choices("ab\0\né", k=rng.randrange(60))) for _ in range(2000)]
    strings = {"".join(rng.choices("ab\0\né", k=rng.randint(1, 9))) for _ in range(400)}
    joined = "|".join(texts)
    counts = {s: len(regex.findall(regex.escape(s), joined, overlapped=True)) for s in strings}
    assert {0, 1, 2} <= set(counts.values())
    for least in (1, 2):
        expected = {string for string, count in counts.items() if count >= least}
        assert occurring(strings, texts, at_least=least) == expected


@pytest.mark.parametrize("family", [*FAMILIES, "whitespace-wordpiece-tokenizers"])
@pytest.mark.parametrize("kind", ["delimited", "text"])
def test_no_family_learns_a_key(family, kind):
    log, keys = log_with_keys(100, every=10, alphabet="letters")
    tokenizer = trained(f"{family}-{ROOMY}", log, **{"units.kind": kind})
    assert not fragments_in(spelled_entries(tokenizer), keys)
    if kind == "delimited" or "presplit" not in family:  # It joins no graphemes.
        assert regex.search("example|sk_test", spelled_entries(tokenizer))


@pytest.mark.parametrize("alphabet", ALPHABETS)
@pytest.mark.parametrize(
    ("form", "settings"),
    [
        (" {}", {}),
        (',{{"auth":"Bearer {}"}}', {"units": {"delimiter": ","}}),
        ("/reset?key={}&next=/home", {"units": "characters"}),
        (" token={}", {"units": "text", "strategy": "superword"}),
        (" token={}", {"strategy": "delimiter", "algorithm": "unigram"}),
    ],
)
def test_train_learns_no_key_of_any_form(alphabet, form, settings):
    log, keys = log_with_keys(100, every=10, alphabet=alphabet, form=form)
    tokenizer = toksweep.train(log, ROOMY, **settings)
    assert not fragments_in(spelled_entries(tokenizer), keys)
    assert tokenizer.decode(tokenizer.encode(log[0]).ids) == log[0]


@pytest.mark.parametrize("family", ["whitespace-bpe-tokenizers", "superword-bpe-tokenizers"])
def test_copies_that_balance_makes_do_not_count(family):
    log, keys = log_with_keys(100, every=10, alphabet="letters")
    tokenizer = trained(f"{family}-balance0.5-{ROOMY}", log * 3, **{"units.kind": "text"})
    assert not fragments_in(spelled_entries(tokenizer), keys)


def test_a_phrase_that_occurs_once_is_no_entry():
    phrase = "correct horse battery staple"
    for family in ("atomic-bpe-tokenizers", "delimiter-bpe-sentencepiece"):
        tokenizer = trained(f"{family}-{ROOMY}", [*motif_lines(30), phrase])
        assert len(tokenizer.encode(phrase).ids) == 4
    assert "horse battery" not in spelled_entries(trained("kmer-3", [*["a b c"] * 99, phrase]))


@pytest.mark.parametrize("strategy", ["atomic", "whitespace"])
def test_short_declared_and_recurring_units_stay_whole(strategy):
    short, declared, twice = "Bb:sus4(b7)", "VERB|Mood=Ind|Tense=Past", "NOUN|Case=Gen|Number=Sing"
    lines = [*motif_lines(30), f"{short} {declared}", f"A:1 {twice}", f"{twice} A:2"]
    settings = {"units.inventory": [declared]}
    tokenizer = trained(f"{strategy}-bpe-tokenizers-{ROOMY}", lines, **settings)
    assert [len(tokenizer.encode(unit).ids) for unit in (short, declared, twice)] == [1, 1, 1]


@pytest.mark.parametrize("family", ["whitespace-bpe-tokenizers", "whitespace-bpe-sentencepiece"])
def test_other_pieces_take_the_place_of_one_offs(family):
    rng = random.Random(0)
    words = ["".join(rng.choices(ALPHABETS["letters"], k=k)) for k in (8, 40) for _ in range(100)]
    assert trained(f"{family}-800", words, **{"units.kind": "text"}).get_vocab_size() == 800


@pytest.mark.parametrize("alphabet", ["base62", "letters", "cyrillic"])
@pytest.mark.parametrize("units", ["delimited", "text"])
@pytest.mark.parametrize("base", ["bytes", "unigram", "wordpiece"])
@pytest.mark.filterwarnings("ignore:Added")
def test_an_extension_learns_no_key(base, units, alphabet):
    log, keys = log_with_keys(100, every=10, alphabet=alphabet)
    extended = toksweep.extend(small(base), log, 2000, units=units)
    assert not fragments_in(spelled_entries(extended) + extended.to_str(), keys)
    assert "example" in spelled_entries(extended)


def test_the_words_of_a_list_are_learned_however_long():
    words = ["hydroxychloroquine", "pembrolizumab", "interleukin"]
    extended = toksweep.extend(small("bytes"), words, 60, units="text")
    assert [len(extended.encode(word).ids) for word in words] == [1, 1, 1]


def test_a_text_of_nothing_but_one_offs_is_refused():
    _, keys = log_with_keys()
    with pytest.raises(InputError, match=r'every unit is long and occurs only once.*units="text"'):
        toksweep.train(keys, 1000, units="delimited")


@pytest.mark.parametrize("name", ["chords_pop909.txt", "chess_openings.txt", "tags_finnish.txt"])
def test_a_real_closed_set_loses_only_long_units_that_occur_once(name):
    counts = unit_counts(map(UnitSyntax().mark, real_corpus(name).read_text().splitlines()))
    unknown = counts.keys() - set(Inventory.of(counts).known)
    assert all(counts[unit] == 1 for unit in unknown)
    assert bool(unknown) == (name == "tags_finnish.txt")


def test_a_long_string_that_matches_everywhere_is_not_copied_for_each_match():
    long = "a" * 5000
    tracemalloc.start()
    found = occurring({long}, ["a" * 20_000], at_least=2)
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == {long}
    assert most < 15_000 * len(long) / 10
