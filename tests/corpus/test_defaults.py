import csv
import json
import random
import sysconfig
from pathlib import Path

import pytest

import toksweep
from driving import TINY, motif_lines, real_corpus, swept, write_corpus
from toksweep.config.load import load_config
from toksweep.config.schema import Bounds
from toksweep.corpus.defaults import settled

RNG = random.Random(0)
PROSE = [
    "The ferry left an hour late, and nobody on board seemed to mind",
    "Gulls followed it as far as the lighthouse before turning back",
]


def instructions(count, operands):
    return " ".join(
        f"{RNG.choice(['A', 'LOAD_X'])}:{RNG.randrange(operands)}" for _ in range(count)
    )


def kind_of(texts, **settings):
    return settled(settings=settings, texts=texts).config.units.kind


@pytest.mark.parametrize(
    ("texts", "kind"),
    [
        (["A:50 B:2 C:8 A:50 B:2 D:7 A:5 C:8"], "delimited"),
        *(([instructions(n, 1000)], "delimited") for n in (1, 5, 300, 30_000)),
        ([instructions(5, 10**6)], "delimited"),
        ([instructions(30_000, 10**6)], "text"),
        (["<s> A:1 B:2 </s>", "<s>C:3 D:4</s>"], "delimited"),
        ([f"{RNG.choice(['push', 'jump'])} {n % 900}" for n in range(3000)], "delimited"),
        (["C C ( = O ) O", "c 1 c c c c c 1"], "delimited"),
        ([" ".join("".join(RNG.choices("ACGT", k=6)) for _ in range(900))], "delimited"),
        (["CCO", "CCN", "CCCl"], "smiles"),
        (["CC(=O)O acetic acid", "c1cc[nH]c1"], "smiles"),
        (["".join(RNG.choices("acgt", k=600_000))], "characters"),
        (["ACGT", "GGCA", "TTAC", "CAGT"], "characters"),
        (["MKVLAAGIVG", "MSTNPKPQRK"], "characters"),
        (PROSE, "text"),
        ([f"The {a} {b}." for a in ("cat", "dog") for b in ("sat", "ran")] * 500, "text"),
        (["สวัสดีครับวันนี้อากาศดี"], "text"),
        (["他在2018年买了3个苹果，然后回家了。"], "text"),
        (["John Smith", "Mary Smith", "John Jones", "Mary Jones", "Al Lee"], "text"),
        ([f"Aspirin_Tab {n}mg E/C" for n in (75, 100, 300, 500)], "text"),
        (["ЗАГРУЗКА:12 ШАГ:3"], "delimited"),
        ([f"C:{n}" for n in range(100)], "delimited"),
        (["absolvent", "kniha", "voda", "zmrzlina"], "text"),
        (Path(json.__file__).read_text().splitlines(), "text"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_the_text_tells_its_kind(texts, kind):
    assert kind_of(texts) == kind


def address(rng):
    return ".".join(str(rng.randrange(256)) for _ in range(4))


def addition(rng, between=""):
    a, b = rng.randrange(10_000), rng.randrange(10_000)
    return between.join(map(str, [a, "+", b, "=", a + b]))


OPEN_SETS = {
    "sums": addition,
    "spaced sums": lambda rng: addition(rng, " "),
    "floats": lambda rng: " ".join(f"{rng.gauss(0, 1):.4f}" for _ in range(8)),
    "floats with commas": lambda rng: ",".join(f"{rng.uniform(0, 99):.3f}" for _ in range(4)),
    "addresses": address,
    "access log": lambda rng: f'{address(rng)} - - "GET / HTTP/1.1" 200 {rng.randrange(9)} - - -',
    "SQL": lambda rng: f"SELECT name FROM users WHERE id = {rng.randrange(10**5)};",
    "one id in a long line": lambda rng: f"{'LOAD:1 STORE:2 ' * 15}#{rng.randrange(10**5)}",
}


def lines_of(open_set, count):
    rng = random.Random(0)
    return [OPEN_SETS[open_set](rng) for _ in range(count)]


@pytest.mark.parametrize("count", [400, 8000])
@pytest.mark.parametrize("open_set", OPEN_SETS)
def test_an_open_set_is_text(open_set, count):
    assert kind_of(lines_of(open_set, count)) == "text"


def test_an_open_set_in_a_file_is_text_and_the_notice_says_why(tmp_path):
    corpus = write_corpus(tmp_path / "sql.txt", lines_of("SQL", 2000))
    config, notice = settled(corpus=[str(corpus)])
    assert config.units.kind == "text"
    assert "new words keep coming" in notice


def test_train_gives_the_size_that_was_asked_for_on_an_open_set():
    assert toksweep.train(lines_of("sums", 3000), 500).get_vocab_size() <= 500


def test_a_step_or_an_inventory_can_close_a_set():
    lines = lines_of("SQL", 2000)
    zeros = [{"replace": {"pattern": r"\d", "with": "0"}}]
    assert kind_of([f"A:1 B:{n} C:2" for n in range(9000)], preprocess=zeros) == "delimited"
    assert kind_of(lines, **{"units.inventory": ["SELECT"]}) == "delimited"


def test_a_large_closed_set_is_closed_if_the_corpus_covers_it():
    rng = random.Random(0)
    lines = [" ".join(f"D:{rng.randrange(30_000)}" for _ in range(20)) for _ in range(10_000)]
    assert (kind_of(lines[:2500]), kind_of(lines)) == ("text", "delimited")


def test_a_few_keys_do_not_open_a_closed_set():
    keys = [f"key={random.Random(n).getrandbits(96):x}" for n in range(120)]
    assert kind_of(motif_lines(4000) + keys) == "delimited"


@pytest.mark.parametrize("delimiter", ",;|")
def test_a_delimiter_is_found(delimiter):
    lines = [delimiter.join(RNG.choices(["C", "G7", "A m", "F"], k=8)) for _ in range(50)]
    config, notice = settled(texts=lines)
    assert (config.units.kind, config.units.delimiter) == ("delimited", delimiter)
    assert f"between {delimiter!r}" in notice


@pytest.mark.parametrize(
    ("between", "units"), [(" ", ["N|x|y", "V|z|y", "A|x|z"]), (",", ["N x", "V z", "A"])]
)
def test_a_character_within_the_units_is_not_taken_for_the_delimiter(between, units):
    lines = [between.join(RNG.choices(units, k=8)) for _ in range(200)]
    assert (settled(texts=lines).config.units.delimiter or " ") == between


@pytest.mark.parametrize(
    ("name", "column", "kind"),
    [
        ("chess_openings.txt", None, "delimited"),
        ("chords_pop909.txt", None, "delimited"),
        ("phonemes_cmudict.txt", None, "delimited"),
        ("tags_finnish.txt", None, "delimited"),
        ("smiles_hiv.csv", "smiles", "smiles"),
        ("proteins.faa", None, "characters"),
        ("drugs_nhs.txt", None, "text"),
        ("sinhala_flores.txt", None, "text"),
        ("parallel_ntrex.tsv", "text", "text"),
    ],
)
def test_real_corpora(name, column, kind):
    config = settled([], [str(real_corpus(name))], {"corpus.column": column}).config
    assert (config.units.kind, config.units.delimiter) == (kind, None)


def test_news_is_text_in_each_of_eight_languages():
    with real_corpus("parallel_ntrex.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    kinds = [kind_of([row["text"] for row in rows[language::8]]) for language in range(8)]
    assert kinds == ["text"] * 8


def test_a_folder_of_code_is_text_and_the_built_in_corpus_is_delimited():
    assert settled([], [sysconfig.get_path("stdlib") + "/json"]).config.units.kind == "text"
    assert settled().config.units.kind == "delimited"


@pytest.mark.parametrize(
    ("units", "kind"),
    [
        ({"kind": "graphemes"}, "graphemes"),
        ({"delimiter": " "}, "delimited"),
        ({"pattern": "[a-z]+"}, "pattern"),
    ],
)
def test_a_setting_wins_and_needs_no_notice(units, kind):
    config, notice = settled(settings={"units": units}, texts=PROSE)
    assert (config.units.kind, notice) == (kind, "")


def test_an_inventory_means_a_closed_set():
    assert kind_of(PROSE, **{"units.inventory": ["ferry"]}) == "delimited"
    assert kind_of(["ACGTTGCAAC" * 9], **{"units.inventory": list("ACGT")}) == "characters"


def test_the_sample_is_judged_after_the_users_steps():
    lines = [line.replace(" ", "_") for line in motif_lines()]
    assert kind_of(lines, preprocess=[{"replace": {"pattern": "_", "with": " "}}]) == "delimited"
    assert kind_of(lines) != "delimited"


def test_a_step_that_backtracks_is_left_for_the_job_that_can_stop_it(capfd):
    step = {"replace": {"pattern": r"(a+)+\1[bc]", "with": ""}}
    assert kind_of(["a" * 60], preprocess=[step]) == "characters"
    assert capfd.readouterr().err == ""


def test_text_has_defaults_of_its_own_and_a_setting_overrules_each():
    config = settled(settings={"sweep.strategies": None}, texts=PROSE).config
    assert {"bytelevel", "superword", "whitespace"} <= set(config.sweep.strategies)
    assert config.select.require == {"roundtrip": Bounds(min=1)}
    assert config.sweep.max_token_units > len("internationalization")
    closed = load_config()
    given = {
        "sweep.strategies": closed.sweep.strategies,
        "sweep.libraries": closed.sweep.libraries,
        "sweep.max_token_units": 8,
        "sweep.kmers": [],
        "select.objective": closed.select.objective,
        "select.require.known_split_rate.max": 0,
    }
    config = settled(settings=given, texts=PROSE).config
    assert config.sweep == load_config(settings={"sweep.kmers": []}).sweep
    assert config.select.require == closed.select.require
    assert config.select.objective == closed.select.objective


def test_a_run_says_once_what_it_chose_and_records_it(tmp_path):
    write_corpus(tmp_path / "corpus.txt", [f"CC(=O){'N' * n}Cl" for n in range(60)])
    run = swept(tmp_path, **TINY)
    assert (run.stdout + run.stderr).count("units of this corpus are SMILES atoms") == 1
    manifest = json.loads((run.folder / "manifest.json").read_text())
    assert manifest["config"]["units"]["kind"] == "smiles"
