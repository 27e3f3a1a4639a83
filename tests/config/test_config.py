import re
from dataclasses import replace

import pytest

from driving import ROOT
from toksweep.config.convert import convert, plain
from toksweep.config.load import load_config, parse_settings
from toksweep.config.schema import Bounds, Config
from toksweep.errors import InputError


def from_text(folder, text, *assignments):
    file = folder / "my sweep.yaml"
    file.write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_config([file], settings=parse_settings(assignments))


def test_a_corpus_is_not_read_as_a_config_but_json_is(tmp_path):
    for name in ("reads.fq", "sweep.json"):
        (tmp_path / name).write_text('{"seed": 7}')
    assert load_config([tmp_path / "sweep.json"]).seed == 7
    with pytest.raises(InputError, match="looks like a corpus"):
        load_config([tmp_path / "reads.fq"])


def test_the_spelled_out_example_is_the_default():
    assert load_config([ROOT / "configs" / "instructions.yaml"]) == load_config()


def test_names_and_paths(tmp_path):
    config = from_text(tmp_path, "corpus: {path: data/a.txt}\nunits: {inventory: units.txt}")
    assert (config.name, config.corpus.path) == ("my sweep", [str(tmp_path / "data" / "a.txt")])
    assert config.units.inventory == str(tmp_path / "units.txt")
    assert load_config(corpus=["data/hiv.csv.gz"]).name == "hiv"
    assert load_config(corpus=["data/*.txt"]).name == "data"


def test_a_corpus_on_the_command_line_replaces_a_generator():
    config = load_config([ROOT / "configs" / "classic.yaml"], ["a.txt"])
    assert (config.name, config.corpus.generator) == ("classic", None)


def test_scalars_stay_text_where_text_is_wanted(tmp_path):
    config = from_text(tmp_path, "name: 007\nunits: {inventory: [NO, 1:30, 1e3, 010]}")
    assert (config.name, config.units.inventory) == ("007", ["NO", "1:30", "1e3", "010"])


@pytest.mark.parametrize("written", ["2.5e9", "2.5B", "2500m", "2,500,000,000", "2500000000"])
def test_a_model_size_or_budget_may_be_abbreviated(tmp_path, written):
    model = from_text(tmp_path, f"model:\n  train_tokens: {written}\n  parameters: {written}").model
    assert model.train_tokens == model.parameters == 2_500_000_000


@pytest.mark.parametrize("written", ["2.5", "2,5B", "2,50", "B", "inf", "-1B", "1e999"])
def test_a_budget_that_is_not_a_count_is_refused(tmp_path, written):
    with pytest.raises(InputError, match=r"model\.train_tokens"):
        from_text(tmp_path, f"model:\n  train_tokens: {written}")


@pytest.mark.parametrize("value", ["|", ",", "#", "[a-z]+", "&"])
def test_set_takes_a_delimiter_or_pattern_as_typed(value):
    assert parse_settings([f"units.delimiter={value}"]) == {"units.delimiter": value}


def test_set_adds_to_the_constraints_and_null_removes_one(tmp_path):
    config = from_text(
        tmp_path, "", "select.require.vocab_size.max=2000", "select.require.roundtrip=null"
    )
    assert config.select.require == {
        "known_split_rate": Bounds(max=0),
        "roundtrip": None,
        "vocab_size": Bounds(max=2000),
    }


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_as_windows_saves_it(tmp_path, encoding):
    text = "units:\r\n\tkind: smiles \t\r\nseed:\xa03"
    config = from_text(tmp_path, text.encode(encoding))
    assert (config.units.kind, config.seed) == ("smiles", 3)


def test_a_config_survives_being_stored():
    for file in (ROOT / "configs").glob("*.yaml"):
        config = load_config([file])
        assert convert(Config, plain(config)) == replace(config)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sweeep: {}", "unknown key 'sweeep'. Did you mean sweep?"),
        ("sweep: {vocab_size: [1]}", "'sweep.vocab_size'. Did you mean vocab_sizes?"),
        (
            "sweep: {strategies: [atomik]}",
            "sweep.strategies: 'atomik' is unknown. Did you mean atomic?",
        ),
        ("preprocess: [lowercse]", "Did you mean lowercase?"),
        ("preprocess: [{replace: {pattern: a}}]", "preprocess.replace.with is missing"),
        ("select: {require: {rountrip: {min: 1}}}", "Did you mean roundtrip?"),
        ("select: {objective: lm_bits_per_unit}", "confirm.enabled=true"),
        ("select: {tolerance: nan}", "select.tolerance: expected a number"),
        ("sweep: {vocab_sizes: [0]}", "at least 1"),
        ("sweep: {vocab_sizes: '512,1024'}", "[512, 1024]"),
        ("sweep: {libraries: []}", "sweep.libraries is empty"),
        ('name: "\\ud83d"', "name: expected text"),
        ("select: {require: [roundtrip]}", "select.require: expected settings"),
        (
            f"sweep: {{vocab_sizes: {list(range(1000, 1200))}}}",
            "2,400 variants, and the limit is 2,000",
        ),
        ("model: {task: masked, context: 2}", "the task's own tokens fill 2"),
        ("select: {objective: parity}", "corpus.group=file"),
        ("name:", "name: expected text, got nothing. Fill it in"),
        ("byte_fallback: maybe", "expected true or false"),
        ("special_tokens: [[CLS]]", "Put it in quotes"),
        ("special_tokens: [<s>, <s>]", "listed twice"),
        ("special_tokens: [a b]", "holds whitespace"),
        ("units: {kind: pattern, pattern: '(a'}", "units.pattern: '(a' is not a valid pattern"),
        ("units: {kind: pattern, pattern: 'a)(b'}", "not a valid pattern"),
        ("units: {kind: smiles, pattern: a}", "--set units.kind=pattern"),
        ("units: {kind: pattern}", "units.pattern is empty"),
        ("corpus: {encoding: latin-99}", "'latin-99' is unknown"),
        ("corpus: {path: a, generator: {}}", "both a path and a generator"),
        ("name: ../up", "cannot name a folder"),
        ("seed: 1\nseed: 2", "line 2: 'seed' is set twice"),
        ("units:\n  kind: [a\nseed: 1", "line 3: not valid YAML"),
        ("- a", "expected settings"),
        ("a: " + "[" * 5000 + "]" * 5000, "nested more than 20 deep"),
        ("a: &a [*a]", "nested more than 20 deep"),
        (
            "k0: &k0 [x]\n" + "".join(f"k{n + 1}: &k{n + 1} [{f'*k{n},' * 9}]\n" for n in range(9)),
            "more than 300,000 values",
        ),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_config_is_refused_with_the_way_out(tmp_path, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        from_text(tmp_path, text)
