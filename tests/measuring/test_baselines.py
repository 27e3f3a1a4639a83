import json
from statistics import mean

import pytest
import sentencepiece
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

import toksweep as api
from driving import ONE, command, motif_lines, scheduled
from toksweep.config.baselines import baseline_sources
from toksweep.config.schema import Config


@pytest.mark.parametrize("path", ["/r/x/best", "/r/x/best/tokenizer.json", "/r/x/tokenizer.model"])
def test_an_export_is_named_after_the_folder_around_it(path):
    assert list(baseline_sources(Config(baselines=[path]))) == ["baseline-x"]


def test_files_that_users_have_join_the_table_and_a_lossy_one_shows(tmp_path, corpus):
    sentencepiece.SentencePieceTrainer.train(
        input=corpus,
        model_prefix=tmp_path / "mine",
        model_type="bpe",
        vocab_size=100,
        minloglevel=2,
    )
    only_a = {"model": {"type": "BPE", "vocab": {"A": 0}, "merges": []}}
    (tmp_path / "drops.json").write_text(json.dumps(only_a))
    (tmp_path / "broken.json").write_text("{")
    run = scheduled(tmp_path, **ONE, baselines=["mine.model", "drops.json", "broken.json"])
    lines = (run.folder / "corpus" / "validation.txt").read_text().splitlines()
    processor = sentencepiece.SentencePieceProcessor(model_file=str(tmp_path / "mine.model"))
    units = sum(len(line.split()) for line in lines)
    mine, drops, broken = (
        run.rows[f"baseline-{name}"] for name in ("mine.model", "drops.json", "broken.json")
    )
    assert float(mine["fertility"]) == pytest.approx(sum(map(len, processor.encode(lines))) / units)
    assert (float(mine["roundtrip"]), float(drops["roundtrip"]), float(drops["coverage"])) == (
        1,
        0,
        0,
    )
    assert (broken["status"], run.choice["variant"]) == ("failed", "atomic-bpe-tokenizers-600")
    assert any("drops.json" in line and "!" in line for line in run.stdout.splitlines())
    assert "lossy: some lines do not decode" in run.stdout
    assert "baseline-mine.model" in command("show", run.folder, lines[0], cwd=tmp_path).stdout


@pytest.mark.parametrize(
    ("name", "roundtrip"), [("openai-community/gpt2", 1), ("google-bert/bert-base-uncased", 0)]
)
def test_hub_tokenizers(name, roundtrip):
    try:
        tokenizer = Tokenizer.from_pretrained(name)
    except Exception:
        pytest.skip("the hub cannot be reached")
    lines = motif_lines(30)
    tokens = sum(len(tokenizer.encode(line, add_special_tokens=False).ids) for line in lines)
    found = api.measure(name, lines)
    assert found["fertility"] == pytest.approx(tokens / sum(len(line.split()) for line in lines))
    assert (found["split_rate"], found["coverage"], found["roundtrip"]) == (1, 1, roundtrip)


TRAINING = ["the cat sat on the mat", "a cat ate the hat", "that mat is a hat"] * 3
# Unknown words that hold a known one, so that a search for the next token would cut them.
HELD_OUT = ["éthe the cats sat", "thaté that catmat a", "the hat"]
WORDS = pre_tokenizers.WhitespaceSplit()


def stock(model, trainer, splitting=WORDS, decoder=None, **options):
    tokenizer = Tokenizer(model)
    tokenizer.pre_tokenizer, tokenizer.decoder = splitting, decoder
    options = {"special_tokens": ["[UNK]"], "show_progress": False} | options
    tokenizer.train_from_iterator(TRAINING, trainer(**options))
    return tokenizer


STOCK = {
    "WordLevel": lambda: stock(models.WordLevel(unk_token="[UNK]"), trainers.WordLevelTrainer),
    "WordPiece": lambda: stock(models.WordPiece(), trainers.WordPieceTrainer),
    "WordPiece with its decoder": lambda: stock(
        models.WordPiece(), trainers.WordPieceTrainer, decoder=decoders.WordPiece()
    ),
    "BPE with </w>": lambda: stock(
        models.BPE(unk_token="[UNK]"),
        trainers.BpeTrainer,
        decoder=decoders.BPEDecoder(),
        end_of_word_suffix="</w>",
    ),
}


@pytest.mark.parametrize("kind", STOCK)
def test_the_figures_of_a_word_tokenizer_equal_a_count_from_its_tokens(kind):
    tokenizer = STOCK[kind]()
    found = api.measure(tokenizer, HELD_OUT, train=TRAINING, units="delimited")
    by_word = [tokenizer.encode(word).tokens for word in " ".join(HELD_OUT).split()]
    assert found["split_rate"] == pytest.approx(mean(len(tokens) > 1 for tokens in by_word))
    assert found["coverage"] == pytest.approx(mean("[UNK]" not in tokens for tokens in by_word))
    assert found["inventory_coverage"] == 1


def test_the_prefix_space_of_a_byte_level_tokenizer_is_no_loss():
    splitting = pre_tokenizers.ByteLevel(add_prefix_space=True)
    bytes_ = {"initial_alphabet": splitting.alphabet()}
    tokenizer = stock(models.BPE(), trainers.BpeTrainer, splitting, decoders.ByteLevel(), **bytes_)
    assert tokenizer.decode(tokenizer.encode("the hat").ids) == " the hat"
    assert api.measure(tokenizer, HELD_OUT, units="delimited")["roundtrip"] == 1


def test_a_line_that_a_tokenizer_cannot_encode_is_named():
    tokenizer = stock(models.WordLevel(), trainers.WordLevelTrainer, special_tokens=[])
    with pytest.raises(api.InputError, match=r"cannot encode 'the dog'.*unknown token"):
        api.measure(tokenizer, ["the cat", "the dog"])


def test_a_folder_gives_its_only_sentencepiece_model_whatever_its_name(tmp_path):
    model = tmp_path / "spiece.model"
    model.touch()
    with pytest.raises(api.InputError, match=r"spiece\.model is empty"):
        api.measure(tmp_path, HELD_OUT)
    with model.open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(TRAINING), model_writer=file, vocab_size=18, minloglevel=2
        )
    assert api.measure(tmp_path, HELD_OUT) == api.measure(model, HELD_OUT)
    (tmp_path / "target.model").touch()
    with pytest.raises(api.InputError, match=r"spiece\.model, target\.model"):
        api.measure(tmp_path, HELD_OUT)
