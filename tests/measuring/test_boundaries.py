"""The figures for `corpus.gold`, against counts that use only the library's own offsets."""

import re
from itertools import accumulate

import pytest
from tokenizers import Tokenizer, models, pre_tokenizers

import toksweep
from driving import TINY, command, real_corpus, swept, write_corpus
from small_tokenizers import LINES, small

METRICS = ["boundary_precision", "boundary_recall", "boundary_f1"]
GOLD = {
    "walking": ["walk", "ing"],
    "talking": ["talk", "ing"],
    "slowness": ["slow", "ness"],
    "unwalked": ["un", "walk", "ed"],
    "cats": ["cat", "s"],
    "homerun": ["home", "run"],
    "the": ["the"],
}
GOLD_TEXT = "".join(f"{word}\t{' @@'.join(parts)}\n" for word, parts in GOLD.items())


def counted(tokenizer, gold):
    right = made = wanted = 0
    for word, parts in gold.items():
        offsets = tokenizer.encode(f"the {word} the", add_special_tokens=False).offsets
        cuts = {end - 4 for _, end in offsets if 0 < end - 4 < len(word)}
        true = set(accumulate(map(len, parts[:-1])))
        right, made, wanted = right + len(cuts & true), made + len(cuts), wanted + len(true)
    precision, recall = right / made, right / wanted
    return pytest.approx([precision, recall, 2 * precision * recall / (precision + recall)])


def scored(tokenizer, gold, **options):
    return toksweep.compare([tokenizer], LINES[:5], gold=gold, **options).iloc[0]


@pytest.mark.parametrize("kind", ["bytes", "unigram", "wordpiece"])
def test_the_figures_equal_a_count_from_offsets(kind):
    assert list(scored(small(kind), GOLD)[METRICS]) == counted(small(kind), GOLD)


def test_a_word_is_cut_as_inside_a_sentence():
    vocab = {entry: n for n, entry in enumerate(["Ġ", "a", "b", "c", "Ġa", "bc", "ab"])}
    tokenizer = Tokenizer(models.BPE(vocab, [("Ġ", "a"), ("a", "b"), ("b", "c")]))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    assert tokenizer.encode("abc abc").tokens == ["ab", "c", "Ġa", "bc"]
    assert list(scored(tokenizer, {"abc": ["a", "bc"]})[METRICS]) == [1, 1, 1]


def test_a_cut_inside_a_character_is_a_wrong_boundary():
    # Four bytes give three cuts, of which the middle one is true.
    assert list(scored(small(), {"éè": "é è"})[METRICS]) == pytest.approx([1 / 3, 1, 0.5])


def test_rows_that_do_not_spell_their_word_are_counted_and_left_out():
    row = scored(small(), GOLD | {"ran": ["run", "ed"], "mice": ["mouse", "s"]})
    assert (row.gold_words, row.gold_left_out) == (len(GOLD), 2)
    assert list(row[METRICS]) == counted(small(), GOLD)


def test_real_morphs():
    path = real_corpus("gold_czech.tsv")
    rows = (line.split("\t") for line in path.read_text().splitlines())
    gold = {word: parts.replace("@@", "").split() for word, parts in rows}
    words = [*gold, "the"]
    tokenizer = toksweep.train(words, 600, units="text", strategy="whitespace")
    assert list(scored(tokenizer, path)[METRICS]) == counted(tokenizer, gold)


@pytest.mark.parametrize(
    "content",
    [
        GOLD_TEXT.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        GOLD_TEXT.encode("utf-16"),
        GOLD_TEXT.replace("\t", ",").encode(),
        GOLD_TEXT.replace("\t", ";").encode() + b";\n",
        re.sub(r"[^\t\n]+", r'"\g<0>"', GOLD_TEXT).encode(),
        GOLD_TEXT.replace(" @@", " ").encode(),
        GOLD_TEXT.replace(" @@", "@@ ").replace("\n", "\t010\n").encode(),
    ],
)
def test_a_file_as_people_save_it(tmp_path, content):
    (path := tmp_path / "gold.tsv").write_bytes(content)
    row = scored(small(), path)
    assert (list(row[METRICS]), row.gold_left_out) == (counted(small(), GOLD), 0)


@pytest.mark.parametrize(
    ("gold", "message"),
    [
        ("absent.tsv", "no such file"),
        ({"cat": ["cat"]}, "no word is spelled by two or more parts"),
        (["cats"], "is not a word with its parts"),
    ],
)
def test_bad_gold(gold, message):
    with pytest.raises(toksweep.InputError, match=message):
        scored(small(), gold)


def test_in_a_sweep_they_are_an_objective_and_a_constraint(tmp_path):
    write_corpus(tmp_path / "corpus.txt", LINES)
    (tmp_path / "gold.tsv").write_text(GOLD_TEXT + "ran\trun @@ed\n")
    settings = TINY | {"sweep.strategies": ["whitespace"], "sweep.vocab_sizes": [290, 300, 340]}
    settings |= {"select.require": {"known_split_rate": None}, "select.objective": "boundary_f1"}
    refused = swept(tmp_path, status=2, **settings)
    assert "--set corpus.gold=FILE" in refused.stderr

    run = swept(tmp_path, **settings | {"corpus.gold": "gold.tsv", "select.tolerance": 0})
    assert "Left out 1 row" in run.stdout
    figures = {name: [float(row[m]) for m in METRICS] for name, row in run.rows.items()}
    for name, found in figures.items():
        file = run.folder / "variants" / name / "tokenizer.json"
        assert found == counted(Tokenizer.from_file(str(file)), GOLD)
    assert figures[run.choice["variant"]][2] == max(f1 for *_, f1 in figures.values())

    recall = max(found[1] for found in figures.values())
    rule = ["--objective", "fertility", "--set", f"require.boundary_recall.min={recall}"]
    shortest = min(run.rows, key=lambda name: float(run.rows[name]["fertility"]))
    assert figures[shortest][1] < recall
    assert f"Winner: {shortest}" not in command("best", run.folder, *rule, cwd=tmp_path).stdout
