import json

import pytest
import sentencepiece
from tokenizers import Tokenizer

import toksweep as api
from driving import TINY, motif_lines, sweep, toksweep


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
    run = sweep(tmp_path, **TINY, baselines=["mine.model", "drops.json", "broken.json"])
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
    assert any("drops.json" in line and "lossy" in line for line in run.stdout.splitlines())
    assert "baseline-mine.model" in toksweep("show", run.folder, lines[0], cwd=tmp_path).stdout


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
