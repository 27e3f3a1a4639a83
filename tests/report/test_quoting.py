"""What reports quote of the corpus: no one-off, whole units, and the tokens of the whole line."""

import json
import random

import pytest
from tokenizers import Tokenizer

from driving import TINY, TRACKED, command, motif_lines, real_corpus, swept, trained, write_corpus
from secret_logs import fragments_in, log_with_keys
from small_tokenizers import small
from toksweep.measuring.tokens.encoders import TokenizersEncoder
from toksweep.report.examples import examples_of, held_out_examples
from toksweep.report.passages import most_readable, quotable
from toksweep.store.corpus import Line
from toksweep.store.manifest import Results
from toksweep.units import UnitSyntax


def passages_of(texts, **units):
    syntax = UnitSyntax(**units)
    lines = [Line(text, syntax.mark(text)) for text in texts]
    return most_readable(quotable(lines, lines, syntax), 4)


def quoted(texts, **units):
    return [p.text[p.start : p.end].strip() for p in passages_of(texts, **units)]


def test_no_file_of_a_sweep_or_of_mlflow_holds_a_key_but_its_copy_of_the_corpus(tmp_path):
    log, keys = log_with_keys(300, every=5)
    write_corpus(tmp_path / "corpus.txt", log)
    small("wordpiece").save(str(tmp_path / "old.json"))
    run = swept(tmp_path, **TRACKED, baselines=["old.json"], **{"units.kind": "delimited"})
    command("best", run.folder, "--refit", cwd=tmp_path)
    files = [file for file in (tmp_path / "results").rglob("*") if file.is_file()]
    assert {"mlflow.db", "report.html", "unit_ids.json"} <= {file.name for file in files}
    leaking = {f.parent for f in files if fragments_in(f.read_text(errors="ignore"), keys)}
    assert leaking == {run.folder / "corpus"}
    assert not fragments_in(run.stdout + run.stderr, keys)
    assert "entries look like an email address" in run.stdout
    assert len(held_out_examples(Results.open(run.folder))) == 4


@pytest.mark.parametrize("every", [1, 10])
@pytest.mark.parametrize("kind", ["delimited", "text"])
def test_a_comparison_quotes_no_key(tmp_path, every, kind):
    log, keys = log_with_keys(60, every=every, alphabet="base62", form=" {0}{0:.5}é" + "_" * 90)
    write_corpus(tmp_path / "log.txt", log)
    for name in ("bytes", "wordpiece"):
        small(name).save(str(tmp_path / f"{name}.json"))
    words = ["compare", "bytes.json", "wordpiece.json", "--corpus", "log.txt"]
    words += ["--set", f"units.kind={kind}"]
    said = command(*words, "--report", "page.html", cwd=tmp_path).stdout
    data = command(*words, "--json", cwd=tmp_path).stdout
    page = (tmp_path / "page.html").read_text()
    assert "@example.com" in page
    assert not fragments_in(said + data + page, keys)


def test_where_every_line_has_a_key_the_rest_of_the_line_is_quoted():
    _, keys = log_with_keys(40, every=1)
    assert set(quoted(f"{key} GET /index.html 200" for key in keys)) == {"GET /index.html 200"}
    compact = [json.dumps({"id": key, "path": "/api/v1/users/me"}).replace(" ", "") for key in keys]
    for text in quoted(compact, kind="text"):
        assert text.endswith('/users/me"}')
        assert '","path":"/api/v1/users/me"}'.endswith(text)


def test_a_field_with_spaces_is_one_string():
    lines = [f"open,{name} Smith of Leeds,close the door" for name in ("Al", "Bo", "Cy", "Di")]
    assert set(quoted(lines, delimiter=",")) == {",close the door"}


def test_a_line_with_unusual_words_is_left_out_where_most_lines_have_none():
    secret = "card 4111 1111 1111 1234 correct horse battery staple, and so on up to 70"
    assert secret not in quoted([*motif_lines(200, motifs=5), secret])


def test_sentences_without_spaces_are_quoted_whole_and_proteins_by_their_start():
    rng = random.Random(0)
    chinese = ["".join(rng.choices("的一是不了人我在有他这中大来", k=20)) for _ in range(4)]
    assert set(quoted(chinese, kind="text")) == set(chinese)
    proteins = ["".join(rng.choices("ACDEFGHIKLMNPQRSTVWY", k=90)) for _ in range(4)]
    assert set(quoted(proteins, kind="characters")) == {protein[:12] for protein in proteins}


@pytest.mark.parametrize("family", ["atomic-bpe-tokenizers", "whitespace-unigram-sentencepiece"])
def test_an_excerpt_ends_at_a_unit_and_has_the_tokens_of_the_whole_line(family):
    lines = [" ".join(motif_lines(8, seed=n, motifs=5)) for n in range(20)]
    tokenizer = trained(f"{family}-900", lines)
    passages = passages_of(lines)
    examples = examples_of(passages, UnitSyntax(), {"it": TokenizersEncoder(tokenizer.to_str())})
    for passage, example in zip(passages, examples, strict=True):
        assert passage.text.startswith(example.text + " ")
        assert not example.ends_line
        shown = [token.text.strip("▁") for token in example.segmentations[0].tokens]
        entries = [token.strip("▁‸") for token in tokenizer.encode(passage.text).tokens]
        assert shown == entries[: len(shown)]


def test_the_winner_on_real_chords_is_not_shown_cutting_one(tmp_path):
    songs = real_corpus("chords_pop909.txt").read_text().splitlines()[:150]
    write_corpus(tmp_path / "corpus.txt", songs)
    run = swept(tmp_path, **TINY | {"sweep.vocab_sizes": [1000]})
    winner = Tokenizer.from_file(str(run.folder / "best" / "tokenizer.json"))
    for example in held_out_examples(Results.open(run.folder)):
        assert set(example.text.split()) <= set(" ".join(songs).split())
        assert example.segmentations[0].cut_units == 0
        assert len(example.segmentations[0].tokens) <= len(winner.encode(example.text).ids)
