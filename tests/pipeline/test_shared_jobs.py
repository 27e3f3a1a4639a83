"""Light families of a small sweep share a job."""

from driving import motif_lines, prepared, results_of, swept, write_corpus
from toksweep.measuring.family import train_family, train_together
from toksweep.store.files import read_record, write_record
from toksweep.store.jobs import Plan
from toksweep.training import plan

SETTINGS = {"sweep.libraries": ["tokenizers"], "tracking.enabled": False}


def test_sharing_a_job_changes_no_result(tmp_path, monkeypatch):
    write_corpus(tmp_path / "corpus.txt", motif_lines(120))
    tiny = swept(tmp_path, name="tiny", **SETTINGS).folder
    monkeypatch.setattr(plan, "_TINY_TEXT_BYTES", 0)
    together = swept(tmp_path, name="together", **SETTINGS).folder
    monkeypatch.setattr(plan, "_SMALL_TEXT_BYTES", 0)
    apart = swept(tmp_path, name="apart", **SETTINGS).folder
    assert read_record(together / "plan.json", Plan).shared == {
        "light-whitespace": ["whitespace-bpe-tokenizers", "whitespace-unigram-tokenizers"],
        "light": [
            "delimiter-bpe-tokenizers",
            "atomic-bpe-tokenizers",
            "atomic-unigram-tokenizers",
        ],
    }
    assert list(map(len, read_record(tiny / "plan.json", Plan).shared.values())) == [5]
    assert len(list(apart.glob("families/*"))) == 6
    assert any(together.glob("searches/*"))
    assert results_of(tiny) == results_of(together) == results_of(apart)


def test_two_libraries_that_share_a_job_each_learn_their_own_pieces(tmp_path):
    corpus = write_corpus(tmp_path / "corpus.txt", motif_lines(120))
    grid = {"sweep.strategies": ["delimiter", "superword"], "sweep.algorithms": ["bpe"]}
    config, layout = prepared(tmp_path, corpus, **grid, **{"sweep.vocab_sizes": [600]})
    planned = plan.make_plan(config, layout.corpus)
    write_record(layout.plan, planned)
    families = planned.shared["light"]
    assert len(families) == 4
    together = train_together(families, config, layout)
    for family in families:
        file = f"variants/{family}-600/tokenizer.json"
        assert together[family].files[file] == train_family(family, config, layout).files[file]
